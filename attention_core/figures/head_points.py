"""A point for each head."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.curves import Ruler
from attention_core.figures.fields import digest
from attention_core.figures.figure import Figure
from attention_core.figures.palette import BY_LAYER, QUERY, SERIES
from attention_core.lazy import cached_property
from attention_core.phrases import blanks, say

if TYPE_CHECKING:
    import pandas as pd

_MARGIN = 0.07  # of an axis's span, around the points
_NAME_SIZE = (0.13, 0.11)  # as shares of the axes


class Point(NamedTuple):
    x: float
    y: float
    layer: int
    name: str
    model: str  # empty unless there are several
    link: str
    is_chosen: bool
    is_named: bool


@dataclass(frozen=True, eq=False)
class HeadPoints(Figure):
    view = "head_points"

    id: str
    title: str
    heads: pd.DataFrame  # layer, head, link, the two measures, and perhaps model
    x: tuple[str, str]  # a column and its title
    y: tuple[str, str]
    chosen: Sequence[bool]
    named: int = 5
    height: int = 300

    @cached_property
    def points(self) -> list[Point]:
        """The heads that have both measures."""
        table = self.heads
        places = np.column_stack([table[name].to_numpy(float) for name, _ in (self.x, self.y)])
        kept = np.flatnonzero(np.isfinite(places).all(axis=1))
        layers, heads, links = (table[name].tolist() for name in ("layer", "head", "link"))
        models = table["model"].tolist() if "model" in table and table["model"].nunique() > 1 else [""] * len(table)
        is_chosen = np.array(self.chosen, bool)
        is_named = _worth_naming(places[kept], is_chosen[kept], self.named)
        return [
            Point(x, y, layers[i], f"{layers[i]}.{heads[i]}", models[i], links[i], bool(is_chosen[i]), named)
            for i, (x, y), named in zip(kept.tolist(), places[kept].tolist(), is_named.tolist(), strict=True)
        ]

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(point.model for point in self.points if point.model))

    def rulers(self) -> tuple[Ruler, Ruler]:
        return around(self.x[1], [each.x for each in self.points]), around(self.y[1], [each.y for each in self.points])

    def data(self) -> dict[str, object]:
        x, y = self.rulers()
        words = {
            "description": say(
                "{title}: a point for each head, {y} against {x}. "
                "The arrow keys go from head to head, and Enter opens one.",
                title=self.title,
                x=x.title,
                y=y.title,
            ),
            "layer": say("layer"),
            "reading": blanks("Head {head}: {x}, {y}"),
        }
        return {
            "id": self.id,
            "height": self.height,
            "x": vars(x),
            "y": vars(y),
            "points": [point._asdict() for point in self.points],
            "models": [[model, SERIES[index]] for index, model in enumerate(self.models)],
            "byLayer": BY_LAYER,
            "words": words,
            "shows": digest(self.points),
        }

    def chart(self) -> Chart:
        x, y = (ruler.encoding(*ruler.fitted([], is_padded=False)) for ruler in self.rulers())
        base = plot([point._asdict() for point in self.points]).encode(x=alt.X("x:Q", **x), y=alt.Y("y:Q", **y))
        by_layer = alt.Color(
            "layer:Q",
            title=say("layer"),
            scale=alt.Scale(range=BY_LAYER),
            legend=alt.Legend(orient="top", gradientLength=110, gradientThickness=8, titleOrient="left", format="d"),
        )
        names = alt.Scale(domain=self.models, range=SERIES)
        by_model = alt.Color("model:N", scale=names, legend=alt.Legend(orient="top", title=None, labelLimit=260))
        return alt.layer(
            base.mark_circle(size=60, opacity=0.8).encode(color=by_model if self.models else by_layer),
            base.mark_point(size=190, color=QUERY, strokeWidth=2).transform_filter("datum.is_chosen"),
            base.mark_text(dy=-14, color="currentColor").encode(text="name:N").transform_filter("datum.is_named"),
        ).properties(title=self.title, height=self.height)


def around(title: str, values: Sequence[float]) -> Ruler:
    low, high = min(values, default=0.0), max(values, default=0.0)
    room = (high - low) * _MARGIN or 1.0
    ruler = Ruler(title, span=(low - room, high + room))
    return replace(ruler, ticks=ruler.fitted([], is_padded=False)[1])


def _worth_naming(places: Floats, is_chosen: Bools, count: int) -> Bools:
    """The chosen points, then those far from the rest, as long as no two names would collide."""
    is_named = np.zeros(len(places), bool)
    if not len(places):
        return is_named
    places = (places - np.median(places, axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-12)
    for index in np.argsort(-(np.linalg.norm(places, axis=1) + 10 * is_chosen))[: count + 3]:
        collides = (np.abs(places[is_named] - places[index]) < _NAME_SIZE).all(axis=1).any()
        is_named[index] = is_named.sum() < count and not collides
    return is_named
