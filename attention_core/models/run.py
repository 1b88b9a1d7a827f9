"""What one pass through a model leaves behind. NumPy only.

A run keeps Q, K and V, which grow linearly with the text, and recomputes a head's weights on request.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.attention import AttentionTrace, attend
from attention_core.errors import InputError
from attention_core.models.tokens import Tokens

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.views.standalone import RunView

Head = tuple[int, int]  # (layer, head), counted from 0
_ALL = slice(None)
Task = Literal["next_token", "fill_mask", "classify"]


@dataclass(frozen=True)
class Card:
    """What is known about a model, without holding its weights."""

    name: str
    input_kind: str  # text, translation, image, speech or protein
    shapes: Mapping[str, tuple[int, int]]  # (layers, heads) for each kind of attention; the first is the default
    max_tokens: int
    causal: bool
    task: Task | None  # None if the checkpoint has no trained prediction head
    has_chat_template: bool = False
    limitation: str = ""  # why Q, K and V are out of reach, if they are
    mask_token: str = ""

    def shape(self, kind: str | None = None) -> tuple[int, int]:
        return self.shapes[self.kind(kind)]

    def kind(self, kind: str | None = None) -> str:
        if kind is not None and kind not in self.shapes:
            raise InputError(f"{self.name} has no {kind!r} attention. It has: {', '.join(self.shapes)}.")
        return kind or next(iter(self.shapes))

    def check_head(self, layer: int, head: int, kind: str | None = None) -> None:
        layers, heads = self.shape(kind)
        if layer not in range(layers) or head not in range(heads):
            raise InputError(
                f"{self.name} has no head {layer}.{head}. Layers run from 0 to {layers - 1} "
                f"and heads from 0 to {heads - 1}."
            )

    def require_qkv(self) -> None:
        if self.limitation:
            raise InputError(f"This needs Q, K and V, and {self.name} {self.limitation}. Choose another model.")

    def require_text(self, what: str) -> None:
        if self.input_kind not in ("text", "protein"):
            raise InputError(
                f"{what} works on models with one stack of layers that read text. {self.name} is for "
                f"{self.input_kind}: open it in Inspect heads, or choose another model."
            )


@dataclass(frozen=True, eq=False)
class Layer:
    """Enough to recompute any head of one layer."""

    q: Floats  # (heads, n, d_k)
    k: Floats  # (key/value heads, m, d_k)
    v: Floats  # (key/value heads, m, d_v)
    scale: float
    allowed: Bools | None = None  # (n, m)
    bias: Floats | None = None  # (heads, n, m)
    softcap: float | None = None
    sinks: Floats | None = None  # (heads,)
    output_gram: Floats | None = None  # (heads, d_v, d_v): W_O W_O^T, for the length of v W_O

    def kv_head(self, head: int) -> int:
        return head // (len(self.q) // len(self.k))

    def trace(self, head: int, rows: slice = _ALL) -> AttentionTrace:
        shared = self.kv_head(head)
        return attend(
            self.q[head, rows],
            self.k[shared],
            self.v[shared],
            None if self.allowed is None else self.allowed[rows],
            self.scale,
            bias=None if self.bias is None else self.bias[head, rows],
            softcap=self.softcap,
            sink=None if self.sinks is None else float(self.sinks[head]),
        )

    def weights(self, head: int, rows: slice = _ALL) -> Floats:
        return self.trace(head, rows).weights

    def arrays(self) -> list[np.ndarray | None]:
        return [self.q, self.k, self.v, self.allowed, self.bias]


@dataclass(frozen=True, eq=False)
class WeightsOnlyLayer:
    """A layer of a model that shows its weights but not how it got them."""

    all_weights: Floats  # (heads, n, m)
    allowed: Bools | None = None

    def weights(self, head: int, rows: slice = _ALL) -> Floats:
        return self.all_weights[head, rows]

    def arrays(self) -> list[np.ndarray | None]:
        return [self.all_weights]


@dataclass(frozen=True, eq=False)
class Stack:
    """The layers that share a pair of axes: all of BERT, or the cross-attention of T5."""

    queries: Tokens
    keys: Tokens
    layers: tuple[Layer | WeightsOnlyLayer, ...]
    thumbnails: Floats  # (layers, heads, rows, columns), pooled by maximum
    statistics: Mapping[str, Floats]  # each (layers, heads)


@dataclass(frozen=True, eq=False)
class Picture:
    """What a model saw, and which of its keys lie where on it."""

    pixels: np.ndarray  # uint8: (height, width, 3) for an image, (bands, frames) for a spectrogram
    grid: tuple[int, int]  # rows and columns of keys over the picture
    first_key: int = 0  # class and register tokens come before the patches


@dataclass(frozen=True, eq=False)
class Run:
    card: Card
    stacks: Mapping[str, Stack]
    written: str = ""  # the translation, transcript or continuation, if the model wrote one
    picture: Picture | None = None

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

    def statistics(self, kind: str | None = None) -> pd.DataFrame:
        """A row for each head: its entropy, mean distance, and share of weight on some kinds of key."""
        return head_table(self.stack(kind).statistics)

    def view(self, layer: int = 0, head: int = 0, kind: str | None = None, token: int | None = None) -> RunView:
        """The interactive grid and head view, opened on this head with the query at `token` pinned."""
        from attention_core.models.viewing import view_of

        return view_of(self, layer, head, kind, token)

    def _repr_html_(self) -> str:
        return self.view()._repr_html_()

    def __repr__(self) -> str:
        return f"<Run of {self.card.name} on {len(self.labels)} tokens>"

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
