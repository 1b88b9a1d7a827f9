"""FlashAttention (Dao et al. 2022): exact attention, one tile of scores at a time.

This is `plain.flash`, tuned in three ways:

- Rows of tiles share nothing, so each core takes its own, as each part of a GPU does.
- The mask's rule says which tiles are wholly open or wholly blocked, so only those on its edge are worked out.
- A softmax subtracts its largest score only to keep exp in range. No score exceeds |q| |k|, so where that bound
  is small enough there is no maximum to find, nothing to subtract and nothing to shrink.
"""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.lib.introspect import opt_func_info
from numpy.typing import ArrayLike

from attention_core.arrays import Bools, Floats, as_count
from attention_core.kernels.batches import over_batch
from attention_core.kernels.cores import map_over_cores
from attention_core.kernels.online_softmax import OnlineSoftmax, row_sums, weighted_mean
from attention_core.kernels.plain import runs
from attention_core.masks import Mask
from attention_core.phrases import phrase

_SMALLEST_SPLIT = 512  # to quarter a smaller tile costs more in calls than it saves in scores


class Tile(NamedTuple):
    rows: slice  # counted from the top of its row of tiles
    keys: slice
    allowed: Bools | None  # None if every cell is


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
    return over_batch(partial(flash_one_head, tile=as_count(phrase("The tile"), tile)), q, k, v, mask, scale)


def flash_one_head(q: Floats, k: Floats, v: Floats, mask: Mask | None, scale: float, tile: int) -> Floats:
    longest_key, safe_score = _longest(k), _largest_safe_score(v)
    output = np.empty((len(q), v.shape[1]), q.dtype)

    def row_of_tiles(rows: range) -> None:
        queries = q[_as_slice(rows)] * scale
        is_in_range = _longest(queries) * longest_key <= safe_score
        mix = _mix_unshifted if is_in_range else _mix_with_running_maximum
        output[_as_slice(rows)] = mix(queries, k, v, open_tiles(mask, rows, len(k), tile))

    # Under a causal mask the last rows are the longest. Taken first, they let the cores finish together.
    map_over_cores(row_of_tiles, runs(range(len(q)), tile)[::-1])
    return output


def _mix_with_running_maximum(queries: Floats, k: Floats, v: Floats, tiles: Iterable[Tile]) -> Floats:
    running = OnlineSoftmax(len(queries), v.shape[1], queries.dtype)
    for rows, keys, allowed in tiles:
        running.absorb(rows, queries[rows] @ k[keys].T, allowed, v[keys])
    return running.output()


def _mix_unshifted(queries: Floats, k: Floats, v: Floats, tiles: Iterable[Tile]) -> Floats:
    exponential, log_of_e = _fastest_exponential()
    queries = queries * log_of_e
    total, mixed = np.zeros((len(queries), 1), queries.dtype), np.zeros((len(queries), v.shape[1]), queries.dtype)
    for rows, keys, allowed in tiles:
        terms = queries[rows] @ k[keys].T
        exponential(terms, out=terms)
        if allowed is not None:
            terms *= allowed  # mask
        total[rows] += row_sums(terms)
        mixed[rows] += terms @ v[keys]
        del terms  # the next tile then takes the same memory, which is still in the processor's cache
    return weighted_mean(mixed, total)


def open_tiles(mask: Mask | None, rows: range, m: int, tile: int) -> Iterator[Tile]:
    """The tiles in these rows that are not wholly blocked."""
    if mask is None:
        return (Tile(slice(None), _as_slice(keys), None) for keys in runs(range(m), tile))
    return _open_tiles_within(mask, rows, range(m), tile, top=rows.start, may_split=tile >= _SMALLEST_SPLIT)


def _open_tiles_within(mask: Mask, rows: range, columns: range, tile: int, top: int, may_split: bool) -> Iterator[Tile]:
    left = np.arange(columns.start, columns.stop, tile)
    right = np.minimum(left + tile, columns.stop) - 1
    maybe, surely = mask.coverage(rows[0], rows[-1], left, right)
    own_rows = slice(rows.start - top, rows.stop - top)
    for index in np.flatnonzero(maybe):
        keys = range(left[index], right[index] + 1)
        if surely[index]:
            yield Tile(own_rows, _as_slice(keys), None)
        elif may_split:  # on a causal mask's diagonal, one quarter is blocked and one is open
            for half in runs(rows, (tile + 1) // 2):
                yield from _open_tiles_within(mask, half, keys, (tile + 1) // 2, top, may_split=False)
        elif (allowed := mask.tile(np.arange(rows.start, rows.stop), np.arange(keys.start, keys.stop))).any():
            yield Tile(own_rows, _as_slice(keys), allowed)


def _largest_safe_score(v: Floats) -> float:
    """While scores stay within this of zero, no exp(score) * value underflows and no sum of them overflows."""
    sizes, limits = np.abs(v), np.finfo(v.dtype)
    sizes[sizes == 0] = 1  # zero times anything is exact
    room_above = np.log(limits.max) - np.log(sizes.max(initial=1)) - np.log(len(v))
    room_below = np.log(sizes.min(initial=1)) - np.log(limits.tiny)
    return float(min(room_above, room_below)) - 1  # the bound itself is rounded


def _longest(vectors: Floats) -> float:
    return float(np.sqrt(np.vecdot(vectors, vectors).max()))


@cache
def _fastest_exponential() -> tuple[np.ufunc, float]:
    """exp or exp2, and the logarithm of e in its base.

    exp2 has less to do, but NumPy vectorises it only for some processors (AVX-512). Elsewhere it takes twice as long.
    """
    builds = opt_func_info("^exp2$", "float32").get("exp2", {}).values()
    is_vectorised = any(not build["current"].startswith("baseline") for build in builds)
    return (np.exp2, float(np.log2(np.e))) if is_vectorised else (np.exp, 1.0)


def _as_slice(positions: range) -> slice:
    """A slice takes a view of an array, where a range would copy."""
    return slice(positions.start, positions.stop)
