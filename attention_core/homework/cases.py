"""The inputs that a function is tried on, smallest first, so that the first to fail can be worked by hand."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.attention import attend
from attention_core.lazy import cached_property

_Q = np.array([[1.0, 2, 0], [-1, 1, 2], [2, 0, -1]])
_K = np.array([[2.0, -1, 1], [0, 1, 1], [1, 0, -2]])
_V = np.array([[1.0, 0, 2], [3, 1, -1], [0, 2, 1]])
# No query is left without a key: right functions answer that with zeros, with NaN or with the mean.
_MASK = np.array([[True, False, False], [False, True, True], [True, True, False]])


@dataclass(frozen=True, eq=False)
class Case:
    q: Floats  # (..., n, d_k)
    k: Floats  # (..., m, d_k)
    v: Floats  # (..., m, d_v)
    mask: Bools | None = None  # (..., n, m): True where the query may see the key

    @cached_property
    def expected(self) -> Floats:
        return attend(self.q, self.k, self.v, self.mask).output

    @property
    def inputs(self) -> dict[str, Floats | Bools]:
        return {"q": self.q, "k": self.k, "v": self.v} | ({} if self.mask is None else {"mask": self.mask})

    @property
    def size(self) -> int:
        return self.q.size + self.k.size + self.v.size


def drawn(n: int, m: int, d_k: int, d_v: int, batch: tuple[int, ...] = ()) -> Case:
    """Numbers with no pattern, on which no two slips agree by chance."""
    random = np.random.default_rng(0)
    q, k, v = (random.standard_normal((*batch, *shape)).round(2) for shape in [(n, d_k), (m, d_k), (m, d_v)])
    return Case(q, k, v)


def _with_mask(case: Case) -> Case:
    n, m = len(case.q), len(case.k)
    return replace(case, mask=np.tile(_MASK, (n, m))[:n, :m])


def _large(q: list[list[float]], k: list[list[float]]) -> Case:
    return Case(np.array(q, float), np.array(k, float), _V[: len(k), : len(k[0])])


# Every axis has one length, so a function with its axes mixed up still gives numbers, and they show which.
SQUARE = drawn(3, 3, 3, 3)
MASKED_SQUARE = _with_mask(SQUARE)

_BY_HAND = sorted(
    (
        Case(_Q[:n, :d_k], _K[:m, :d_k], _V[:m, :d_v])
        for n, m, d_k, d_v in product((1, 2, 3), (2, 3), (1, 2, 3), (1, 2, 3))
    ),
    key=lambda case: case.size,
)
_LONGER = [drawn(4, 7, 5, 6), drawn(9, 9, 16, 16), drawn(12, 33, 64, 8)]

PLAIN = [*_BY_HAND, SQUARE, drawn(2, 1, 2, 2), *_LONGER]
MASKED = [*map(_with_mask, _BY_HAND), MASKED_SQUARE, *map(_with_mask, _LONGER)]
LARGE = [
    _large([[1]], [[1000], [999]]),
    _large([[1]], [[-1000], [-999]]),
    _large([[1], [-1]], [[1000], [999]]),  # one shift for the whole matrix does not suit both rows
    _large([[2000, 0], [0, 2000]], [[1, 0], [0, 1]]),
]
