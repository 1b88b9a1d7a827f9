"""The word effects as still charts."""

import altair as alt
from PIL import Image

from attention_core.figures.charts.base import Chart, chart, columns_taken
from attention_core.figures.charts.colours import embedded, ink, rgb
from attention_core.figures.word_effects import PatchesFigure, WordsFigure
from attention_core.phrases import say

_WIDTH, _MARGIN, _LINE = 800, 150, 46
_SIDE = 280


def words_chart(figure: WordsFigure) -> Chart:
    boxes, titles, y = [], [], 0
    for row in figure.rows:
        titles.append({"y": y, "title": row.title})
        x, scale = float(_MARGIN), row.scale
        for index, (label, tint, text) in enumerate(zip(figure.words.labels, row.tints, row.texts, strict=True)):
            size = max(42, 12 + 7.6 * columns_taken(label))
            if x > _MARGIN and (x + size > _WIDTH or index == figure.words.boundary):
                x, y = _MARGIN, y + _LINE
            box = {"x": x, "x2": x + size - 3, "middle": x + size / 2 - 1, "y": y, "y2": y + 26}
            paint = {"fill": "#{:02x}{:02x}{:02x}".format(*rgb(tint, scale)), "ink": ink(tint, scale)}
            boxes.append(box | paint | {"label": label, "text": text})
            x += size
        y += _LINE + 8
    left, middle = (alt.X(f"{field}:Q", scale=None, axis=None) for field in ("x", "middle"))
    top, words = alt.Y("y:Q", scale=None, axis=None), chart(boxes)
    layers = [
        words.mark_rect(cornerRadius=4).encode(
            x=left, x2="x2:Q", y=top, y2="y2:Q", fill=alt.Fill("fill:N", scale=None)
        ),
        words.mark_text(dy=13, fontSize=13).encode(x=middle, y=top, text="label:N", fill=alt.Fill("ink:N", scale=None)),
        words.mark_text(dy=35, fontSize=10).encode(x=middle, y=top, text="text:N"),
        chart(titles).mark_text(dy=13, align="left", fontWeight=600).encode(x=alt.value(0), y=top, text="title:N"),
    ]
    key = say("Blue: for. Red: against. Purple: looked at, with no direction. Each row has its own scale.")
    return alt.layer(*layers).properties(width=_WIDTH, height=y, title=alt.Title(figure.title, subtitle=key))


def patches_chart(figure: PatchesFigure) -> Chart:
    panels = [
        embedded(Image.fromarray(figure.lit(row)), _SIDE, _SIDE).properties(width=_SIDE, height=_SIDE, title=row.title)
        for row in figure.rows
    ]
    return alt.hconcat(*panels).properties(title=figure.title)
