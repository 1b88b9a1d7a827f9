"""The kernels' plain forms, on inputs small enough to watch."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from attention_core import masks
from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace, attend
from attention_core.kernels import plain
from attention_core.kernels.plain import RunningSoftmax
from attention_core.masks import Mask

WORDS = ("my", "old", "cat", "sat", "on", "the", "red", "mat", "and", "ate", "its", "jam")  # for random vectors


def random_qkv(n: int, width: int, seed: int, spread: float = 1.0) -> tuple[Floats, Floats, Floats]:
    """`spread` is the standard deviation of Q and K."""
    q, k, v = np.random.default_rng(seed).standard_normal((3, n, width))
    return spread * q, spread * k, v


def relative_error(found: Floats, exact: Floats) -> float:
    return float(np.linalg.norm(found - exact) / np.linalg.norm(exact))


@dataclass(frozen=True, eq=False)
class FlashStep:
    rows: range
    keys: range
    largest_before: Floats
    largest: Floats
    total: Floats
    output: Floats  # if there were no more keys

    @property
    def rises(self) -> int:
        """How many rows had to shrink their sums for a new maximum."""
        return int(((self.largest > self.largest_before) & np.isfinite(self.largest_before)).sum())


def flash_steps(q: Floats, k: Floats, v: Floats, mask: Mask | None, tile: int) -> list[FlashStep]:
    """The state of `flash` after each tile that it does not skip."""
    steps = []

    def note(rows: range, keys: range, before: RunningSoftmax, after: RunningSoftmax) -> None:
        steps.append(FlashStep(rows, keys, before.largest, after.largest, after.total, after.output()))

    plain.flash(q, k, v, mask, tile, watch=note)
    return steps


def largest_gap(found: Floats, exact: Floats) -> float:
    return float(np.abs(found - exact).max())


def linear_weights(q: Floats, k: Floats, causal: bool) -> Floats:
    """The weights that linear attention implies, though it never builds them."""
    return plain.linear(q, k, np.eye(len(k)), causal)  # with one-hot values, the output is the weights


@dataclass(frozen=True, eq=False)
class LinearTrial:
    softmax: AttentionTrace
    weights: Floats  # linear attention's
    error: float  # of its output, relative to softmax's
    error_of_average: float  # the same for ignoring Q and K altogether


def linear_trial(n: int, width: int, causal: bool, seed: int, spread: float) -> LinearTrial:
    q, k, v = random_qkv(n, width, seed, spread)
    mask = masks.causal() if causal else None
    exact, weights = attend(q, k, v, mask), linear_weights(q, k, causal)
    average = attend(0 * q, k, v, mask).output
    return LinearTrial(exact, weights, relative_error(weights @ v, exact.output), relative_error(average, exact.output))


def linear_error(n: int = 64, width: int = 16, causal: bool = False, seed: int = 42) -> pd.DataFrame:
    """Relative error against softmax as scores get sharper, beside that of ignoring Q and K altogether."""
    rows = []
    for spread in (0.25, 0.5, 1.0, 1.5, 2.0, 3.0):
        trial = linear_trial(n, width, causal, seed, spread)
        rows += [(spread, "linear", trial.error), (spread, "plain average", trial.error_of_average)]
    return pd.DataFrame(rows, columns=["spread", "method", "error"])


def cache_work(n: int) -> pd.DataFrame:
    """Pairs scored so far, token by token."""
    tokens = np.arange(1, n + 1)
    totals = {"without a cache": np.cumsum(tokens**2), "with a cache": np.cumsum(tokens)}
    return pd.concat(
        [pd.DataFrame({"tokens": tokens, "method": name, "pairs": pairs}) for name, pairs in totals.items()]
    )
