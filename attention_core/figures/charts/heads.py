"""Charts in which each mark is a head, and dependency arcs."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from attention_core.figures.arcs import OUTCOMES, ArcsFigure
from attention_core.figures.charts.base import Chart, chart, columns_taken, series_colour
from attention_core.figures.palette import GREY, QUERY, VALUE

_WRONG = "#e0475b"


def scatter(
    heads: pd.DataFrame,
    x: tuple[str, str],
    y: tuple[str, str],
    chosen: Sequence[bool],
    named: int = 5,
    height: int = 300,
) -> Chart:
    """A point for each head, which opens its `link`. The chosen and the most outlying are named."""
    points = heads.assign(x=heads[x[0]], y=heads[y[0]], chosen=list(chosen)).dropna(subset=["x", "y"])
    points["name"] = [f"{layer}.{head}" for layer, head in zip(points["layer"], points["head"], strict=True)]
    points["label"] = np.where(_worth_naming(points, named), points["name"], "")
    has_models = "model" in points and points["model"].nunique() > 1
    points = points[["x", "y", "layer", "name", "label", "chosen", "link", *(["model"] if has_models else [])]]
    scale = alt.Scale(zero=False, padding=14, nice=False)
    base = chart(points).encode(
        x=alt.X("x:Q", title=x[1], scale=scale, axis=alt.Axis(tickCount=5)),
        y=alt.Y("y:Q", title=y[1], scale=scale, axis=alt.Axis(tickCount=5)),
    )
    by_layer = alt.Color(
        "layer:Q",
        scale=alt.Scale(range=["#2fb5a8", "#4f7fe0", "#b04fd0"]),
        legend=alt.Legend(orient="top", gradientLength=110, gradientThickness=8, titleOrient="left", format="d"),
    )
    tooltip = [
        alt.Tooltip("name:N", title="head"),
        *(alt.Tooltip(f"{axis}:Q", title=title, format=".3f") for axis, title in (("x", x[1]), ("y", y[1]))),
    ]
    colour = series_colour("model", list(dict.fromkeys(points["model"]))) if has_models else by_layer
    return alt.layer(
        base.mark_circle(size=60, opacity=0.8, cursor="pointer").encode(color=colour, tooltip=tooltip, href="link:N"),
        base.mark_point(size=190, color=QUERY, strokeWidth=2).encode(
            opacity=alt.condition("datum.chosen", alt.value(1), alt.value(0))
        ),
        base.mark_text(dy=-14, color="currentColor").encode(text="label:N"),
    ).properties(height=height)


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


def _worth_naming(points: pd.DataFrame, count: int) -> np.ndarray:
    """The chosen points, then those far from the rest, as long as no two names would collide."""
    places = points[["x", "y"]].to_numpy(float)
    is_named = np.zeros(len(places), bool)
    if not len(places):
        return is_named
    places = (places - np.median(places, axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-12)
    for index in np.argsort(-(np.linalg.norm(places, axis=1) + 10 * points["chosen"].to_numpy()))[: count + 3]:
        is_named[index] = (
            is_named.sum() < count and not (np.abs(places[is_named] - places[index]) < [0.13, 0.11]).all(axis=1).any()
        )
    return is_named
