"""A circuit, its scores and a head's strongest pairs, for paper."""

from typing import Any

import altair as alt
import numpy as np

from attention_core.figures.bars import BarsFigure
from attention_core.figures.charts.base import Chart, chart
from attention_core.figures.charts.colours import PAPER
from attention_core.figures.circuit import CircuitFigure
from attention_core.figures.lit_pairs import LitPairsFigure
from attention_core.figures.palette import GREY
from attention_core.phrases import said
from attention_core.text.numbers import number

_WIDTH, _ROW, _NODE = 620, 60, (76, 30)
_PORTS = {"query": -12, "key": 0, "value": 12, "": 0}
_X, _Y = alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None)


def circuit_chart(figure: CircuitFigure) -> Chart:
    places = {node.id: (70 + node.x * (_WIDTH - 70), _ROW * (node.row + 0.5)) for node in figure.nodes}
    (width, height), t = _NODE, np.linspace(0, 1, 17)
    curves: list[dict[str, Any]] = []
    ports = []
    for index, link in enumerate(figure.links):
        (x1, y1), (x2, y2) = places[link.sender], places[link.receiver]
        x2, y1, y2 = x2 + _PORTS[link.site], y1 - height / 2, y2 + height / 2
        look = {"link": index, "sign": figure.signs.get(link.sign, ""), "width": 0.7 + 7 * link.strength}
        points = zip(x1 + (x2 - x1) * t**2 * (3 - 2 * t), y1 + (y2 - y1) * t, strict=True)
        curves += [look | {"x": x, "y": y, "step": step} for step, (x, y) in enumerate(points)]
        ports += [{"x": x2, "y": y2, "site": figure.sites[link.site]}] if link.site else []
    boxes = []
    for node in figure.nodes:
        (x, y), half = places[node.id], width / 2 if node.name or not node.row else width / 3
        box = {
            "x": x - half,
            "x2": x + half,
            "y": y - height / 2,
            "y2": y + height / 2,
            "middle": x,
            "level": y - 5 * bool(node.name),
        }
        boxes.append(box | {"label": node.label, "name": node.name, "opacity": 0.35 if node.is_ghost else 1})
    rows = [{"x": 0, "y": _ROW * (row + 0.5), "label": label} for row, label in enumerate(figure.row_labels)]

    def keyed(field: str, titles: dict[str, str], colours: list[str]) -> alt.Color:
        scale = alt.Scale(domain=list(titles.values()), range=colours)
        return alt.Color(f"{field}:N", scale=scale, legend=alt.Legend(title=None, orient="bottom"))

    centre = {"x": alt.X("middle:Q", scale=None), "y": alt.Y("level:Q", scale=None)}
    faded = alt.Opacity("opacity:Q", scale=None)
    layers = [
        chart(curves)
        .mark_line(opacity=0.7)
        .encode(
            _X,
            _Y,
            keyed("sign", figure.signs, [PAPER["signed"][1], PAPER["signed"][-2]]),
            detail="link:N",
            order="step:Q",
            strokeWidth=alt.StrokeWidth("width:Q", scale=None),
        ),
        chart(boxes)
        .mark_rect(fill="white", stroke=PAPER["accent"], cornerRadius=8)
        .encode(_X, _Y, faded, x2="x2:Q", y2="y2:Q"),
        chart(boxes).mark_text(fontSize=12, fontWeight="bold").encode(faded, text="label:N", **centre),
        chart(boxes).mark_text(fontSize=10, dy=12, limit=width - 4).encode(faded, text="name:N", **centre),
        chart(ports)
        .mark_circle(size=60, opacity=1)
        .encode(_X, _Y, keyed("site", figure.sites, [PAPER[site] for site in figure.sites])),
        chart(rows).mark_text(align="left", color="#555").encode(_X, _Y, text="label:N"),
    ]
    return (
        alt.layer(*layers)
        .resolve_scale(color="independent")
        .properties(title=figure.title, width=_WIDTH, height=_ROW * len(rows))
    )


def bars_chart(figure: BarsFigure) -> Chart:
    bars = [
        {"row": row, "value": bar.value, "colour": GREY if bar.is_muted else PAPER["accent"], "text": number(bar.value)}
        | {"label": f"{said(bar.label)} {said(bar.ending)}".strip()}
        for row, bar in enumerate(figure.bars)
    ]
    marks = [{"row": row, "value": mark} for row, bar in enumerate(figure.bars) for mark in bar.marks]
    x, y = alt.X("value:Q", title=figure.bar_title), alt.Y("row:O", axis=None)
    layers = [
        chart(bars).mark_bar(size=14).encode(x, y, alt.Color("colour:N", scale=None)),
        chart(marks).mark_point(color="black", size=36, strokeWidth=1.2).encode(x, y),
        chart(bars).mark_text(align="right", limit=460).encode(y, x=alt.value(-10), text="label:N"),
        chart(bars).mark_text(align="left").encode(y, x=alt.value(310), text="text:N"),
    ]
    title = alt.Title(figure.title, subtitle=f"○ {said(figure.mark_title)}" if marks else "")
    return alt.layer(*layers).properties(title=title, width=300, height=24 * max(len(bars), 1))


def lit_pairs_chart(figure: LitPairsFigure) -> Chart:
    rows = [
        {"y": 24 * row + 12, "weight": f"{pair.weight:.2f}", "pair": pair.reading}
        | {"sentence": "".join(text for text, _ in pair.pieces)}
        for row, pair in enumerate(figure.pairs)
    ]
    columns = [("weight", 0, "normal", 40), ("pair", 44, "bold", 170), ("sentence", 224, "normal", 560)]
    layers = [
        chart(rows).mark_text(align="left", fontWeight=weight, limit=limit).encode(_Y, x=alt.value(x), text=f"{name}:N")  # type: ignore[arg-type]
        for name, x, weight, limit in columns
    ]
    return alt.layer(*layers).properties(title=figure.title, width=_WIDTH, height=24 * max(len(rows), 1))
