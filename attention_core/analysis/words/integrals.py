"""The integral of integrated gradients (Sundararajan et al. 2017): each token's slope, over presence from 0 to 1.

Each kind says which points it still `wants`, and `takes` the score and the slopes there.
"""

import numpy as np

from attention_core.arrays import Floats

MOST_STEPS = 256
USUAL_STEPS = 48  # that the adaptive integral takes, for telling how long it will be
_FIRST_PANELS = 8
_CLOSE_ENOUGH = 0.02


def allowed_gap(change: float) -> float:
    """A share of the change in the score, with a floor for a score that hardly changes."""
    return _CLOSE_ENOUGH * max(abs(change), 0.1)


class FixedIntegral:
    """Gauss-Legendre quadrature, which is what other tools use."""

    def __init__(self, steps: int, length: int) -> None:
        nodes, weights = np.polynomial.legendre.leggauss(steps)
        self.wants, self._weights = (nodes + 1) / 2, weights / 2
        self.total, self.steps = np.zeros(length), steps

    def takes(self, scores: Floats, slopes: Floats) -> None:
        count = len(scores)
        self.total = self.total + self._weights[:count] @ slopes
        self.wants, self._weights = self.wants[count:], self._weights[count:]


class AdaptiveIntegral:
    """Simpson's rule on panels, halving those whose slopes do not add up to their own rise in the score.

    A classifier tends to change its mind within a few hundredths of the path, and evenly spread points miss that.
    """

    def __init__(self, length: int) -> None:
        self.wants = np.linspace(0, 1, 2 * _FIRST_PANELS + 1)
        self.total, self.steps = np.zeros(length), 0
        self._found: dict[float, tuple[float, Floats]] = {}

    def takes(self, scores: Floats, slopes: Floats) -> None:
        self._found |= dict(zip(self.wants, zip(scores, slopes, strict=True), strict=False))
        self.wants, self.steps = self.wants[len(scores) :], len(self._found)
        if not len(self.wants):
            self._refine()

    def _refine(self) -> None:
        points = np.array(sorted(self._found))  # panel i runs from point 2i to point 2i + 2
        scores = np.array([self._found[point][0] for point in points])
        slopes = np.array([self._found[point][1] for point in points], float)
        starts, widths = points[:-2:2], np.diff(points[::2])
        panels = widths[:, None] / 6 * (slopes[:-2:2] + 4 * slopes[1::2] + slopes[2::2])
        misses = np.abs(panels.sum(axis=1) - np.diff(scores[::2]))
        self.total = panels.sum(axis=0)
        if misses.sum() > allowed_gap(scores[-1] - scores[0]):
            worst = np.flatnonzero(misses >= misses.max() / 4)[: (MOST_STEPS - self.steps) // 2]
            self.wants = (starts[worst, None] + widths[worst, None] * [0.25, 0.75]).ravel()
