"""Lines, with their spread, and bars."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from attention_core.figures.charts.base import Chart, chart
from attention_core.figures.curves import Curves, Ruler
from attention_core.figures.palette import ACCENT, GREY
from attention_core.phrases import said


def curves_chart(figure: Curves) -> Chart:
    """What the browser's view shows, on the same axes and in the same colours."""
    frames = [pd.DataFrame(figure.columns(line)).assign(name=said(line.name)) for line in figure.lines]
    rows, axes = pd.concat(frames, ignore_index=True), figure.axes()
    across, up = along(figure.x, *axes["x"]), along(figure.y, *axes["y"])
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


def along(ruler: Ruler, span: tuple[float, float], ticks: list[float]) -> dict[str, Any]:
    return {
        "title": ruler.title,
        "scale": alt.Scale(type="log" if ruler.log else "linear", domain=list(span), nice=False, zero=False),
        "axis": alt.Axis(values=ticks, format="~%" if ruler.percent else ",.7~g", labelOverlap=True),
    }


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
