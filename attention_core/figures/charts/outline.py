"""A lesson's stops along a line, for a slide or a handout."""

import altair as alt

from attention_core.figures.charts.base import Chart, chart
from attention_core.figures.charts.colours import PAPER
from attention_core.figures.outline import OutlineFigure
from attention_core.figures.palette import GREY
from attention_core.phrases import said


def outline_chart(figure: OutlineFigure) -> Chart:
    rows = [
        {"number": number, "title": said(each.title), "about": " · ".join(map(said, (each.page, *each.tags)))}
        for number, each in enumerate(figure.stations, 1)
    ]
    stops = chart(rows).encode(alt.Y("number:O", axis=None), x=alt.value(14))
    layers = [
        stops.mark_line(color=PAPER["accent"]),
        stops.mark_circle(size=560, color=PAPER["accent"], opacity=1),
        stops.mark_text(color="white", fontWeight="bold").encode(text="number:O"),
        stops.mark_text(align="left", dx=22, dy=-7, fontSize=14, limit=420).encode(text="title:N"),
        stops.mark_text(align="left", dx=22, dy=9, color=GREY, limit=420).encode(text="about:N"),
    ]
    drawing = alt.layer(*layers, view=alt.ViewBackground(stroke=None))
    return drawing.properties(title=said(figure.title), width=460, height=42 * len(rows))
