"""What a run keeps of each layer: Q, K and V, which grow linearly with the text. Weights are recomputed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.attention import AttentionTrace, attend
from attention_core.text.tokens import Tokens

_ALL = slice(None)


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
    empty_layers: tuple[int, ...] = ()  # a hybrid's layers with no attention: weights of 0, and statistics of NaN
