"""A softmax-weighted sum that takes its keys a few at a time (Milakov and Gimelshein 2018).

For each query it keeps the largest score so far, the sum of exp(score - largest), and the values mixed
in those proportions. When a larger score turns up, both sums shrink to match. The result is exact.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Bools, Floats, as_qkv, as_scale
from attention_core.errors import InputError
from attention_core.masks import Mask, as_mask


class OnlineSoftmax:
    def __init__(self, n: int, d_v: int, dtype: np.dtype[Any]) -> None:
        self.largest = np.full((n, 1), -np.inf, dtype)
        self.total = np.zeros((n, 1), dtype)
        self.mixed = np.zeros((n, d_v), dtype)

    def absorb(self, scores: Floats, values: Floats, allowed: Bools | None = None, rows: Any = slice(None)) -> None:
        """Take in one tile of scores, for these rows. `scores` is overwritten."""
        if allowed is not None:
            np.copyto(scores, -np.inf, where=~allowed)
        largest = np.maximum(self.largest[rows], scores.max(axis=1, keepdims=True))
        shift = np.where(np.isneginf(largest), 0, largest)  # a row may have met no allowed key yet
        shrink = np.exp(self.largest[rows] - shift)
        scores -= shift
        np.exp(scores, out=scores)
        self.total[rows] = self.total[rows] * shrink + scores @ np.ones((len(values), 1), scores.dtype)
        self.mixed[rows] = self.mixed[rows] * shrink + scores @ values
        self.largest[rows] = largest

    def output(self) -> Floats:
        return self.mixed / np.where(self.total == 0, 1, self.total)


class _OneOfBatch(Mask):
    """One matrix out of a mask that has leading axes."""

    def __init__(self, mask: Mask, batch: tuple[int, ...], index: tuple[int, ...]) -> None:
        self.coverage = mask.coverage  # type: ignore[method-assign]
        self._mask, self._batch, self._index = mask, batch, index

    def allows(self, query: Any, key: Any) -> Bools:
        return np.broadcast_to(self._mask.allows(query, key), (*self._batch, query.size, key.size))[self._index]


Kernel = Callable[[Floats, Floats, Floats, Mask | None, float], Floats]


def over_batch(
    kernel: Kernel, q: ArrayLike, k: ArrayLike, v: ArrayLike, mask: Mask | ArrayLike | None, scale: float | None
) -> Floats:
    """Check the inputs as `attend` does, and run a two-axis kernel over any leading axes."""
    q, k, v = as_qkv(q, k, v)
    scale, dtype = as_scale(scale, q.shape[-1]), np.result_type(q, k, v)
    rule = None if mask is None else as_mask(mask)
    if rule is not None:
        rule.check_size(q.shape[-2], k.shape[-2])
    mask_batch = () if rule is None else rule.tile([0], [0]).shape[:-2]
    try:
        batch = np.broadcast_shapes(q.shape[:-2], k.shape[:-2], v.shape[:-2], mask_batch)
    except ValueError:
        raise InputError(f"The mask's leading axes are {mask_batch} and Q is {q.shape}. Make them agree.") from None

    working = np.promote_types(dtype, np.float32)  # a sum of many terms overflows float16
    q, k, v = (np.broadcast_to(a.astype(working, copy=False), (*batch, *a.shape[-2:])) for a in (q, k, v))
    output = np.empty((*batch, q.shape[-2], v.shape[-1]), dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        for index in np.ndindex(batch):
            one_mask = _OneOfBatch(rule, batch, index) if rule is not None and mask_batch else rule
            output[index] = kernel(q[index], k[index], v[index], one_mask, scale)
    if not np.isfinite(output).all():
        raise InputError(f"A score is too large for {dtype}. Use smaller numbers in Q and K.")
    return output
