"""Charts in which each mark is a head, and dependency arcs."""

import altair as alt
import numpy as np

from attention_core.figures.arcs import OUTCOMES, ArcsFigure
from attention_core.figures.charts.base import Chart, chart, columns_taken, series_colour
from attention_core.figures.charts.curves import along
from attention_core.figures.head_points import HeadPoints
from attention_core.figures.palette import BY_LAYER, GREY, QUERY, VALUE
from attention_core.phrases import say

_WRONG = "#e0475b"


def scatter(figure: HeadPoints) -> Chart:
    x, y = (along(ruler, *ruler.fitted([], is_padded=False)) for ruler in figure.rulers())
    base = chart([point._asdict() for point in figure.points]).encode(x=alt.X("x:Q", **x), y=alt.Y("y:Q", **y))
    by_layer = alt.Color(
        "layer:Q",
        title=say("layer"),
        scale=alt.Scale(range=BY_LAYER),
        legend=alt.Legend(orient="top", gradientLength=110, gradientThickness=8, titleOrient="left", format="d"),
    )
    colour = series_colour("model", figure.models) if figure.models else by_layer
    return alt.layer(
        base.mark_circle(size=60, opacity=0.8).encode(color=colour),
        base.mark_point(size=190, color=QUERY, strokeWidth=2).transform_filter("datum.is_chosen"),
        base.mark_text(dy=-14, color="currentColor").encode(text="name:N").transform_filter("datum.is_named"),
    ).properties(height=figure.height)


def arcs(figure: ArcsFigure) -> Chart:
    """Above the words, the treebank's dependencies; below, where the head looked."""
    words = figure.words
    widths = np.array([columns_taken(word) + 2 for word in words])
    centres = np.cumsum(widths) - widths / 2
    outcomes = dict(zip(OUTCOMES.values(), (GREY, VALUE, _WRONG), strict=True))
    rows = [
        {
            "arc": index,
            "step": step,
            "x": centres[bow.start] + (centres[bow.end] - centres[bow.start]) * (1 - np.cos(turn)) / 2,
            "y": np.copysign(0.24, bow.height) + 0.75 * bow.height * np.sin(turn),
            "outcome": OUTCOMES[bow.outcome],
        }
        for index, bow in enumerate(figure.bows)
        for step, turn in enumerate(np.linspace(0, np.pi, 21))
    ]
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, int(widths.sum())], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[-1, 1]))
    colour = alt.Color(
        "outcome:N",
        scale=alt.Scale(domain=list(outcomes), range=list(outcomes.values())),
        legend=alt.Legend(orient="top", title=None),
    )
    curves = chart(rows).encode(x=x, y=y, color=colour)
    labels = chart([{"x": centre, "y": 0, "word": word} for centre, word in zip(centres, words, strict=True)])
    return alt.layer(
        curves.mark_line(strokeWidth=2).encode(detail="arc:N", order="step:Q"),
        curves.mark_circle(size=50, opacity=1).transform_filter("datum.step === 20"),
        labels.mark_text(fontSize=13, color="currentColor").encode(x=x, y=y, text="word:N"),
    ).properties(height=100, width=int(7 * widths.sum()), autosize=alt.AutoSizeParams(type="pad"))
