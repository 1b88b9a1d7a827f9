"""A head's weights as they are shown: by token or by word, with or without the special tokens."""

from __future__ import annotations

import numpy as np

from attention_core.arrays import Floats
from attention_core.jobs import give_way
from attention_core.models.patterns import thumbnail_step
from attention_core.models.run import Run
from attention_core.text.axes import Axis
from attention_core.text.maps import HeadMap, regroup


def axes(run: Run, kind: str | None, merge_words: bool, hide_special: bool) -> tuple[Axis, Axis]:
    stack = run.stack(kind)
    columns = Axis.of(stack.keys, run.card.causal or kind == "decoder", merge_words, hide_special)
    if stack.queries is stack.keys:
        return columns, columns
    return Axis.of(
        stack.queries, merge_words=merge_words, hide=hide_special and not all(stack.queries.special)
    ), columns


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
    pooled, layers = [], run.stack(kind).layers
    for layer, head in np.ndindex(*run.card.shape(kind)):
        give_way()
        pooled.append(_pooled(regroup(layers[layer].weights(head), rows, columns)))
    return np.stack(pooled)


def query_rows(run: Run, query: int, kind: str | None = None) -> Floats:
    """One query's weights in every head: (layers * heads, keys)."""
    layers, heads = run.stack(kind).layers, range(run.card.shape(kind)[1])
    return np.concatenate([layer.weights(head, slice(query, query + 1)) for layer in layers for head in heads])


def _pooled(values: Floats) -> Floats:
    for axis, length in enumerate(values.shape):
        values = np.maximum.reduceat(values, np.arange(0, length, thumbnail_step(length)), axis=axis)
    return values
