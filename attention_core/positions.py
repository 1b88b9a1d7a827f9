"""Three ways to tell attention where tokens are: sinusoids, rotation (RoPE) and a penalty (ALiBi)."""

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Floats, as_count, as_matrices
from attention_core.errors import InputError
from attention_core.phrases import phrase

__all__ = ["alibi", "rope", "sinusoids"]


def frequencies(width: int, base: float = 10_000) -> Floats:
    """Radians a position, for each pair of dimensions: from 1 down toward 1 / base."""
    if as_count(phrase("The width"), width) % 2:
        raise InputError(phrase("The width is {width}. Dimensions turn in pairs, so use an even one.", width=width))
    return base ** -(np.arange(0, width, 2) / width)


def sinusoids(n: int, width: int, base: float = 10_000) -> Floats:
    """(n, width), to add to the tokens: a sine and a cosine at each frequency."""
    angles = np.arange(as_count("n", n))[:, None] * frequencies(width, base)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(n, width)


def rope(x: ArrayLike, positions: ArrayLike | None = None, base: float = 10_000) -> Floats:
    """Turn each pair of neighbouring dimensions by position times frequency. Apply it to Q and to K."""
    x = as_matrices("x", x)
    positions = np.arange(x.shape[-2]) if positions is None else np.asarray(positions)
    if positions.shape != x.shape[-2:-1]:
        raise InputError(
            phrase(
                "There are {tokens} tokens and {positions} positions. Give one for each.",
                tokens=x.shape[-2],
                positions=positions.size,
            )
        )
    angles = positions[:, None] * frequencies(x.shape[-1], base)
    cos, sin = np.cos(angles).astype(x.dtype), np.sin(angles).astype(x.dtype)
    first, second = x[..., 0::2], x[..., 1::2]
    return np.stack([first * cos - second * sin, first * sin + second * cos], axis=-1).reshape(x.shape)


def alibi_slopes(heads: int) -> Floats:
    """A geometric series that ends at 1/256. Heads past a power of two take slopes between the others."""
    whole = 2 ** (as_count(phrase("The number of heads"), heads).bit_length() - 1)
    steps = np.concatenate([np.arange(1, whole + 1), np.arange(heads - whole) + 0.5])
    return 2.0 ** (-8 * steps / whole)


def alibi(n: int, heads: int) -> Floats:
    """(heads, n, n), to pass as `bias`: each head's slope times minus the distance."""
    positions = np.arange(as_count("n", n))
    return -alibi_slopes(heads)[:, None, None] * np.abs(positions[:, None] - positions)
