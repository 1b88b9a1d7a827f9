"""Labelled bars as a still chart."""

from collections.abc import Sequence

from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.palette import ACCENT


def bars(
    labels: Sequence[str], values: Sequence[float], axis_title: str, colours: Sequence[str] = (), name: str = "labels"
) -> Chart:
    """Horizontal, in the given order. They are placed by position, so equal labels stay apart.

    Charts that stand side by side each need their own `name`.
    """
    rows = [
        {"position": i, "value": value, "end": max(value, 0), "colour": colours[i] if colours else ACCENT}
        for i, value in enumerate(values)
    ]
    axis = alt.Axis(
        labelExpr=f"{name}[datum.value]", title=None, ticks=False, domain=False, labelLimit=130, labelOverlap=False
    )
    scale = alt.Scale(domain=[1.05 * min(0, *values), 1.2 * max(map(abs, values)) or 1], nice=False)
    base = plot(rows).encode(y=alt.Y("position:O", axis=axis))
    x = alt.X("value:Q", title=axis_title, scale=scale, axis=alt.Axis(tickCount=4))
    layered = alt.layer(
        base.mark_bar(cornerRadiusEnd=3).encode(x, alt.Color("colour:N", scale=None)),
        base.mark_text(align="left", dx=4).encode(x="end:Q", text=alt.Text("value:Q", format=".3f")),
    )
    return layered.add_params(alt.param(name=name, value=list(labels))).properties(height=24 * len(rows))
