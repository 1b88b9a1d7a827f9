"""A head's weights as they are shown: by token or by word, with or without the special tokens."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.attention import AttentionTrace
from attention_core.errors import InputError
from attention_core.models.patterns import resting_places, thumbnail_step
from attention_core.models.run import Run
from attention_core.models.tokens import Tokens


@dataclass(frozen=True)
class Axis:
    labels: tuple[str, ...]
    positions: tuple[range, ...]  # the tokens behind each label
    spaced: tuple[bool, ...]
    resting: tuple[bool, ...]  # special, or the first token of a causal model
    length: int  # tokens, before any were merged or hidden
    boundary: int | None = None

    @classmethod
    def of(cls, tokens: Tokens, causal: bool = False, merge_words: bool = False, hide: bool = False) -> Axis:
        resting = resting_places(tokens, causal).tolist()
        units = zip(tokens.words, tokens.word_positions, strict=True)
        if not merge_words:
            units = zip(tokens.labels, [range(i, i + 1) for i in range(len(tokens))], strict=True)
        # A word that begins with a hidden token keeps the rest of its tokens.
        kept = [(label, span[hide and resting[span.start] :]) for label, span in units]
        kept = [(label, span) for label, span in kept if span]
        if not kept:
            raise InputError("Hiding the special tokens leaves nothing to show. Show them, or type more.")
        starts = [span.start for _, span in kept]
        return cls(
            tuple(label for label, _ in kept),
            tuple(span for _, span in kept),
            tuple(tokens.spaced[start] for start in starts),
            tuple(resting[start] for start in starts),
            len(tokens),
            None if tokens.boundary is None else sum(start < tokens.boundary for start in starts),
        )

    def index_of(self, token: int) -> int | None:
        return next((index for index, span in enumerate(self.positions) if token in span), None)

    def summed(self, values: np.ndarray, axis: int) -> np.ndarray:
        if len(self.positions) == self.length:
            return values
        kept = np.take(values, [token for span in self.positions for token in span], axis=axis)
        return np.add.reduceat(kept, np.cumsum(self.sizes) - self.sizes, axis=axis)

    @property
    def sizes(self) -> np.ndarray:
        return np.array([len(span) for span in self.positions])


@dataclass(frozen=True, eq=False)
class HeadMap:
    values: Floats  # (rows, columns)
    rows: Axis
    columns: Axis  # the same object as `rows` in self-attention
    allowed: Bools | None = None
    hidden_share: float = 0.0  # the mean weight that the rows give to keys that are not shown

    def with_gaps(self) -> Floats:
        return self.values if self.allowed is None else np.where(self.allowed, self.values, np.nan)

    def telling_row(self) -> int:
        """The query with the strongest link to some other word: a good one to open on."""
        links = np.abs(self.values) * ~np.array(self.columns.resting)
        if self.rows is self.columns:
            np.fill_diagonal(links, 0)
        return int((links.max(axis=1) - np.array(self.rows.resting)).argmax())


def map_of_trace(trace: AttentionTrace, queries: Sequence[str], keys: Sequence[str] | None = None) -> HeadMap:
    rows = Axis.of(Tokens.plain(queries))
    return HeadMap(trace.weights, rows, rows if keys is None else Axis.of(Tokens.plain(keys)), trace.allowed)


def map_of_matrix(values: Floats) -> HeadMap:
    rows, columns = (Axis.of(Tokens.plain([str(i) for i in range(length)])) for length in values.shape)
    return HeadMap(values, rows, columns)


def axes(run: Run, kind: str | None, merge_words: bool, hide_special: bool) -> tuple[Axis, Axis]:
    stack = run.stack(kind)
    columns = Axis.of(stack.keys, run.card.causal or kind == "decoder", merge_words, hide_special)
    if stack.queries is stack.keys:
        return columns, columns
    return Axis.of(
        stack.queries, merge_words=merge_words, hide=hide_special and not all(stack.queries.special)
    ), columns


def regroup(values: Floats, rows: Axis, columns: Axis) -> Floats:
    """Sum the weight that goes to a word, and average the weight that comes from it (Clark et al. 2019)."""
    summed = rows.summed(columns.summed(values, -1), -2)
    return summed if summed is values else summed / rows.sizes[:, None].astype(values.dtype)


def head_map(
    run: Run,
    layer: int,
    head: int | None = None,
    *,
    kind: str | None = None,
    merge_words: bool = False,
    hide_special: bool = False,
    values: Floats | None = None,
) -> HeadMap:
    """One head, or with no head the layer's mean. Hidden weight is left out, not shared among the rest.

    `values` replaces the weights with another measure over the same tokens.
    """
    weights = run.weights(layer, head, kind) if values is None else values
    rows, columns = axes(run, kind, merge_words, hide_special)
    shown = regroup(weights, rows, columns)
    allowed = run.stack(kind).layers[layer].allowed
    if allowed is not None:
        allowed = (shown != 0) | (regroup(allowed.astype(np.float32), rows, columns) > 0)
    hidden = 0.0
    if hide_special:
        hidden = float((rows.summed(weights.sum(axis=-1), 0) / rows.sizes - shown.sum(axis=-1)).mean())
    return HeadMap(shown, rows, columns, allowed, max(hidden, 0.0))


def thumbnails(run: Run, kind: str | None = None, merge_words: bool = False, hide_special: bool = False) -> Floats:
    """(layers * heads, rows, columns). Unless the view is plain, this recomputes every head."""
    stored = run.stack(kind).thumbnails
    if not (merge_words or hide_special):
        return stored.reshape(-1, *stored.shape[2:])
    rows, columns = axes(run, kind, merge_words, hide_special)
    heads = np.ndindex(*run.card.shape(kind))
    return np.stack([_pooled(regroup(run.weights(layer, head, kind), rows, columns)) for layer, head in heads])


def query_rows(run: Run, query: int, kind: str | None = None) -> Floats:
    """One query's weights in every head: (layers * heads, keys)."""
    layers, heads = run.stack(kind).layers, range(run.card.shape(kind)[1])
    return np.concatenate([layer.weights(head, slice(query, query + 1)) for layer in layers for head in heads])


def _pooled(values: Floats) -> Floats:
    for axis, length in enumerate(values.shape):
        values = np.maximum.reduceat(values, np.arange(0, length, thumbnail_step(length)), axis=axis)
    return values
