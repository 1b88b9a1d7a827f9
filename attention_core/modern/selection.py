"""Sparse patterns that the content chooses. Each gives a mask for `attend`.

`scores` (..., n, m) rank the keys for each query, and are -inf where a key is already forbidden. A real model gets
them from something far cheaper than its attention, or there would be nothing to save.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Bools, Floats, as_count, as_floats
from attention_core.phrases import phrase


def top_k(scores: ArrayLike, count: int) -> Bools:
    """Each query keeps its `count` best keys, as in DeepSeek-V3.2. Of equal keys, the earlier is kept."""
    scores = as_floats("scores", scores)
    best_first = np.argsort(-scores, axis=-1, kind="stable")
    rank = np.argsort(best_first, axis=-1)  # 0 for the best key
    return (rank < as_count(phrase("The count"), count)) & ~np.isneginf(scores)


def top_blocks(scores: ArrayLike, count: int, size: int, pool: Callable[..., Floats] = np.mean) -> Bools:
    """For causal scores: each query keeps `count` blocks of `size` neighbouring keys, its own and the best others.

    A block's mean score (MoBA) takes one dot product, with its mean key. MiniMax-M3 pools with `np.max`.
    """
    scores, size = as_floats("scores", scores), as_count(phrase("The block's size"), size)
    n, m = scores.shape[-2:]
    blocks = np.split(scores, range(size, m, size), axis=-1)
    pooled = np.stack([pool(block, axis=-1) for block in blocks], axis=-1)  # (..., n, blocks)
    is_own = np.arange(m - n, m)[:, None] // size == np.arange(len(blocks))
    chosen = top_k(np.where(is_own, np.inf, pooled), count)
    return chosen[..., np.arange(m) // size] & ~np.isneginf(scores)
