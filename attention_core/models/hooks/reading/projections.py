"""How a layer turns the stream into queries, keys and values. `surveys/projections.py` finds the parts.

stream -> norm -> matrix -> a norm of its own (QK-norm) -> a constant -> a rotation (RoPE)
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import Module

from attention_core.models.hooks.reading.linear_parts import Norm, bias_of, matrix_of


@dataclass(frozen=True)
class Projection:
    """The queries of one layer, or its keys, or its values."""

    linear: Module  # it may make all three at once
    columns: Tensor  # (heads, d): which of its outputs are each head's
    norm: Norm | None  # over each head, or over all of them side by side
    factor: float

    @property
    def matrices(self) -> Tensor:
        """(heads, width, d)"""
        return matrix_of(self.linear).T[self.columns].mT

    @property
    def biases(self) -> Tensor:
        """(heads, d)"""
        return bias_of(self.linear)[self.columns]

    @property
    def gains(self) -> Tensor:
        """(heads, d): what each output is multiplied by, apart from its norm's scale."""
        ones = torch.ones_like(self.biases)
        return self.factor * (ones if self.norm is None else (self._rows(ones) * self.norm.gain).view_as(ones))

    def __call__(self, read: Tensor) -> Tensor:
        """(n, width) -> (n, heads, d), before any rotation."""
        raw = self._raw(read)
        return self.factor * (raw if self.norm is None else self.norm.module(self._rows(raw)).view_as(raw))

    def pulled_back(self, directions: Tensor, read: Tensor) -> tuple[Tensor, Tensor]:
        """From directions among the outputs (n, heads, d) to those among the inputs (n, width).

        Also what the biases add to the sum of `directions * self(read)`.
        """
        directions, from_biases = self.factor * directions, directions.new_zeros(())
        if self.norm is not None:
            from_biases = (self._rows(directions) @ self.norm.bias).sum()
            directions = self.norm.pulled_back(self._rows(directions), self._rows(self._raw(read))).view_as(directions)
        from_biases = from_biases + (directions * self.biases).sum()
        return torch.einsum("nhd,hwd->nw", directions, self.matrices), from_biases

    def _raw(self, read: Tensor) -> Tensor:
        return torch.einsum("nw,hwd->nhd", read, self.matrices) + self.biases

    def _rows(self, x: Tensor) -> Tensor:
        """As the norm takes them."""
        assert self.norm is not None
        return x.reshape(-1, len(self.norm.gain))


@dataclass(frozen=True)
class Rotary:
    """RoPE takes a head's dimensions in pairs, as complex numbers, and turns each by position * its frequency."""

    pairs: Tensor  # (2, pairs): the dimensions that are the real parts, and those that are the imaginary ones
    frequencies: Tensor  # (pairs,), in radians for each position

    def angles_at(self, positions: Tensor) -> Tensor:
        return positions[:, None] * self.frequencies  # (n, pairs)

    def angles_between(self, before: Tensor, after: Tensor) -> Tensor:
        """(n, pairs): how far (n, heads, d) was really turned. Some models change their frequencies on long texts."""
        (x, y), (turned_x, turned_y) = self._split(before), self._split(after)
        return torch.atan2((x * turned_y - y * turned_x).sum(1), (x * turned_x + y * turned_y).sum(1))

    def turned(self, vectors: Tensor, angles: Tensor) -> Tensor:
        """`vectors` are (n, heads, d), and `angles` (n, pairs)."""
        (x, y), cos, sin = self._split(vectors), angles.cos()[:, None], angles.sin()[:, None]
        result = vectors.clone()
        result[..., self.pairs[0]], result[..., self.pairs[1]] = x * cos - y * sin, x * sin + y * cos
        return result

    def _split(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        return vectors[..., self.pairs[0]], vectors[..., self.pairs[1]]


@dataclass(frozen=True)
class Projections:
    norm: Norm | None  # between the stream and the matrices
    q: Projection
    k: Projection
    v: Projection
    rotary: Rotary | None
    scale: float  # of the scores

    def read(self, stream: Tensor) -> Tensor:
        return stream if self.norm is None else self.norm.module(stream)

    def kv_head(self, head: int) -> int:
        return head // (len(self.q.columns) // len(self.k.columns))

    def of_head(self, head: int, stream: Tensor, positions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """q, k and v, each (n, d), of a stream (n, width) that enters the layer at these positions."""
        read, shared = self.read(stream), self.kv_head(head)
        q, k, v = self.q(read), self.k(read), self.v(read)
        if self.rotary is not None:
            angles = self.rotary.angles_at(positions)
            q, k = self.rotary.turned(q, angles), self.rotary.turned(k, angles)
        return q[:, head], k[:, shared], v[:, shared]
