"""Multi-head attention: split, attend, concatenate, project, then residual and LayerNorm."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Floats, as_count, as_matrices
from attention_core.attention import AttentionTrace, attend
from attention_core.errors import InputError
from attention_core.masks import Mask
from attention_core.phrases import phrase

__all__ = ["MultiHeadTrace", "Weights", "multi_head"]


@dataclass(frozen=True, eq=False)
class Weights:
    heads: int
    wq: Floats  # (width, width)
    wk: Floats  # (width, key/value heads * d_k)
    wv: Floats  # (width, key/value heads * d_k)
    wo: Floats  # (width, width)

    @classmethod
    def random(cls, width: int, heads: int, kv_heads: int | None = None, seed: int = 0) -> Weights:
        """`kv_heads` of 1 is multi-query attention; between 1 and `heads`, grouped-query."""
        kv_heads = heads if kv_heads is None else kv_heads
        shared = head_width(width, heads, kv_heads) * kv_heads
        draw = np.random.default_rng(seed).standard_normal
        return cls(heads, *(draw((width, columns)) / width**0.5 for columns in (width, shared, shared, width)))

    @property
    def kv_heads(self) -> int:
        return self.heads * self.wk.shape[1] // self.wq.shape[1]


@dataclass(frozen=True, eq=False)
class MultiHeadTrace:
    x: Floats  # (batch, n, width)
    context: Floats  # (batch, m, width): x again in self-attention
    shared_k: Floats  # (batch, key/value heads, m, d_k): what a KV cache would hold
    heads: AttentionTrace  # (batch, heads, n, m)
    concatenated: Floats  # (batch, n, width)
    output: Floats  # (batch, n, width)
    normalised: Floats  # (batch, n, width): LayerNorm(x + output)


def multi_head(
    x: ArrayLike, weights: Weights, context: ArrayLike | None = None, mask: Mask | ArrayLike | None = None
) -> MultiHeadTrace:
    """Queries come from x; keys and values from `context` if it is given, else from x too."""
    x = as_matrices("x", x)
    context = x if context is None else as_matrices(phrase("The context"), context)
    if not x.shape[-1] == context.shape[-1] == len(weights.wq):
        raise InputError(
            phrase(
                "x is {x} and the context {context}. Both need a width of {width}.",
                x=x.shape,
                context=context.shape,
                width=len(weights.wq),
            )
        )

    q = split(x @ weights.wq, weights.heads)  # (batch, heads, n, d_k)
    k = split(context @ weights.wk, weights.kv_heads)  # (batch, key/value heads, m, d_k)
    v = split(context @ weights.wv, weights.kv_heads)
    group = weights.heads // weights.kv_heads  # head h uses key/value head h // group
    heads = attend(q, k.repeat(group, axis=-3), v.repeat(group, axis=-3), mask)
    concatenated = concatenate(heads.output)  # (batch, n, width)
    output = concatenated @ weights.wo
    return MultiHeadTrace(x, context, k, heads, concatenated, output, layer_norm(x + output))


def split(x: Floats, heads: int) -> Floats:
    """(..., n, heads * d) to (..., heads, n, d)."""
    return x.reshape(*x.shape[:-1], heads, -1).swapaxes(-2, -3)


def concatenate(x: Floats) -> Floats:
    """(..., heads, n, d) to (..., n, heads * d)."""
    by_token = x.swapaxes(-2, -3)
    return by_token.reshape(*by_token.shape[:-2], -1)


def layer_norm(x: Floats, epsilon: float = 1e-5) -> Floats:
    """Each token to mean 0 and variance 1. A trained model then adds a scale and a shift of its own."""
    return (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + epsilon)


def head_width(width: int, heads: int, kv_heads: int) -> int:
    def divisors(number: int) -> str:
        return ", ".join(str(each) for each in range(1, number + 1) if number % each == 0)

    if as_count(phrase("The width"), width) % as_count(phrase("The number of heads"), heads):
        raise InputError(
            phrase(
                "{heads} heads cannot share a width of {width}: each takes an equal slice of it, and {width} ÷ "
                "{heads} = {share:.2f}. With this width, the heads can number {divisors}.",
                heads=heads,
                width=width,
                share=width / heads,
                divisors=divisors(width),
            )
        )
    if heads % as_count(phrase("The number of key/value heads"), kv_heads):
        raise InputError(
            phrase(
                "{heads} heads cannot form {kv_heads} equal groups. The key/value heads can number {divisors}.",
                heads=heads,
                kv_heads=kv_heads,
                divisors=divisors(heads),
            )
        )
    return width // heads
