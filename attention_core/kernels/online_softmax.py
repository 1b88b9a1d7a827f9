"""The tuned form of `plain.RunningSoftmax`: the same sums, kept in place and in the input's precision."""

import numpy as np
from numpy.typing import DTypeLike

from attention_core.arrays import Bools, Floats, Ints


class OnlineSoftmax:
    def __init__(self, n: int, d_v: int, dtype: DTypeLike) -> None:
        self.largest = np.full((n, 1), -np.inf, dtype)
        self.total = np.zeros((n, 1), dtype)
        self.mixed = np.zeros((n, d_v), dtype)

    def absorb(self, rows: Ints | slice, scores: Floats, allowed: Bools | None, values: Floats) -> None:
        """Take in one tile of scores, for these rows. `scores` is overwritten, to save copying it three times."""
        if allowed is not None:
            np.copyto(scores, -np.inf, where=~allowed)  # mask
        largest = np.maximum(self.largest[rows], scores.max(axis=1, keepdims=True))
        shift = np.where(np.isneginf(largest), 0, largest)  # a query may have met no allowed key yet
        shrink = np.exp(self.largest[rows] - shift)
        scores -= shift
        terms = np.exp(scores, out=scores)
        self.largest[rows] = largest
        self.total[rows] = shrink * self.total[rows] + row_sums(terms)
        self.mixed[rows] = shrink * self.mixed[rows] + terms @ values

    def output(self) -> Floats:
        return weighted_mean(self.mixed, self.total)


def row_sums(terms: Floats) -> Floats:
    """`terms.sum(axis=1, keepdims=True)`, which BLAS does sooner as a product with a column of ones."""
    return terms @ np.ones((terms.shape[1], 1), terms.dtype)


def weighted_mean(mixed: Floats, total: Floats) -> Floats:
    """Mixed values over the total of their weights. A query with no allowed key gives zeros."""
    return mixed / np.where(total == 0, 1, total)
