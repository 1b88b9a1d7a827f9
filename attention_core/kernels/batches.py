"""Running a kernel that was written for one head on any batch of heads."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Bools, Floats, Ints, as_qkv, as_scale
from attention_core.errors import InputError
from attention_core.masks import Mask, as_mask
from attention_core.phrases import phrase

Kernel = Callable[[Floats, Floats, Floats, Mask | None, float], Floats]  # q, k, v, mask, scale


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
        raise InputError(
            phrase(
                "The mask's leading axes are {axes} and Q is {shape}. Make them agree.", axes=mask_batch, shape=q.shape
            )
        ) from None

    working = np.promote_types(dtype, np.float32)  # a sum of many terms overflows float16
    q, k, v = (np.broadcast_to(a.astype(working, copy=False), (*batch, *a.shape[-2:])) for a in (q, k, v))
    output = np.empty((*batch, q.shape[-2], v.shape[-1]), dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        for index in np.ndindex(batch):
            one_mask = _OneOfBatch(rule, batch, index) if rule is not None and mask_batch else rule
            output[index] = kernel(q[index], k[index], v[index], one_mask, scale)
    if not np.isfinite(output).all():
        raise InputError(phrase("A score is too large for {dtype}. Use smaller numbers in Q and K.", dtype=dtype))
    return output


class _OneOfBatch(Mask):
    """One matrix out of a mask that has leading axes."""

    def __init__(self, mask: Mask, batch: tuple[int, ...], index: tuple[int, ...]) -> None:
        self._mask, self._batch, self._index = mask, batch, index

    def allows(self, query: Ints, key: Ints) -> Bools:
        return np.broadcast_to(self._mask.allows(query, key), (*self._batch, query.size, key.size))[self._index]

    def coverage(self, top: int, bottom: int, left: Ints, right: Ints) -> tuple[Bools, Bools]:
        return self._mask.coverage(top, bottom, left, right)
