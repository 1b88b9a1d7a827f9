"""FlashAttention (Dao et al. 2022): exact attention, one tile of scores at a time."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Bools, Floats, as_count
from attention_core.kernels.cores import map_over_cores
from attention_core.kernels.online_softmax import OnlineSoftmax, over_batch
from attention_core.masks import Mask


def flash(
    q: ArrayLike,
    k: ArrayLike,
    v: ArrayLike,
    mask: Mask | ArrayLike | None = None,
    scale: float | None = None,
    *,
    tile: int = 512,
) -> Floats:
    """The output of `attend`, with only `tile` x `tile` scores in memory for each core."""
    return over_batch(partial(flash_one_head, tile=as_count("The tile", tile)), q, k, v, mask, scale)


def flash_one_head(q: Floats, k: Floats, v: Floats, mask: Mask | None, scale: float, tile: int) -> Floats:
    def row_of_tiles(rows: range) -> Floats:
        queries = q[rows.start : rows.stop] * scale
        running = OnlineSoftmax(len(rows), v.shape[1], q.dtype)
        for keys, allowed in open_tiles(mask, rows, len(k), tile):
            running.absorb(queries @ k[keys].T, v[keys], allowed)
        return running.output()

    # Rows of tiles share nothing, so each core takes its own, as each part of a GPU does.
    rows = [range(len(q))[top : top + tile] for top in range(0, len(q), tile)]
    return np.concatenate(map_over_cores(row_of_tiles, rows))


def open_tiles(mask: Mask | None, rows: range, m: int, tile: int) -> Iterator[tuple[slice, Bools | None]]:
    """The keys of each tile that is not wholly blocked, with its mask (None if all is allowed)."""
    left = np.arange(0, m, tile)
    right = np.minimum(left + tile, m) - 1
    if mask is None:
        yield from ((slice(start, start + tile), None) for start in left)
        return
    maybe, surely = mask.coverage(rows[0], rows[-1], left, right)
    for index in np.flatnonzero(maybe):
        keys = slice(left[index], right[index] + 1)
        allowed = None if surely[index] else mask.tile(np.arange(rows.start, rows.stop), np.r_[keys])
        if allowed is None or allowed.any():
            yield keys, allowed
