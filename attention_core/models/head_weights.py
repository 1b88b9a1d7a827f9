"""A head's four matrices. With x the normed stream: queries are x @ q, and the head writes weights @ x @ v @ o."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.models.hooks.passes import to_numpy
from attention_core.models.hooks.reading.linear_parts import matrix_of
from attention_core.models.hooks.reading.projections import Projection, Projections
from attention_core.models.hooks.reading.sites import Block
from attention_core.phrases import phrase


@dataclass(frozen=True, eq=False)
class HeadWeights:
    """Copies, which can be changed without changing the model. Heads that share keys and values share `k` and `v`."""

    q: Floats  # (width, d_k)
    k: Floats  # (width, d_k)
    v: Floats  # (width, d_v)
    o: Floats  # (d_v, width)
    q_bias: Floats  # (d_k,); zeros if the model has none
    k_bias: Floats
    v_bias: Floats
    _projections: Projections = field(repr=False)
    _head: int = field(repr=False)

    @classmethod
    def of(cls, block: Block, head: int, folded: bool) -> HeadWeights:
        layer = LayerWeights(block, folded)
        assert block.projections is not None
        parts = (layer.q, layer.k, layer.v, layer.o, *layer.biases)
        q, k, v, o, q_bias, k_bias, v_bias = (np.array(to_numpy(each[head])) for each in parts)
        return cls(q, k, v, o, q_bias, k_bias, v_bias, block.projections, head)

    def qkv(self, stream: Floats) -> tuple[Floats, Floats, Floats]:
        """What a run holds, from the stream (n, width) that enters the layer: with its norms and its rotation."""
        rows = torch.tensor(np.asarray(stream), dtype=torch.float32, device=self._projections.q.columns.device)
        if rows.ndim != 2 or rows.shape[1] != len(self.q):
            raise InputError(
                phrase(
                    "The stream has the shape {shape}. Give a row of {width} numbers for each token.",
                    shape=tuple(rows.shape),
                    width=len(self.q),
                )
            )
        q, k, v = self._projections.of_head(self._head, rows, torch.arange(len(rows), device=rows.device))
        return to_numpy(q), to_numpy(k), to_numpy(v)


@dataclass(frozen=True)
class LayerWeights:
    """Every head of a layer, along the first axis.

    Folded matrices read the stream and write to it with only the norms' scales left out: each gain is moved into its
    matrix. Where a norm subtracts the mean, no head can read the mean, so they are centred too (Elhage et al. 2021).
    """

    block: Block
    folded: bool = True

    @property
    def q(self) -> Tensor:
        return self._reading(self._found.q)  # (heads, width, d_k)

    @property
    def k(self) -> Tensor:
        return self._reading(self._found.k)

    @property
    def v(self) -> Tensor:
        return self._reading(self._found.v)

    @property
    def o(self) -> Tensor:
        matrices = matrix_of(self.block.output_matrix).unflatten(0, (self._heads, -1))  # (heads, d_v, width)
        if not self.folded:
            return matrices
        if (after := self.block.output_norm) is not None:
            matrices = after.gain * after.centred(matrices)
        return self.block.multiplier * (self._found.norm.centred(matrices) if self._found.norm else matrices)

    @property
    def biases(self) -> list[Tensor]:
        """Of q, k and v."""
        found, norm = self._found, self._found.norm
        biases = []
        for each in (found.q, found.k, found.v):
            bias = each.biases + norm.bias @ each.matrices if self.folded and norm else each.biases
            biases.append(self._for_each_head(bias * self._gains(each)))
        return biases

    @property
    def _found(self) -> Projections:
        assert self.block.projections is not None
        return self.block.projections

    @property
    def _heads(self) -> int:
        return len(self._found.q.columns)

    def _reading(self, projection: Projection) -> Tensor:
        matrices = projection.matrices * self._gains(projection)[:, None]
        if self.folded and self._found.norm:
            matrices = self._found.norm.folded_into(matrices)
        return self._for_each_head(matrices)

    def _gains(self, projection: Projection) -> Tensor:
        """Even unfolded, a constant belongs to the matrix, unless a norm stands between them."""
        return projection.gains if self.folded or projection.norm is None else torch.ones_like(projection.gains)

    def _for_each_head(self, shared: Tensor) -> Tensor:
        return shared if len(shared) == self._heads else shared.repeat_interleave(self._heads // len(shared), dim=0)
