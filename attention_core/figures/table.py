"""A small matrix with its numbers written in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from attention_core.arrays import Floats
from attention_core.figures.charts.base import Chart
from attention_core.figures.charts.matrix import matrix
from attention_core.figures.figure import Event, Export, Figure, exports_of
from attention_core.figures.scale import Scale
from attention_core.lazy import cached_property
from attention_core.phrases import say, say_as
from attention_core.text.numbers import number

Cell = tuple[int, int]


@dataclass(frozen=True)
class Table(Figure[str, int, int]):
    """A small matrix with its numbers written in. Cells that are NaN or -inf are shown as masked."""

    view = "matrices"

    id: str
    title: str
    values: Floats
    rows: Sequence[str]
    columns: Sequence[str] | None = None  # None: numbered dimensions
    note: str = ""
    scale: Scale | None = None  # None: signed, and pale enough that the numbers come first
    role: str = ""  # "query", "key" or "value" colours the title
    row_role: str = "query"
    column_role: str = "key"
    digits: int | None = None
    selected: Cell | None = None
    marked: Sequence[Cell] = ()
    active: bool = False
    compact: bool = False  # colour only; the numbers are in the tooltips
    masked_text: str = "−∞"
    chart_titles: tuple[str, str, str] | None = None  # of the rows, the columns and the colours, on paper

    @property
    def column_labels(self) -> Sequence[str]:
        return [str(j + 1) for j in range(self.values.shape[1])] if self.columns is None else self.columns

    @property
    def colour_scale(self) -> Scale:
        return self.scale or Scale.fitting("signed", self.values * (1 if self.compact else 1.8))

    def text(self, value: float) -> str:
        """`digits` gives way if it would turn every value into zero."""
        return number(value, None if self._is_tiny else self.digits)

    @cached_property
    def _is_tiny(self) -> bool:
        largest = np.abs(self.values[np.isfinite(self.values)]).max(initial=0)
        return self.digits is not None and bool(1e-12 < largest < 10**-self.digits)

    def described(self) -> dict[str, Any]:
        values = [[value if np.isfinite(value) else None for value in row] for row in self.values.tolist()]

        def text(value: float | None) -> str:
            return "" if self.compact else self.masked_text if value is None else self.text(value)

        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "values": values,
            "cells": [[text(value) for value in row] for row in values],
            "rows": list(self.rows),
            "columns": list(self.column_labels),
            "column_role": "muted" if self.columns is None else self.column_role,
            "scale": asdict(self.colour_scale),
        }

    def data(self) -> dict[str, Any]:
        return Tables(self).data()

    def chart(self) -> Chart:
        titles = (say("query"), say("key")) if (self.row_role, self.column_role) == ("query", "key") else ("", "")
        titles = ("", say("dimension")) if self.columns is None else titles
        rows, columns, colours = self.chart_titles or (*titles, say_as("any number in a table", "value"))
        labels = self.rows, self.column_labels
        drawing = matrix(self.values, labels, (rows, columns), self.colour_scale, colours, self.text)
        return drawing.properties(title=self.title)

    def exports(self) -> list[Export]:
        return [Export(self.id, self.title, self.chart, self.values, (self.rows, self.column_labels))]

    @staticmethod
    def choice_in(event: Event) -> tuple[str, int, int]:
        """The table's id, a row and a column."""
        return event["table"], event["row"], event["column"]


class Tables(Figure):
    """Several side by side."""

    view = Table.view

    def __init__(self, *tables: Table) -> None:
        self.id, self.tables = tables[0].id, tables

    def data(self) -> dict[str, Any]:
        return {"tables": [table.described() for table in self.tables], "masked": say("masked")}

    def exports(self) -> list[Export]:
        return exports_of(*self.tables)
