"""Keeping scores small, and letting a head write nothing. `attend` has the other two ways: `softcap` and `sink`."""

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Floats, as_floats, as_qkv
from attention_core.attention import AttentionTrace, attend
from attention_core.masks import Mask


def qk_norm_attention(
    q: ArrayLike,
    k: ArrayLike,
    v: ArrayLike,
    mask: Mask | ArrayLike | None = None,
    gains: tuple[Floats | float, Floats | float] = (1, 1),
) -> AttentionTrace:
    """Give every query and key the same length first. With gains of 1, no scaled score can pass sqrt(d_k).

    A model learns the `gains`: for queries and for keys, one number for each dimension.
    """
    q, k, v = as_qkv(q, k, v)
    return attend(rms_norm(q) * gains[0], rms_norm(k) * gains[1], v, mask)


def rms_norm(x: Floats, epsilon: float = 1e-6) -> Floats:
    """Each row over the root of its mean square, which makes its length sqrt(width)."""
    return x / np.sqrt((x**2).mean(axis=-1, keepdims=True) + epsilon)


def gated_output(trace: AttentionTrace, gate: ArrayLike) -> Floats:
    """output * sigmoid(gate). A model computes `gate` from the query's own token, as it does the query."""
    return trace.output * sigmoid(as_floats("gate", gate))


def sigmoid(x: Floats) -> Floats:
    """1 / (1 + exp(-x)), in a form that cannot overflow."""
    return (1 + np.tanh(x / 2)) / 2
