"""Putting a film on the page. The frame on screen is what Export offers."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from attention_core.figures.curves import Curves
from attention_core.figures.film import Cells, Dials, Film, Part, Ribbons
from attention_core.figures.head import HeadFigure
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.visit.keeper import mount
from attention_core.ui.widgets import plot

if TYPE_CHECKING:
    from attention_core.figures.charts.base import Chart


def play(film: Film) -> None:
    for part in (*film.shown.main, *film.shown.side):
        _offer(part, film.shown.marker)
    mount("film", film.id, film.data())


def _offer(part: Part, marker: float | None) -> None:
    offered = exports()
    match part:
        case Cells(table, box):
            if box:
                table = replace(table, marked=[(row, column) for row in box[0] for column in box[1]])
            offered.figures[table.id] = Offer(table.title, partial(_still, "stills", "table_chart", table))
            offered.add_matrix(table.id, table.title, table.values, table.rows, table.column_labels)
        case HeadFigure(map=shown):
            offered.figures[f"{part.id}.head"] = Offer(part.title, partial(_still, "stills", "head_chart", part))
            offered.add_matrix(part.id, part.title, shown.values, shown.rows.labels, shown.columns.labels)
        case Curves():
            plot.offer(replace(part, marker=marker))
        case Ribbons():
            offered.figures[part.id] = Offer(part.title, partial(_still, "film", "ribbons_chart", part))
        case Dials():
            offered.figures[part.id] = Offer(part.title, partial(_still, "film", "dials_chart", part))


def _still(module: str, chart_name: str, figure: object) -> "Chart":
    charts = import_module(f"attention_core.figures.charts.{module}")  # late: Altair is slow to import
    return getattr(charts, chart_name)(figure)
