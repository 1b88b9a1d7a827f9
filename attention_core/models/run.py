"""What one pass through a model leaves behind. NumPy only."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace
from attention_core.errors import InputError
from attention_core.figures.looks import LooksFigure, Shown
from attention_core.models.card import Card, Head
from attention_core.models.hooks.changing.interventions import checked_heads
from attention_core.models.layers import Layer, Stack
from attention_core.models.looking import has_words, known_finders, looks_of
from attention_core.models.viewing import Opening, opening_switches, view_of
from attention_core.phrases import phrase
from attention_core.text.passages import Unit, merged
from attention_core.text.picture import Picture, PictureTokens
from attention_core.views.standalone import RunView

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Run:
    card: Card
    stacks: Mapping[str, Stack]
    written: str = ""  # the translation, transcript or continuation, if the model wrote one
    picture: Picture | None = None
    notes: tuple[str, ...] = ()  # what was left out, such as the edges of a picture, as whole sentences
    seen: PictureTokens | None = None  # a picture among the words

    @property
    def labels(self) -> list[str]:
        """One readable string for each token of the input."""
        return list(self.stack().keys.labels)

    @property
    def target_labels(self) -> list[str]:
        """The tokens that the decoder of an encoder-decoder read."""
        return list(self.stack("decoder").queries.labels)

    def stack(self, kind: str | None = None) -> Stack:
        return self.stacks[self.card.kind(kind)]

    def head(self, layer: int, head: int, kind: str | None = None) -> AttentionTrace:
        """Every stage of one head. `kind` is "encoder", "decoder" or "cross" in an encoder-decoder."""
        self.card.check_head(layer, head, kind)
        return self.layer(layer, kind).trace(head)

    def layer(self, layer: int, kind: str | None = None) -> Layer:
        self.card.require_qkv()
        if self.card.empty_layers:
            self.card.check_head(layer, 0, kind)
        found = self.stack(kind).layers[layer]
        assert isinstance(found, Layer)
        return found

    def weights(self, layer: int, head: int | None = None, kind: str | None = None) -> Floats:
        """One head's weights, or with no head the plain mean of the layer. Works for every model."""
        self.card.check_head(layer, head or 0, kind)
        found = self.stack(kind).layers[layer]
        if head is not None:
            return found.weights(head)
        heads = self.card.shape(kind)[1]
        return np.asarray(sum(found.weights(each) for each in range(heads))) / heads

    def merged(self, unit: Unit = "passages") -> Run:
        """The same run, in which `merge_words` merges the tokens into "passages" or "sentences" instead."""
        if unit not in ("passages", "sentences"):
            raise InputError(phrase("The unit is {unit!r}. Use 'passages' or 'sentences'.", unit=unit))

        def regrouped(stack: Stack) -> Stack:
            keys = merged(stack.keys, unit)
            return replace(
                stack, keys=keys, queries=keys if stack.queries is stack.keys else merged(stack.queries, unit)
            )

        return replace(self, stacks={kind: regrouped(stack) for kind, stack in self.stacks.items()})

    def statistics(self, kind: str | None = None) -> pd.DataFrame:
        """A row for each head: its entropy, mean distance, and share of weight on some kinds of key."""
        return real_heads(head_table(self.stack(kind).statistics), self.card)

    def view(
        self,
        layer: int = 0,
        head: int = 0,
        kind: str | None = None,
        token: int | None = None,
        *,
        finders: Sequence[Head] | None = None,
    ) -> RunView:
        """The interactive grid and head view, opened on this head with the query at `token` pinned.

        With a picture, it begins with where each word looked. Unless a head is named, that opens on the mean of
        `finders`: the best heads of `analysis.finding_heads`, which are known already for a model of the menu.
        """
        looks = self._looks((int(layer), int(head)) if layer or head else "finders", finders)
        layer = layer or self.card.layers(kind)[0]  # a hybrid may have no attention in layer 0
        self.card.check_head(layer, head, kind)
        kind, token = self.card.kind(kind), None if token is None else int(token)
        opening = Opening(kind, int(layer), int(head), token, switches=opening_switches(self.card, kind), looks=looks)
        return view_of(self.card, self.stacks, self.picture, self.notes, opening)

    def _looks(self, shown: Shown, finders: Sequence[Head] | None) -> LooksFigure | None:
        if self.seen is None or not has_words(self):
            return None
        heads = known_finders(self.card.name) if finders is None else checked_heads(finders, self.card)
        return LooksFigure("looks", phrase("Where the model looked"), looks_of(self), heads, shown)

    def _repr_html_(self) -> str:
        return self.view()._repr_html_()

    def __repr__(self) -> str:
        return f"<Run of {self.card.name} on {len(self.labels)} tokens{self.card.precision_suffix}>"

    @property
    def nbytes(self) -> int:
        stacks = self.stacks.values()
        arrays = [array for stack in stacks for layer in stack.layers for array in layer.arrays()]
        arrays += [stack.thumbnails for stack in stacks]
        return sum({id(array): array.nbytes for array in arrays if array is not None}.values())


def head_table(columns: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """A row for each head, from arrays shaped (layers, heads)."""
    import pandas as pd

    layer, head = np.indices(next(iter(columns.values())).shape)
    named: dict[str, Any] = {"layer": layer, "head": head, **columns}
    return pd.DataFrame({name: np.ravel(array) for name, array in named.items()})


def real_heads(table: pd.DataFrame, card: Card) -> pd.DataFrame:
    """The table without the rows of a hybrid's layers that have no attention."""
    if not card.empty_layers:
        return table
    return table[table["head"].isna() | ~table["layer"].isin(card.empty_layers)].reset_index(drop=True)
