"""A film's ribbons and dials, for export."""

import altair as alt
import numpy as np

from attention_core.figures.charts.base import Chart, chart
from attention_core.figures.film import Dials, Ribbons
from attention_core.figures.palette import ACCENT, GREY, PALETTE

_DIALS_IN_A_ROW, _DIAL_PIXELS = 4, 110
_COLOUR = alt.Color("colour:N", scale=None)


def ribbons_chart(figure: Ribbons) -> Chart:
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-0.5, figure.places - 0.5], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[-0.4, 1.4], nice=False))
    links = [
        {"x": lower.place, "y": 0, "x2": upper.place, "y2": 1, "weight": weight}
        for lower, row in zip(figure.below, figure.weights, strict=True)
        for upper, weight in zip(figure.above, row, strict=True)
    ]
    words = [
        {"x": word.place, "y": height, "text": text, "colour": _colour(role)}
        for row, near, far in ((figure.above, 1.12, 1.3), (figure.below, -0.12, -0.3))
        for word in row
        for text, role, height in ((word.text, word.role, near), (word.note, "", far))
    ]
    width = alt.StrokeWidth("weight:Q", scale=alt.Scale(domain=[0, 1], range=[0, 12]), legend=None)
    return alt.layer(
        chart(links).mark_rule(color=ACCENT, opacity=0.6).encode(x, y, width, x2="x2:Q", y2="y2:Q"),
        chart(words).mark_text(fontSize=14).encode(x, y, _COLOUR, text="text:N"),
    ).properties(title=figure.title, width=60 * figure.places, height=190)


def dials_chart(figure: Dials) -> Chart:
    rows = -(-len(figure.captions) // _DIALS_IN_A_ROW)
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-0.5, _DIALS_IN_A_ROW - 0.5], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[0.4 - rows, 0.4], nice=False))
    faces = [
        {"x": i % _DIALS_IN_A_ROW, "y": -(i // _DIALS_IN_A_ROW), "text": caption}
        for i, caption in enumerate(figure.captions)
    ]
    radius = 0.35
    hands = [
        face | {"x2": face["x"] + across, "y2": face["y"] + up, "colour": _colour(role)}
        for role, tips in figure.hands.items()
        for face, (across, up) in zip(faces, radius * np.asarray(tips), strict=True)
    ]
    return alt.layer(
        chart(faces).mark_point(size=(2 * radius * _DIAL_PIXELS) ** 2, color=GREY, strokeWidth=1).encode(x, y),
        chart(hands).mark_rule(strokeWidth=3).encode(x, y, _COLOUR, x2="x2:Q", y2="y2:Q"),
        chart(faces).mark_text(dy=0.45 * _DIAL_PIXELS).encode(x, y, text="text:N"),
    ).properties(title=figure.title, width=_DIALS_IN_A_ROW * _DIAL_PIXELS, height=rows * _DIAL_PIXELS)


def _colour(role: str) -> str:
    return PALETTE["light"].get(role, "#333")
