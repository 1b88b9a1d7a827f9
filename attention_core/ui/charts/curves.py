"""Lines, with their spread, and bars."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from attention_core.ui.charts.base import Chart, chart, series_colour
from attention_core.views.palette import ACCENT, GREY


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
) -> Chart:
    """`x` and `y` are (column, title); `log` holds the letters of the log axes.

    If the frame has them, `low` and `high` are drawn as a band, and `theory` as a dashed line.
    """
    extras = [column for column in ("low", "high", "theory") if column in frame and frame[column].notna().any()]
    frame = frame[[x[0], y[0], series, *extras]].copy()
    if "y" in log:
        frame[[y[0], *extras]] = frame[[y[0], *extras]].where(lambda values: values > 0)
    names = list(dict.fromkeys(frame[series]))
    x_axis = (
        alt.Axis(values=list(ticks), format=",", labelOverlap=True) if ticks is not None else alt.Axis(tickMinStep=1)
    )
    y_options: dict[str, Any] = {
        "title": y[1],
        "scale": alt.Scale(type="log") if "y" in log else alt.Scale(),
        "axis": alt.Axis(values=_decades(frame[[y[0], *extras]]), format="~g") if "y" in log else alt.Axis(tickCount=5),
    }
    base = chart(frame).encode(
        x=alt.X(
            f"{x[0]}:Q",
            title=x[1],
            axis=x_axis,
            scale=alt.Scale(type="log" if "x" in log else "linear", nice=False),
        ),
        color=series_colour(series, names, legend, columns=_legend_columns(names)),
    )
    tooltip = [
        f"{series}:N",
        alt.Tooltip(f"{x[0]}:Q", title=x[1]),
        alt.Tooltip(f"{y[0]}:Q", title=y[1], format=".4~g"),
    ]
    layers = [base.mark_line(point=points, strokeWidth=2).encode(y=alt.Y(f"{y[0]}:Q", **y_options), tooltip=tooltip)]
    if "low" in extras:
        layers.insert(0, base.mark_area(opacity=0.18).encode(y=alt.Y("low:Q", **y_options), y2="high:Q"))
    if "theory" in extras:
        dashed = base.mark_line(strokeDash=[4, 4], strokeWidth=1.5)
        layers.append(dashed.encode(y=alt.Y("theory:Q", **y_options), detail=f"{series}:N", color=alt.value(GREY)))
    if marker is not None:
        layers.append(chart([{x[0]: marker}]).mark_rule(color=GREY, strokeWidth=2).encode(x=f"{x[0]}:Q"))
    return alt.layer(*layers).properties(height=height)


def histogram(frame: pd.DataFrame, title: str) -> Chart:
    return (
        chart(frame)
        .mark_rect(opacity=0.65)
        .encode(
            x=alt.X("start:Q", title=title),
            x2="end:Q",
            y=alt.Y("share:Q", title="share of scores", axis=alt.Axis(format="%", tickCount=5)),
            y2=alt.datum(0),
            color=series_colour("divisor", list(dict.fromkeys(frame["divisor"])), "divided by"),
        )
        .properties(height=190)
    )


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
    return 0 if sum(len(name) + 3 for name in names) <= 44 else max(1, 44 // (max(map(len, names)) + 3))
