"""The cells that a number question can ask for: those of the tables that the page offers under Export."""

import math
from dataclasses import dataclass

import numpy as np

from attention_core.io.lessons import Cell
from attention_core.phrases import recalled, said
from attention_core.ui.visit.exports import Exports


@dataclass(frozen=True)
class Numbers:
    title: str
    rows: list[str]
    columns: dict[int | str, str]  # the label of each, by what a `Cell` calls it
    values: np.ndarray

    def at(self, cell: Cell) -> float | None:
        """None if there is no such cell, or it is masked."""
        if cell.row >= len(self.rows) or cell.column not in self.columns:
            return None
        value = float(self.values[cell.row, list(self.columns).index(cell.column)])
        return value if math.isfinite(value) else None


def numbers(offered: Exports, table: str) -> Numbers:
    title = said(offered.tables[table].title)
    if table in offered.labels:
        rows, columns = offered.labels[table]
        return Numbers(title, list(map(said, rows)), dict(enumerate(map(said, columns))), offered.arrays[table].make())
    frame = offered.tables[table].make()
    numeric = frame.select_dtypes("number")
    naming = frame.select_dtypes(exclude=["float32", "float64"]).iloc[:, :3]  # such as a layer and a head, or a word
    headings, worded = offered.wording.get(table, ({}, ()))
    naming = naming.assign(
        **{name: naming[name].map(recalled, na_action="ignore") for name in worded if name in naming}
    )
    mark = "." if list(naming.columns) == ["layer", "head"] else " "
    labels = [mark.join(map(str, row))[:60] or str(i) for i, row in enumerate(naming.to_numpy(object, na_value=""))]
    shown: dict[int | str, str] = {str(name): said(headings.get(name) or str(name)) for name in numeric.columns}
    return Numbers(title, labels, shown, numeric.to_numpy(float, na_value=np.nan))


def mirrored(offered: Exports, cell: Cell) -> float | None:
    """The cell with its row and column swapped, in a matrix."""
    return computed(offered, Cell(cell.table, cell.column, cell.row)) if isinstance(cell.column, int) else None


def computed(offered: Exports, cell: Cell) -> float | None:
    return numbers(offered, cell.table).at(cell) if cell.table in offered.tables else None
