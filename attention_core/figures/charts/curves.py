"""Lines, with their spread, and bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from attention_core.figures.charts.base import Chart, chart, columns_taken, filled, named, series_colour
from attention_core.figures.curves import Curves, Ruler
from attention_core.figures.palette import ACCENT, GREY
from attention_core.phrases import said


def curves_chart(figure: Curves) -> Chart:
    """What the browser's view shows, on the same axes and in the same colours."""
    frames = [pd.DataFrame(figure.columns(line)).assign(name=said(line.name)) for line in figure.lines]
    rows, axes = pd.concat(frames, ignore_index=True), figure.axes()
    across, up = _along(figure.x, *axes["x"]), _along(figure.y, *axes["y"])
    colours = alt.Scale(domain=[line.name for line in figure.lines], range=figure.colours)
    legend = alt.Legend(orient="top", title=None, labelLimit=260, columns=3, symbolOpacity=1)
    base = chart(rows).encode(x=alt.X("x:Q", **across), color=alt.Color("name:N", scale=colours, legend=legend))
    layers = [base.mark_line(point=figure.points, strokeWidth=2).encode(y=alt.Y("y:Q", **up))]
    if "low" in rows:
        layers.insert(0, base.mark_area(opacity=0.18).encode(y=alt.Y("low:Q", **up), y2="high:Q"))
    if "theory" in rows:
        layers.append(base.mark_line(strokeDash=[5, 5], strokeWidth=1.5).encode(y=alt.Y("theory:Q", **up)))
    if figure.marker is not None:
        layers.append(chart([{"x": figure.marker}]).mark_rule(color=GREY).encode(x=alt.X("x:Q", **across)))
    return alt.layer(*layers, height=max(figure.height, 200), title=figure.title)


def _along(ruler: Ruler, span: tuple[float, float], ticks: list[float]) -> dict[str, Any]:
    return {
        "title": ruler.title,
        "scale": alt.Scale(type="log" if ruler.log else "linear", domain=list(span), nice=False, zero=False),
        "axis": alt.Axis(values=ticks, format="~%" if ruler.percent else ",.7~g", labelOverlap=True),
    }


def lines(
    frame: pd.DataFrame,
    x: tuple[str, str],
    y: tuple[str, str],
    series: str,
    *,
    log: str = "",
    legend: str | None = None,
    ticks: Sequence[float] | None = None,
    points: bool = True,
    marker: float | None = None,
    height: int = 190,
    title: str = "",
) -> Chart:
    """`x` and `y` are (column, title); `log` holds the letters of the log axes.

    If the frame has them, `low` and `high` are drawn as a band, and `theory` as a dashed line.
    """
    extras = [column for column in ("low", "high", "theory") if column in frame and frame[column].notna().any()]
    frame = frame[[x[0], y[0], series, *extras]].copy()
    if "y" in log:
        frame[[y[0], *extras]] = frame[[y[0], *extras]].where(lambda values: values > 0)
    layout = _Lines(
        *(x, y, series, tuple(dict.fromkeys(frame[series])), tuple(extras), log, legend),
        x_ticks=None if ticks is None else tuple(ticks),
        y_ticks=tuple(_decades(frame[[y[0], *extras]])) if "y" in log else None,
        points=points,
        has_marker=marker is not None,
        height=height,
        title=title,
    )
    return filled(_Lines.draw, layout, rows=frame, **({} if marker is None else {"marker": [{x[0]: marker}]}))


@dataclass(frozen=True)
class _Lines:
    """Everything about a line chart except its numbers."""

    x: tuple[str, str]
    y: tuple[str, str]
    series: str
    names: tuple[str, ...]
    extras: tuple[str, ...]
    log: str
    legend: str | None
    x_ticks: tuple[float, ...] | None
    y_ticks: tuple[float, ...] | None
    points: bool
    has_marker: bool
    height: int
    title: str

    def draw(self) -> Chart:
        (x, x_title), (y, y_title) = self.x, self.y
        x_axis = alt.Axis(tickMinStep=1)
        if self.x_ticks is not None:
            x_axis = alt.Axis(values=list(self.x_ticks), format=",", labelOverlap=True)
        x_scale = alt.Scale(type="log" if "x" in self.log else "linear", nice=False)
        up: dict[str, Any] = {"title": y_title, "axis": alt.Axis(tickCount=5)}
        if self.y_ticks is not None:
            up |= {"scale": alt.Scale(type="log"), "axis": alt.Axis(values=list(self.y_ticks), format=",~g")}
        base = named("rows").encode(
            x=alt.X(f"{x}:Q", title=x_title, axis=x_axis, scale=x_scale),
            color=series_colour(self.series, self.names, self.legend, columns=_legend_columns(self.names)),
        )
        tooltip = [
            f"{self.series}:N",
            alt.Tooltip(f"{x}:Q", title=x_title),
            alt.Tooltip(f"{y}:Q", title=y_title, format=".4~g"),
        ]
        layers = [base.mark_line(point=self.points, strokeWidth=2).encode(y=alt.Y(f"{y}:Q", **up), tooltip=tooltip)]
        if "low" in self.extras:
            layers.insert(0, base.mark_area(opacity=0.18).encode(y=alt.Y("low:Q", **up), y2="high:Q"))
        if "theory" in self.extras:
            dashed = base.mark_line(strokeDash=[4, 4], strokeWidth=1.5)
            layers.append(dashed.encode(y=alt.Y("theory:Q", **up), detail=f"{self.series}:N", color=alt.value(GREY)))
        if self.has_marker:
            layers.append(named("marker").mark_rule(color=GREY, strokeWidth=2).encode(x=f"{x}:Q"))
        return alt.layer(*layers, height=self.height, title=self.title or alt.Undefined)


def bars(
    labels: Sequence[str], values: Sequence[float], title: str, digits: str = ".3f", top: float | None = None
) -> Chart:
    """Horizontal bars in the given order. They are placed by position, so equal labels stay apart."""
    rows = [
        {"position": i, "label": label, "value": value}
        for i, (label, value) in enumerate(zip(labels, values, strict=True))
    ]
    axis = alt.Axis(
        labelExpr="labels[datum.value]",
        title=None,
        ticks=False,
        domain=False,
        labelLimit=130,
        labelOverlap=False,
    )
    scale = alt.Scale(domainMin=0, domainMax=1.2 * (top or max(values) or 1), nice=False)
    base = chart(rows).encode(
        y=alt.Y("position:O", axis=axis),
        x=alt.X("value:Q", title=title, scale=scale, axis=alt.Axis(tickCount=4)),
    )
    numbers = base.mark_text(align="left", dx=4, color="currentColor").encode(text=alt.Text("value:Q", format=digits))
    layered = alt.layer(base.mark_bar(color=ACCENT, cornerRadiusEnd=3), numbers)
    return layered.add_params(alt.param(name="labels", value=list(labels))).properties(height=24 * len(rows))


def _decades(values: pd.DataFrame) -> list[float]:
    """A few round ticks for a log axis. Left to itself, it draws nine grid lines for every power of ten."""
    low, high = np.nan_to_num(np.log10([values.min().min(), values.max().max()]))
    powers = range(int(np.floor(low)), int(np.ceil(high)) + 1, 1 + int(high - low) // 6)
    return [float(f"{digit}e{power}") for power in powers for digit in ((1, 2, 5) if high - low < 2 else (1,))]


def _legend_columns(names: Sequence[str]) -> int:
    """A legend does not wrap by itself, and a phone has room for about 40 characters."""
    widths = [columns_taken(name) + 3 for name in names]
    return 0 if sum(widths) <= 44 else max(1, 44 // max(widths))
