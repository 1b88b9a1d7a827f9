"""A head's queries and keys as points in one plane. Pointing at one shows its sentence."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from PIL import ImageColor

from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.curves import Ruler
from attention_core.figures.figure import Export, Figure
from attention_core.figures.head_points import around
from attention_core.figures.palette import BY_LAYER, GREY, KEY, QUERY, SERIES
from attention_core.lazy import cached_property
from attention_core.phrases import blanks, say

if TYPE_CHECKING:
    import pandas as pd

Colouring = Literal["position", "token", "side"]
_HEIGHT = 380
_AROUND = 70  # characters that are shown on each side of a token


@dataclass(frozen=True, eq=False)
class TokenPlane(Figure):
    view = "token_plane"

    id: str
    title: str
    points: pd.DataFrame  # as `analysis.query_key_plane` gives them
    colouring: Colouring

    @cached_property
    def painted(self) -> tuple[list[str], list[tuple[str, str]]]:
        """Each point's colour, and the legend as (name, colour)."""
        points = self.points
        if self.colouring == "side":
            return [QUERY if side == "query" else KEY for side in points["side"]], [
                (say("query"), QUERY),
                (say("key"), KEY),
            ]
        if self.colouring == "token":
            commonest = dict(zip(points["label"].value_counts().index, SERIES[:-1], strict=False))
            return [commonest.get(label, GREY) for label in points["label"]], [
                *commonest.items(),
                (say("others"), GREY),
            ]
        first, last = int(points["position"].min()), int(points["position"].max())
        marks = sorted({first, (first + last) // 2, last})
        colours = {position: _along((position - first) / (last - first or 1)) for position in range(first, last + 1)}
        legend = [(say("position {position}", position=position), colours[position]) for position in marks]
        return [colours[position] for position in points["position"]], legend

    def rulers(self) -> tuple[Ruler, Ruler]:
        x, y = self.points["x"].tolist(), self.points["y"].tolist()
        return around(say("first principal component"), x), around(say("second principal component"), y)

    def data(self) -> dict[str, Any]:
        (x, y), (colours, legend) = self.rulers(), self.painted
        tokens = self.points[self.points["side"] == "query"]  # the keys are of the same tokens, in the same order
        return {
            "height": _HEIGHT,
            "x": vars(x),
            "y": vars(y),
            "places": self.points[["x", "y"]].to_numpy(np.float32),
            "colours": colours,
            "legend": legend,
            "tokens": [
                [position, *_in_context(label, sentence, start, end)]
                for label, position, sentence, start, end in tokens[["label", "position", "sentence", "start", "end"]]
                .to_numpy()
                .tolist()
            ],
            "words": {
                "description": say("{title}. The arrow keys go from point to point.", title=self.title),
                "hint": say("Point at a mark, or tap it, to see its sentence."),
                "query": say("query"),
                "key": say("key"),
                "reading": blanks("{side} at position {position}:"),
            },
        }

    def chart(self) -> Chart:
        (colours, legend), sides = self.painted, {"query": say("query"), "key": say("key")}
        x, y = (ruler.encoding(*ruler.fitted([], is_padded=False)) for ruler in self.rulers())
        rows = self.points[["x", "y"]].assign(side=self.points["side"].map(sides), colour=colours)
        shapes = alt.Scale(domain=list(sides.values()), range=["circle", "square"])
        names = alt.Scale(domain=[name for name, _ in legend], range=[colour for _, colour in legend])
        marks = (
            plot(rows)
            .mark_point(size=22, filled=True, opacity=0.7)
            .encode(
                alt.X("x:Q", **x),
                alt.Y("y:Q", **y),
                alt.Color("colour:N", scale=None),
                alt.Shape("side:N", scale=shapes, title=None),
            )
        )
        key = plot([{"name": name} for name, _ in legend]).mark_circle(size=0, opacity=1)
        layers = alt.layer(marks, key.encode(alt.Color("name:N", scale=names, title=None)))
        return layers.resolve_scale(color="independent").properties(title=self.title, width=460, height=_HEIGHT)

    def exports(self) -> list[Export]:
        return [Export(self.id, self.title, self.chart, table=lambda: self.points)]


def _in_context(label: str, sentence: str, start: int, end: int) -> tuple[str, str, str]:
    """What comes before the token, the token, and what comes after."""
    before, after = sentence[:start], sentence[end:]
    before = before if len(before) <= _AROUND else f"…{before[-_AROUND:]}"
    return before, sentence[start:end] or label, after if len(after) <= _AROUND else f"{after[:_AROUND]}…"


def _along(share: float) -> str:
    stops = np.array([ImageColor.getrgb(colour) for colour in BY_LAYER])
    return "#" + "".join(f"{round(np.interp(share, [0, 0.5, 1], channel)):02x}" for channel in stops.T)
