"""Why scores are divided by sqrt(d_k): what the softmax sees as vectors get longer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from attention_core.arrays import Floats, as_count
from attention_core.attention import attend, softmax
from attention_core.errors import InputError
from attention_core.metrics import entropy, softmax_gradient_norm
from attention_core.phrases import phrase

WIDTHS = (4, 16, 64, 256, 1024)
TABLE_WIDTHS = (4, 64, 256)
DIVISORS = {"1": 0.0, "√dₖ": 0.5, "dₖ": 1.0}  # as powers of d_k
MEASURES = (phrase("variance"), phrase("entropy"), phrase("largest weight"), phrase("gradient"))
ROW_WIDTHS = tuple(sorted({round(2 ** (step / 4)) for step in range(41)}))  # 1 to 1,024, evenly on a log scale


@dataclass(frozen=True, eq=False)
class GrowingRow:
    """One query's row, at each of the widths."""

    widths: Sequence[int]
    scores: dict[str, Floats]  # "unscaled" and "scaled": (widths, n), as the softmax sees them
    weights: dict[str, Floats]


def growing_row(
    widths: Sequence[int] = ROW_WIDTHS, n: int = 6, seed: int = 42, variance: float = 1.0, temperature: float = 1.0
) -> GrowingRow:
    """One query's scores against n keys as the vectors grow, with the same luck at every width.

    q . k is |q| times the part of k that lies along q, and at any width that part is one normal number. Drawing it
    once for each key makes every frame a fair draw, and leaves only the query's length to change between them.
    """
    _check(n, variance, temperature)
    along, q = np.split(np.random.default_rng(seed).standard_normal(n + max(widths)) * variance**0.5, [n])
    d_k = np.array(widths)
    lengths = np.sqrt(np.cumsum(q**2))[d_k - 1]  # of the query's first d_k components
    unscaled = np.outer(lengths, along) / temperature
    scores = {"unscaled": unscaled, "scaled": unscaled / np.sqrt(d_k)[:, None]}
    return GrowingRow(widths, scores, {name: softmax(each) for name, each in scores.items()})


def one_draw(
    widths: Sequence[int] = WIDTHS,
    n: int = 6,
    seed: int = 42,
    variance: float = 1.0,
    temperature: float = 1.0,
) -> dict[str, Floats]:
    """Weights (widths, n, n), "scaled" and "unscaled", drawing Q and then K for each d_k in turn."""
    _check(n, variance, temperature)
    draw = np.random.RandomState(seed).randn
    scaled, unscaled = [], []
    for d_k in widths:
        q, k = draw(n, d_k) * variance**0.5, draw(n, d_k) * variance**0.5
        scaled.append(attend(q, k, k, scale=d_k**-0.5 / temperature).weights)
        unscaled.append(attend(q, k, k, scale=1 / temperature).weights)
    return {"scaled": np.array(scaled), "unscaled": np.array(unscaled)}


def entropy_table(widths: Sequence[int] = TABLE_WIDTHS, **options: float) -> pd.DataFrame:
    """The mean row entropy of `one_draw`, in nats."""
    means = {name: entropy(weights).mean(axis=-1) for name, weights in one_draw(widths, **options).items()}  # type: ignore[arg-type]
    return pd.DataFrame({"d_k": widths, "unscaled": means["unscaled"], "scaled": means["scaled"]})


def sweep(
    widths: Sequence[int] = WIDTHS,
    n: int = 6,
    trials: int = 200,
    seed: int = 42,
    variance: float = 1.0,
    temperature: float = 1.0,
) -> pd.DataFrame:
    """A row for each d_k, divisor and measure: the mean over trials, their 10th and 90th percentiles."""
    _check(n, variance, temperature)
    rows = []
    for d_k in widths:
        for divisor, power in DIVISORS.items():
            factor = variance / d_k**power / temperature
            logits = _unit_scores(d_k, n, as_count("trials", trials), seed) * factor
            weights = softmax(logits)
            per_trial = [
                (logits**2).mean(axis=(1, 2)),  # scores have mean 0
                entropy(weights).mean(axis=1),
                weights.max(axis=2).mean(axis=1),
                softmax_gradient_norm(weights).mean(axis=1),
            ]
            lows, highs = np.percentile(per_trial, [10, 90], axis=1)
            theories = (d_k * factor**2, np.log(n), np.nan, np.nan)  # for entropy, its upper limit
            for each in zip(MEASURES, np.mean(per_trial, axis=1), lows, highs, theories, strict=True):
                rows.append((d_k, divisor, *each))
    return pd.DataFrame(rows, columns=["d_k", "divisor", "measure", "mean", "low", "high", "theory"])


def histogram(
    d_k: int, n: int = 6, trials: int = 200, seed: int = 42, variance: float = 1.0, temperature: float = 1.0
) -> pd.DataFrame:
    """The share of scores in each bin, without and with scaling, on the same bins."""
    scores = _unit_scores(d_k, n, trials, seed).ravel() * variance / temperature
    edges = np.linspace(-1, 1, 62) * np.abs(scores).max()
    parts = [
        pd.DataFrame({"divisor": divisor, "start": edges[:-1], "end": edges[1:], "share": counts / scores.size})
        for divisor in ("1", "√dₖ")
        for counts in [np.histogram(scores / d_k ** DIVISORS[divisor], edges)[0]]
    ]
    return pd.concat(parts, ignore_index=True)


def many_draws(
    widths: Sequence[int], n: int, trials: int, seed: int, variance: float, temperature: float
) -> tuple[pd.DataFrame, dict[int, pd.DataFrame]]:
    """The sweep and each width's histogram. They share their draws, so together they cost little more than one."""
    settings = (n, trials, seed, variance, temperature)
    return sweep(widths, *settings), {d_k: histogram(d_k, *settings) for d_k in widths}


@lru_cache(maxsize=15)  # variance and temperature only multiply these, so their sliders draw nothing new
def _unit_scores(d_k: int, n: int, trials: int, seed: int) -> Floats:
    generator = np.random.default_rng([seed, d_k])
    scores = np.empty((trials, n, n))
    for trial in scores:
        q, k = generator.standard_normal((2, n, d_k))
        np.matmul(q, k.T, out=trial)
    return scores


def _check(n: int, variance: float, temperature: float) -> None:
    as_count("n", n)
    if not (variance > 0 and temperature > 0):
        raise InputError(phrase("The variance and the temperature must be above 0."))
