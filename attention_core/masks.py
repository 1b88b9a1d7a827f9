"""Which keys each query may look at. True means allowed.

A mask is a rule over positions rather than a matrix, so a kernel can ask for one tile of it.
Masks combine: `causal() & padding(5)` allows what both allow, `window(4) | global_tokens(0)` what either does.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Bools, Ints, as_count
from attention_core.errors import InputError
from attention_core.phrases import phrase

__all__ = ["Mask", "causal", "documents", "from_array", "global_tokens", "padding", "prefix", "strided", "window"]


class Mask(ABC):
    __array_ufunc__ = None  # makes `array & mask` reach __rand__ instead of looping over the array

    @abstractmethod
    def allows(self, query: Ints, key: Ints) -> Bools:
        """The rule, for a column of query positions and a row of key positions."""

    def coverage(self, top: int, bottom: int, left: Ints, right: Ints) -> tuple[Bools, Bools]:
        """For a row of tiles (edges included): may each hold an allowed cell, and is each surely all allowed?

        This lets a kernel skip a tile without evaluating it. "Maybe, and not surely" is always safe.
        """
        return np.ones(len(left), bool), np.zeros(len(left), bool)

    def check_size(self, n: int, m: int) -> None:  # noqa: B027 - most rules fit every size
        """Raise InputError if this mask was made for other lengths."""

    def tile(self, queries: ArrayLike, keys: ArrayLike) -> Bools:
        """The part of the matrix at these positions: (..., len(queries), len(keys))."""
        query, key = np.asarray(queries)[:, None], np.asarray(keys)[None, :]
        allowed = self.allows(query, key)
        return np.broadcast_to(allowed, (*allowed.shape[:-2], query.size, key.size))

    def matrix(self, n: int, m: int | None = None) -> Bools:
        """The whole matrix for n queries and m keys (n, if left out)."""
        m = n if m is None else m
        self.check_size(n, m)
        return self.tile(np.arange(n), np.arange(m))

    def additive(self, n: int, m: int | None = None) -> np.ndarray:
        """The matrix to add to the scores: 0 where allowed, -inf where not."""
        return np.where(self.matrix(n, m), 0.0, -np.inf)

    def __and__(self, other: Mask | ArrayLike) -> Mask:
        return Both(self, as_mask(other))

    def __or__(self, other: Mask | ArrayLike) -> Mask:
        return Either(self, as_mask(other))

    def __invert__(self) -> Mask:
        return Not(self)

    __rand__ = __and__
    __ror__ = __or__


@dataclass(frozen=True)
class Causal(Mask):
    offset: int

    def allows(self, query: Ints, key: Ints) -> Bools:
        return key <= query + self.offset

    def coverage(self, top: int, bottom: int, left: Ints, right: Ints) -> tuple[Bools, Bools]:
        return left <= bottom + self.offset, right <= top + self.offset


@dataclass(frozen=True)
class Window(Mask):
    behind: int
    ahead: int

    def allows(self, query: Ints, key: Ints) -> Bools:
        return (key >= query - self.behind) & (key <= query + self.ahead)

    def coverage(self, top: int, bottom: int, left: Ints, right: Ints) -> tuple[Bools, Bools]:
        some = (right >= top - self.behind) & (left <= bottom + self.ahead)
        return some, (left >= bottom - self.behind) & (right <= top + self.ahead)


@dataclass(frozen=True)
class Strided(Mask):
    step: int

    def allows(self, query: Ints, key: Ints) -> Bools:
        return query % self.step == key % self.step


@dataclass(frozen=True)
class GlobalTokens(Mask):
    positions: tuple[int, ...]

    def allows(self, query: Ints, key: Ints) -> Bools:
        return np.isin(query, self.positions) | np.isin(key, self.positions)

    def coverage(self, top: int, bottom: int, left: Ints, right: Ints) -> tuple[Bools, Bools]:
        has_key = np.searchsorted(self.positions, right, "right") > np.searchsorted(self.positions, left)
        return has_key | any(top <= position <= bottom for position in self.positions), np.zeros(len(left), bool)


@dataclass(frozen=True)
class Padding(Mask):
    lengths: int | tuple[int, ...]

    def allows(self, query: Ints, key: Ints) -> Bools:
        return key < np.asarray(self.lengths)[..., None, None]

    def coverage(self, top: int, bottom: int, left: Ints, right: Ints) -> tuple[Bools, Bools]:
        return left < np.max(self.lengths), right < np.min(self.lengths)


@dataclass(frozen=True)
class Documents(Mask):
    lengths: tuple[int, ...]

    def _document(self, position: ArrayLike) -> Ints:
        return np.searchsorted(np.cumsum(self.lengths), position, "right")

    def allows(self, query: Ints, key: Ints) -> Bools:
        return self._document(query) == self._document(key)

    def coverage(self, top: int, bottom: int, left: Ints, right: Ints) -> tuple[Bools, Bools]:
        (first, last), (first_key, last_key) = self._document([top, bottom]), self._document([left, right])
        return (first_key <= last) & (last_key >= first), (first_key == last) & (last_key == first)


@dataclass(frozen=True, eq=False)
class Explicit(Mask):
    allowed: Bools  # (..., n or 1, m or 1)

    def allows(self, query: Ints, key: Ints) -> Bools:
        rows, columns = self.allowed.shape[-2:]
        return self.allowed[..., query if rows > 1 else [[0]], key if columns > 1 else [[0]]]

    def check_size(self, n: int, m: int) -> None:
        rows, columns = self.allowed.shape[-2:]
        if rows not in (1, n) or columns not in (1, m):
            raise InputError(
                phrase(
                    "The mask is {rows} x {columns}, but there are {n} queries and {m} keys. Make it {n} x {m}.",
                    rows=rows,
                    columns=columns,
                    n=n,
                    m=m,
                )
            )

    def matrix(self, n: int, m: int | None = None) -> Bools:
        m = n if m is None else m
        self.check_size(n, m)
        return np.broadcast_to(self.allowed, (*self.allowed.shape[:-2], n, m))  # a view, with no copy


@dataclass(frozen=True)
class Not(Mask):
    opposite: Mask

    def allows(self, query: Ints, key: Ints) -> Bools:
        return ~self.opposite.allows(query, key)

    def coverage(self, top: int, bottom: int, left: Ints, right: Ints) -> tuple[Bools, Bools]:
        some, every = self.opposite.coverage(top, bottom, left, right)
        return ~every, ~some

    def check_size(self, n: int, m: int) -> None:
        self.opposite.check_size(n, m)


@dataclass(frozen=True)
class Combined(Mask):
    first: Mask
    second: Mask

    @staticmethod
    @abstractmethod
    def join(a: Bools, b: Bools) -> Bools: ...

    def allows(self, query: Ints, key: Ints) -> Bools:
        return self.join(self.first.allows(query, key), self.second.allows(query, key))

    def coverage(self, top: int, bottom: int, left: Ints, right: Ints) -> tuple[Bools, Bools]:
        a, b = (mask.coverage(top, bottom, left, right) for mask in (self.first, self.second))
        return self.join(a[0], b[0]), self.join(a[1], b[1])

    def check_size(self, n: int, m: int) -> None:
        self.first.check_size(n, m)
        self.second.check_size(n, m)


class Both(Combined):
    @staticmethod
    def join(a: Bools, b: Bools) -> Bools:
        return a & b


class Either(Combined):
    @staticmethod
    def join(a: Bools, b: Bools) -> Bools:
        return a | b


def causal(offset: int = 0) -> Mask:
    """Each query sees itself and the past. `offset` is how many keys come before the first query."""
    return Causal(as_count(phrase("The offset"), offset, least=0))


def window(size: int, *, centered: bool = False) -> Mask:
    """Each query sees `size` keys, its own included: the latest ones, or the nearest if `centered`."""
    others = as_count(phrase("The window"), size) - 1
    ahead = others // 2 if centered else 0
    return Window(behind=others - ahead, ahead=ahead)


def strided(step: int) -> Mask:
    """Each query sees every `step`-th key, counting from itself in both directions."""
    return Strided(as_count(phrase("The stride"), step))


def global_tokens(*positions: int) -> Mask:
    """These tokens see all, and are seen by all."""
    return GlobalTokens(tuple(sorted({as_count(phrase("A position"), position, least=0) for position in positions})))


def padding(lengths: int | Sequence[int]) -> Mask:
    """Only the first `lengths` keys are real. Several lengths give a mask shaped (batch, n, m)."""
    if isinstance(lengths, Sequence | np.ndarray) and len(lengths):
        return Padding(tuple(as_count(phrase("A length"), length, least=0) for length in lengths))
    return Padding(as_count(phrase("The length"), lengths, least=0))  # type: ignore[arg-type]


def prefix(length: int) -> Mask:
    """The first `length` tokens are read both ways, and the rest causally."""
    return padding(length) | causal()


def documents(lengths: Sequence[int]) -> Mask:
    """Texts of these lengths are packed into one sequence, and each sees only itself. Any rest is one more."""
    return Documents(tuple(as_count(phrase("A document's length"), length) for length in lengths))


def from_array(values: ArrayLike) -> Mask:
    """A mask from booleans (True is allowed) or from an additive matrix of 0 and -inf."""
    try:
        array = np.atleast_2d(values)
    except ValueError:
        raise InputError(phrase("The rows of the mask differ in length. Give every row as many cells.")) from None
    if array.dtype == np.bool_:
        return Explicit(array)
    if array.dtype.kind == "f" and ((array == 0) | np.isneginf(array)).all():
        return Explicit(array == 0)
    raise InputError(
        phrase(
            "A mask holds True (allowed) and False, or 0.0 (allowed) and -inf. For ones and zeros, pass `mask == 1`; "
            "for other additive values, use `bias=`."
        )
    )


def as_mask(mask: Mask | ArrayLike) -> Mask:
    return mask if isinstance(mask, Mask) else from_array(mask)
