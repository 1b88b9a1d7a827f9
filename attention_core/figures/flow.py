"""Small tables in stages, with ribbons that show how one becomes the next. It is a part of a film."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.charts.colours import PAPER, ink, rgb
from attention_core.figures.figure import Export, exports_of
from attention_core.figures.table import Table
from attention_core.phrases import say
from attention_core.text.numbers import number

_CELL_PIXELS = 44, 24  # a cell's width and height on paper, where everything is placed in cells
_GAP, _LABEL, _CAPTION = 1.5, 0.9, 2.6


@dataclass(frozen=True, eq=False)
class Box:
    table: Table
    sources: Sequence[str] = ()  # the ids of the tables, in the stage before, that it is made from
    lit_row: int | None = None
    room: tuple[int, int] | None = None  # for a table that changes size: the largest that it has
    row_roles: Sequence[str] = ()  # where its rows differ in colour


@dataclass(frozen=True)
class Stage:
    title: str
    boxes: Sequence[Box]
    is_stored: bool = False  # it stays in memory from token to token, and is tinted


@dataclass(frozen=True)
class Flow:
    id: str
    title: str
    stages: Sequence[Stage]

    @property
    def boxes(self) -> list[Box]:
        return [box for stage in self.stages for box in stage.boxes]

    def exports(self) -> list[Export]:
        tables = [
            replace(box.table, title=_joined(stage.title, box.table.title))
            for stage in self.stages
            for box in stage.boxes
        ]
        return [Export(self.id, self.title, self.chart), *(replace(each, chart=None) for each in exports_of(*tables))]

    def chart(self) -> Chart:
        corners, headings, (width, height) = self._placed()
        cells, words = [], [_word(title, left, 0.5, "left", "bold") for title, left in headings]
        for box in self.boxes:
            cells += _cells(box.table, *corners[box.table.id])
            words += _labels(box, *corners[box.table.id])
        x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, width], nice=False))
        y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[0, height], nice=False, reverse=True))
        colour = alt.Color("colour:N", scale=None)
        layers = [
            plot(self._links(corners)).mark_rule(strokeWidth=8, opacity=0.25, strokeCap="round"),
            plot(cells).mark_rect(stroke="white"),
        ]
        layers = [layer.encode(x, y, colour, x2="x2:Q", y2="y2:Q") for layer in layers]
        for align, weight in dict.fromkeys((word["align"], word["weight"]) for word in words):
            alike = [word for word in words if (word["align"], word["weight"]) == (align, weight)]
            marks = plot(alike).mark_text(align=align, fontWeight=weight, fontSize=12)
            layers.append(marks.encode(x, y, colour, text="text:N"))
        size = {"width": width * _CELL_PIXELS[0], "height": height * _CELL_PIXELS[1]}
        return alt.layer(*layers).properties(title=self.title, **size)

    def _placed(self) -> tuple[dict[str, tuple[float, float]], list[tuple[str, float]], tuple[float, float]]:
        """Each table's top left corner, each stage's title and left edge, and the size of it all."""
        heights = [sum(len(box.table.values) + _CAPTION for box in stage.boxes) for stage in self.stages]
        corners, headings, left = {}, [], 0.0
        for stage, height in zip(self.stages, heights, strict=True):
            headings.append((stage.title, left + _LABEL))
            top, spare = 1.0, (max(heights) - height) / len(stage.boxes)
            for box in stage.boxes:
                corners[box.table.id] = left + _LABEL, top + _CAPTION + spare / 2
                top += len(box.table.values) + _CAPTION + spare
            left += _LABEL + max(3, *(box.table.values.shape[1] for box in stage.boxes)) + _GAP
        return corners, headings, (left - _GAP, 1 + max(heights))

    def _links(self, corners: dict[str, tuple[float, float]]) -> list[dict[str, Any]]:
        tables, links = {box.table.id: box.table for box in self.boxes}, []
        for box in self.boxes:
            for source in map(tables.__getitem__, box.sources):
                (x, y), (x2, y2), (rows, columns) = corners[source.id], corners[box.table.id], source.values.shape
                ends = {
                    "x": x + columns + 0.3,
                    "y": y + rows / 2,
                    "x2": x2 - _LABEL,
                    "y2": y2 + len(box.table.rows) / 2,
                }
                links.append(ends | {"colour": PAPER[source.role or "accent"]})
        return links


def _cells(table: Table, left: float, top: float) -> list[dict[str, Any]]:
    colours = rgb(table.values, table.colour_scale)
    return [
        {"x": left + j, "x2": left + j + 1, "y": top + i, "y2": top + i + 1, "colour": f"#{bytes(colours[i, j]).hex()}"}
        for i, j in np.ndindex(table.values.shape)
    ]


def _labels(box: Box, left: float, top: float) -> list[dict[str, Any]]:
    """Its title, the names of its rows and columns, and its numbers."""
    table = box.table
    above = 0.5 if table.columns is None else 1.4
    title = _joined(table.title, table.note) if table.note else table.title
    roles = box.row_roles or [table.row_role] * len(table.rows)
    words = [_word(title, left, top - above, "left", colour=table.role)]
    words += [_word(name, left - 0.15, top + i + 0.5, "right", colour=roles[i]) for i, name in enumerate(table.rows)]
    words += [
        _word(name, left + j + 0.5, top - 0.5, colour=table.column_role) for j, name in enumerate(table.columns or ())
    ]
    for i, j in np.ndindex(table.values.shape):
        value = float(table.values[i, j])
        words.append(
            _word(number(value, 2 if table.digits is None else table.digits), left + j + 0.5, top + i + 0.5)
            | {"colour": ink(value, table.colour_scale)}
        )
    return words


def _joined(name: str, detail: str) -> str:
    return say("{name}: {detail}", name=name, detail=detail)


def _word(
    text: str, x: float, y: float, align: str = "center", weight: str = "normal", colour: str = ""
) -> dict[str, Any]:
    return {"text": text, "x": x, "y": y, "align": align, "weight": weight, "colour": PAPER.get(colour, "#333")}
