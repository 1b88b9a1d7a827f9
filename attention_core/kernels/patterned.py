"""Sparse attention: score only the blocks where a window, a stride or a global token allows something.

This is `plain.sparse` with a block of queries in place of each query. Skipping tiles is not enough here, since a
stride touches every tile. So each pattern gathers its own queries and keys, and the online softmax joins their results.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Floats, Ints
from attention_core.errors import InputError
from attention_core.kernels.batches import over_batch
from attention_core.kernels.online_softmax import OnlineSoftmax
from attention_core.masks import Both, Either, GlobalTokens, Mask, Strided, Window
from attention_core.phrases import phrase

Block = tuple[Ints, Ints, Mask]  # queries, keys, and which of their cells are this block's to count

_ROWS, _COLUMNS = 128, 2048  # the largest block


def sparse(q: ArrayLike, k: ArrayLike, v: ArrayLike, mask: Mask, scale: float | None = None) -> Floats:
    """The output of `attend`, for windows, strides and global tokens joined by `|` and narrowed by `&`."""
    if not _is_sparse(mask) or mask.tile([0], [0]).ndim > 2:
        raise InputError(
            phrase(
                "The sparse kernel takes one mask built on `window`, `strided` or `global_tokens`. For any other "
                "mask, use `flash`."
            )
        )
    return over_batch(sparse_one_head, q, k, v, mask, scale)


def pairs_scored(mask: Mask, n: int, m: int) -> int:
    """The dot products that `sparse` computes. Blocks are rectangles, so a few are then masked."""
    return sum(len(rows) * len(keys) for rows, keys, _ in _blocks(mask, n, m))


def sparse_one_head(q: Floats, k: Floats, v: Floats, mask: Mask | None, scale: float) -> Floats:
    assert mask is not None
    running = OnlineSoftmax(len(q), v.shape[1], q.dtype)
    for rows, keys, rule in _blocks(mask, len(q), len(k)):
        running.absorb(rows, (q[rows] * scale) @ k[keys].T, rule.tile(rows, keys), v[keys])
    return running.output()


def _blocks(mask: Mask, n: int, m: int) -> Iterator[Block]:
    """Blocks that between them count every allowed cell exactly once."""
    for rows, keys, rule in _candidates(mask, n, m):
        reachable = keys[rule.coverage(rows[0], rows[-1], keys, keys)[0]]  # each key as a tile of its own
        for start in range(0, len(reachable), _COLUMNS):
            yield rows, reachable[start : start + _COLUMNS], rule


def _candidates(mask: Mask, n: int, m: int) -> Iterator[Block]:
    match mask:
        case Window(behind, ahead):
            for rows in _in_groups(np.arange(n), min(_ROWS, max(16, (behind + ahead) // 2))):
                yield rows, np.arange(max(rows[0] - behind, 0), min(rows[-1] + ahead + 1, m)), mask
        case Strided(step):
            for remainder in range(min(step, n)):
                for rows in _in_groups(np.arange(remainder, n, step)):
                    yield rows, np.arange(remainder, m, step), mask
        case GlobalTokens(positions):
            hubs = np.array(positions, int)
            yield from ((rows, np.arange(m), mask) for rows in _in_groups(hubs[hubs < n]))
            yield from ((rows, hubs[hubs < m], mask) for rows in _in_groups(np.setdiff1d(np.arange(n), hubs), 1024))
        case Either(first, second):
            yield from _candidates(first, n, m)
            yield from ((rows, keys, rule & ~first) for rows, keys, rule in _candidates(second, n, m))
        case Both(first, second):
            pattern, limit = (first, second) if _is_sparse(first) else (second, first)
            yield from ((rows, keys, rule & limit) for rows, keys, rule in _candidates(pattern, n, m))


def _is_sparse(mask: object) -> bool:
    if isinstance(mask, Either):
        return _is_sparse(mask.first) and _is_sparse(mask.second)
    if isinstance(mask, Both):
        return _is_sparse(mask.first) or _is_sparse(mask.second)
    return isinstance(mask, Window | Strided | GlobalTokens)


def _in_groups(positions: Ints, size: int = _ROWS) -> Iterator[Ints]:
    return (positions[start : start + size] for start in range(0, len(positions), size))
