"""Turning what a caller passes into arrays that attention can use, or saying why not."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from attention_core.errors import InputError
from attention_core.phrases import phrase

Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Ints = NDArray[np.integer[Any]]


def as_floats(name: str, values: ArrayLike) -> Floats:
    """Floats keep their precision; whole numbers become float64."""
    try:
        array = np.asarray(_readable(values))
    except ValueError:
        raise InputError(
            phrase("The rows of {name} differ in length. Give every row as many numbers.", name=name)
        ) from None
    if array.dtype.kind not in "fiub":
        raise InputError(phrase("{name} holds {dtype} values. Give real numbers.", name=name, dtype=array.dtype.name))
    return array if array.dtype.kind == "f" else array.astype(np.float64)


def _readable(values: Any) -> Any:
    """A PyTorch tensor as NumPy can take it. NumPy has no bfloat16, and float32 holds each of its numbers exactly."""
    if not hasattr(values, "detach"):
        return values
    tensor = values.detach().cpu()
    return tensor.float() if str(tensor.dtype) == "torch.bfloat16" else tensor


def as_matrices(name: str, values: ArrayLike) -> Floats:
    """A finite array shaped (..., tokens, width)."""
    array = as_floats(name, values)
    if array.ndim < 2 or 0 in array.shape[-2:]:
        raise InputError(
            phrase(
                "{name} has shape {shape}. Give a row for each token and a column for each dimension.",
                name=name,
                shape=array.shape,
            )
        )
    if not np.isfinite(array).all():
        cell = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise InputError(
            phrase("{name}{cell} is {value}. Use finite numbers.", name=name, cell=list(cell), value=array[cell])
        )
    return array


def as_qkv(q: ArrayLike, k: ArrayLike, v: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Q (..., n, d_k), K (..., m, d_k) and V (..., m, d_v), checked against each other."""
    q, k, v = as_matrices("Q", q), as_matrices("K", k), as_matrices("V", v)

    if q.shape[-1] != k.shape[-1]:
        raise _misfit(q, k, v, phrase("A dot product needs Q and K to have the same number of columns."))
    if k.shape[-2] != v.shape[-2]:
        raise _misfit(q, k, v, phrase("Each key needs one value: give K and V the same number of rows."))
    try:
        np.broadcast_shapes(q.shape[:-2], k.shape[:-2], v.shape[:-2])
    except ValueError:
        raise _misfit(q, k, v, phrase("Their leading axes must be equal or 1.")) from None
    return q, k, v


def _misfit(q: Floats, k: Floats, v: Floats, remedy: str) -> InputError:
    return InputError(
        phrase("Q is {q}, K is {k} and V is {v}. {remedy}", q=q.shape, k=k.shape, v=v.shape, remedy=remedy)
    )


def as_scale(scale: float | None, d_k: int) -> float:
    """What scores are multiplied by: 1/sqrt(d_k), unless a number is given."""
    if scale is None:
        return float(d_k**-0.5)
    if not np.isfinite(scale):
        raise InputError(phrase("The scale is {scale}. Use a finite number, or None for 1/sqrt(d_k).", scale=scale))
    return float(scale)


def as_count(name: str, value: int, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InputError(
            phrase("{name} is {value!r}. Use a whole number, {least} or more.", name=name, value=value, least=least)
        )
    return int(value)


def mean_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Over the first axis, passing over NaN. Where there is nothing else, so are both."""
    known = np.ma.masked_invalid(values)
    return np.ma.filled(known.mean(axis=0), np.nan), np.ma.filled(known.std(axis=0), np.nan)
