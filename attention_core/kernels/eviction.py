"""What a full KV cache forgets. A policy gives each entry a priority, and each key/value head keeps its highest."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Bools, Floats, Ints

OBSERVED = 32  # SnapKV's "observation window": the latest queries
NEIGHBOURS = 5


@dataclass(frozen=True)
class Entries:
    """One layer's cache as a new token arrives. Weights are (key/value heads, tokens), and the rest (tokens,)."""

    position: Ints
    age: Ints  # 0 for the new token
    total_weight: Floats  # from all the queries so far
    recent_weight: Floats  # from the last 32
    budget: int
    sinks: int
    chance: np.random.Generator


def window(cache: Entries) -> Floats:
    """Keep the latest tokens."""
    return -1.0 * cache.age


def streaming(cache: Entries) -> Floats:
    """StreamingLLM (Xiao et al. 2023): the first few tokens, where heads park their spare weight, and the latest."""
    return np.where(cache.position < cache.sinks, np.inf, -cache.age)


def h2o(cache: Entries) -> Floats:
    """H2O (Zhang et al. 2023): half of the budget for the latest tokens, and half for those most looked at."""
    return np.where(cache.age < cache.budget / 2, np.inf, cache.total_weight)


def snapkv(cache: Entries) -> Floats:
    """SnapKV (Li et al. 2024): the last 32 tokens, and what those 32 look at most, smoothed over 5 neighbours."""
    smoothed = [np.convolve(row, np.ones(NEIGHBOURS))[NEIGHBOURS // 2 :][: len(row)] for row in cache.recent_weight]
    return np.where(cache.age < min(OBSERVED, cache.budget), np.inf, smoothed)


def random(cache: Entries) -> Floats:
    """The new token, and any of the others."""
    return np.where(cache.age == 0, np.inf, cache.chance.random(cache.total_weight.shape))


POLICIES: dict[str, Callable[[Entries], Floats]] = {
    each.__name__: each for each in (window, streaming, h2o, snapkv, random)
}
READ_THE_WEIGHTS = ("h2o", "snapkv")
BY_POSITION_ALONE = ("window", "streaming")  # so every layer and head keeps the same tokens


def survivors(is_kept: Bools, priority: Floats, budget: int) -> Bools:
    """Each row keeps at most `budget`. What has been dropped never comes back."""
    count = is_kept.shape[1] - budget
    if count <= 0:
        return is_kept
    lowest = np.argpartition(np.where(is_kept, priority, -np.inf), count - 1, axis=1)[:, :count]
    left = np.ones_like(is_kept)
    np.put_along_axis(left, lowest, False, axis=1)
    return left


@dataclass(frozen=True)
class Tally:
    """The weight that each token has received in one layer. Query heads that share a key/value head are averaged."""

    total: Floats  # (key/value heads, tokens)
    recent: Floats
    rows: tuple[Floats, ...] = ()  # of the queries that make up `recent`

    @classmethod
    def empty(cls, heads: int) -> Tally:
        return cls(np.zeros((heads, 0)), np.zeros((heads, 0)))

    def widened(self, tokens: int) -> Tally:
        zeros = np.zeros((len(self.total), tokens - self.total.shape[1]))
        return Tally(np.hstack([self.total, zeros]), np.hstack([self.recent, zeros]), self.rows)

    def after(self, weights: Floats) -> Tally:
        """`weights` are (key/value heads, queries, tokens)."""
        wide, latest = self.widened(weights.shape[2]), weights[:, -OBSERVED:].swapaxes(0, 1).copy()
        rows, recent = (*self.rows, *latest), wide.recent + latest.sum(axis=0, dtype=float)
        for row in rows[:-OBSERVED]:
            recent[:, : row.shape[1]] -= row
        return Tally(wide.total + weights.sum(axis=1, dtype=float), recent, rows[-OBSERVED:])

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in (self.total, self.recent, *self.rows))
