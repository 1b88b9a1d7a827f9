"""What an edit to X, Wq, Wk or Wv changes downstream, and the geometry of the three views."""

from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.attention import AttentionTrace, attend
from attention_core.experiments.presets import Projection
from attention_core.text.numbers import cancelled

INPUTS = ("X", "Wq", "Wk", "Wv")


@dataclass(frozen=True)
class Change:
    cells: dict[str, Bools]  # for every stage, the cells that differ

    @property
    def edited(self) -> list[str]:
        return [name for name in INPUTS if self.cells[name].any()]

    def results(self, changed: bool) -> list[str]:
        return [name for name, cells in self.cells.items() if name not in INPUTS and cells.any() == changed]


def trace_of(example: Projection) -> AttentionTrace:
    """Attention on the three views, with 0 wherever a projection's terms cancel."""
    views = zip(example.project(), (example.wq, example.wk, example.wv), strict=True)
    q, k, v = (np.where(cancelled(example.x, matrix), 0, view) for view, matrix in views)
    return attend(q, k, v)


def stages(example: Projection) -> dict[str, Floats]:
    trace = trace_of(example)
    given = dict(zip(INPUTS, (example.x, example.wq, example.wk, example.wv), strict=True))
    return given | {
        "Q": trace.q,
        "K": trace.k,
        "V": trace.v,
        "weights": trace.weights,
        "output": trace.output,
    }


def what_changed(before: Projection, after: Projection) -> Change:
    old = stages(before)
    return Change(
        {
            name: ~np.isclose(new, old[name], rtol=1e-12, atol=0)
            if new.shape == old[name].shape
            else np.ones(new.shape, bool)
            for name, new in stages(after).items()
        }
    )


def in_a_plane(*groups: Floats) -> list[Floats]:
    """The vectors as they are if they have two dimensions; else their shadows on the plane that fits best."""
    directions = best_plane(*groups)
    return [group @ directions for group in groups]


def best_plane(*groups: Floats) -> Floats:
    """The (width, 2) matrix that casts those shadows."""
    width = groups[0].shape[1]
    return np.eye(width, 2) if width <= 2 else np.linalg.svd(np.concatenate(groups))[2][:2].T


def convex_hull(points: Floats) -> Floats:
    """The corners, in order, of the smallest convex shape around some points in the plane."""

    def half(ordered: Floats) -> list[Floats]:
        corners: list[Floats] = []
        for point in ordered:
            while len(corners) > 1 and np.linalg.det([corners[-1] - corners[-2], point - corners[-2]]) <= 0:
                corners.pop()
            corners.append(point)
        return corners[:-1]

    distinct = np.unique(points, axis=0)  # sorted; Qhull would refuse the straight lines that learners type
    return distinct if len(distinct) < 3 else np.array(half(distinct) + half(distinct[::-1]))


def angle_between(a: Floats, b: Floats) -> float | None:
    """In degrees. A zero vector has no direction."""
    lengths = np.linalg.norm(a) * np.linalg.norm(b)
    return float(np.degrees(np.arccos(np.clip(a @ b / lengths, -1, 1)))) if 0 < lengths < np.inf else None
