"""Scaled dot-product attention, with every intermediate result kept.

    Attention(Q, K, V) = softmax(Q K^T / sqrt(d_k)) V

There are n queries and m keys. Queries and keys have d_k dimensions and values have d_v.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Bools, Floats, as_floats, as_matrices, as_qkv, as_scale
from attention_core.errors import InputError
from attention_core.masks import Mask, as_mask
from attention_core.phrases import phrase


@dataclass(frozen=True, eq=False)
class AttentionTrace:
    """One attention computation, stage by stage. A hand example and a real head are both this."""

    q: Floats  # (..., n, d_k)
    k: Floats  # (..., m, d_k)
    v: Floats  # (..., m, d_v)
    scores: Floats  # (..., n, m): q @ k^T
    scale: float
    scaled: Floats  # (..., n, m): scores * scale
    logits: Floats  # (..., n, m): what the softmax saw, -inf where masked
    weights: Floats  # (..., n, m): a row sums to 1, or to 0 if none of its keys is allowed
    output: Floats  # (..., n, d_v)
    bias: Floats | None = None
    softcap: float | None = None
    sink: float | None = None

    @property
    def allowed(self) -> Bools:
        return ~np.isneginf(self.logits)


def softmax(logits: ArrayLike, axis: int = -1) -> Floats:
    """exp(x) / sum(exp(x)) along an axis. A row that is all -inf gives zeros."""
    x = as_floats(phrase("The softmax's input"), logits)
    largest = x.max(axis=axis, keepdims=True)
    if np.isnan(largest).any() or np.isposinf(largest).any():
        raise InputError(phrase("The softmax got NaN or inf. Use finite numbers, and -inf for a blocked key."))
    # Shifting a row leaves its softmax as it is, and keeps exp from overflowing.
    exponentials = np.exp(x - np.where(np.isneginf(largest), 0, largest))
    total = exponentials.sum(axis=axis, keepdims=True)
    exponentials /= np.where(total == 0, 1, total)
    return exponentials


def attend(
    q: ArrayLike,
    k: ArrayLike,
    v: ArrayLike,
    mask: Mask | ArrayLike | None = None,
    scale: float | None = None,
    *,
    bias: ArrayLike | None = None,
    softcap: float | None = None,
    sink: float | None = None,
) -> AttentionTrace:
    """Let each query gather the values whose keys it matches. Leading axes broadcast.

    Some models add a twist before the softmax: a position `bias` (T5, ALiBi), a `softcap` on
    large scores (Gemma 2), or a `sink` logit that takes weight and gives nothing (gpt-oss).
    """
    q, k, v = as_qkv(q, k, v)
    scale = as_scale(scale, d_k=q.shape[-1])
    bias = None if bias is None else as_matrices(phrase("The bias"), bias)

    with np.errstate(over="ignore", invalid="ignore"):  # reported just below
        scores = q @ k.mT  # 1. score    (n, m)
        scaled = scores * scale  # 2. scale    (n, m)
    _check_finite(scaled)
    logits = _with_twists(scaled, bias, softcap)
    if mask is not None:
        allowed = _mask_matrix(mask, logits.shape)
        logits = np.where(allowed, logits, -np.inf)  # mask: exp(-inf) is 0, so a blocked key gets no weight
    weights = softmax(logits) if sink is None else _softmax_with_sink(logits, sink)  # 3. softmax  (n, m)
    output = weights @ v  # 4. mix      (n, d_v)

    return AttentionTrace(q, k, v, scores, scale, scaled, logits, weights, output, bias, softcap, sink)


def _with_twists(scaled: Floats, bias: Floats | None, softcap: float | None) -> Floats:
    capped = softcap * np.tanh(scaled / softcap) if softcap else scaled
    if bias is None:
        return capped
    _check_fits(phrase("bias"), bias.shape, capped.shape)
    return capped + bias.astype(capped.dtype, copy=False)


def _mask_matrix(mask: Mask | ArrayLike, scores: tuple[int, ...]) -> Bools:
    allowed = as_mask(mask).matrix(*scores[-2:])
    _check_fits(phrase("mask"), allowed.shape, scores)
    return allowed


def _softmax_with_sink(logits: Floats, sink: float) -> Floats:
    extra_key = np.full_like(logits[..., :1], sink)
    return softmax(np.concatenate([logits, extra_key], axis=-1))[..., :-1]


def _check_finite(scaled: Floats) -> None:
    if not np.isfinite(scaled).all():
        raise InputError(
            phrase("A score is too large for {dtype}. Use smaller numbers in Q and K.", dtype=scaled.dtype)
        )


def _check_fits(name: str, shape: tuple[int, ...], scores: tuple[int, ...]) -> None:
    try:
        fits = np.broadcast_shapes(shape, scores)[-2:] == scores[-2:]
    except ValueError:
        fits = False
    if not fits:
        raise InputError(
            phrase(
                "The {name} is {shape} and the scores are {scores}. Each axis must be equal or 1.",
                name=name,
                shape=shape,
                scores=scores,
            )
        )
