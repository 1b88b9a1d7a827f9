"""Matrices that the visitor types or pastes. They are stored as typed, so a mistake loses nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.io import links
from attention_core.io.matrices import CellError, Cells, parse_cells, parse_matrix, to_cells
from attention_core.settings import settings
from attention_core.text.labels import visible
from attention_core.ui import prose
from attention_core.ui.visit import keeper, state
from attention_core.ui.widgets import show


@dataclass(frozen=True)
class Matrix:
    """An editable matrix. Axes with the same name grow and shrink together."""

    name: str  # in the page's state
    title: str
    default: Floats
    rows: str
    columns: str
    note: str = ""
    role: str = ""


class Editors:
    """A page's matrices. `tokens` gives the default names along each axis that is made of tokens.

    With `remembers`, the state also holds what the last edit replaced, so a link can show its effect.
    """

    def __init__(
        self, matrices: Sequence[Matrix], tokens: Mapping[str, Sequence[str]], remembers: bool = False
    ) -> None:
        self._remembers = remembers
        self._matrices = {matrix.name: matrix for matrix in matrices}
        self._cells = {matrix.name: _read_cells(matrix) for matrix in matrices}
        self._names = {
            axis: links.split_list(state.text(axis, links.join_list(names))) for axis, names in tokens.items()
        }
        self._values: dict[str, Floats] = {}

    def draw(self, name: str) -> None:
        matrix, cells, scratch = self._matrices[name], self._cells[name], state.current().scratch
        problem: InputError | None = None
        try:
            self._values[name] = parse_cells(cells, matrix.title)
        except InputError as error:
            problem = error
        data = {
            "title": matrix.title,
            "note": matrix.note,
            "role": matrix.role,
            "cells": cells,
            "rows": self._typed_names(matrix.rows, len(cells)),
            "row_noun": "token" if matrix.rows in self._names else "",
            "column_noun": "" if matrix.columns in self._names else "dimension",
            "limit": settings().max_matrix_side,
            "invalid": problem.cell if isinstance(problem, CellError) else None,
        }
        data |= {"shows": show.digest(data), "stamp": scratch.get(f"stamp.{name}", 0)}
        keeper.mount("editor", name, data, lambda event: self._edit(matrix, event))
        if message := problem or scratch.get(f"refused.{name}"):
            st.error(prose.literal(str(message)))

    def paste_box(self) -> None:
        """For phones, and for mending text that could not be read."""
        page = state.current()
        fold = st.expander(
            "Paste a matrix", icon=":material/content_paste:", key=f"{page.name}.paste", on_change="rerun"
        )
        if not fold.open:
            return
        with fold:
            titles = {name: matrix.title for name, matrix in self._matrices.items()}
            name = st.selectbox("Into", list(titles), format_func=titles.__getitem__)
            key = f"{page.name}.pasted"
            st.text_area("From a spreadsheet, NumPy or Python", key=key, persist_state="page")
            st.button("Use it", on_click=lambda: self._edit(self._matrices[name], {"paste": st.session_state[key]}))

    def values(self) -> dict[str, Floats]:
        """Every matrix by name. The page ends here if one of them shows an error."""
        if len(self._values) < len(self._matrices):
            prose.halt("Mend the marked cell to see the result. Your other edits are kept.")
        return self._values

    def values_before(self) -> dict[str, Floats]:
        """The matrices as they were before the last edit of one of them."""
        name, _, grid = state.text("before").partition(":")
        now = self.values()
        try:
            earlier = parse_cells(links.split_grid(grid), name)
        except InputError:
            return now
        return now | {name: earlier} if name in now and earlier.shape == now[name].shape else now

    def tokens(self, axis: str) -> list[str]:
        matrix = next(matrix for matrix in self._matrices.values() if matrix.rows == axis)
        names = self._typed_names(axis, len(self._cells[matrix.name]))
        return [visible(name.strip()) or f"t{i + 1}" for i, name in enumerate(names)]

    def _typed_names(self, axis: str, count: int) -> list[str]:
        if axis not in self._names:
            return [str(i + 1) for i in range(count)]
        names = self._names[axis]
        return [names[i] if i < len(names) else f"t{i + 1}" for i in range(count)]

    def _edit(self, matrix: Matrix, event: Mapping[str, Any]) -> None:
        page = state.current()
        page.scratch[f"stamp.{matrix.name}"] = event.get("stamp", page.scratch.get(f"stamp.{matrix.name}", 0))
        page.scratch.pop(f"refused.{matrix.name}", None)
        cells, names = event.get("cells", self._cells[matrix.name]), event.get("rows")
        if "paste" in event:
            try:
                pasted = parse_matrix(event["paste"])
                cells, names = to_cells(pasted.values), pasted.row_names or names
            except InputError as problem:
                page.scratch[f"refused.{matrix.name}"] = str(problem)
                st.session_state[f"{page.name}.pasted"] = event["paste"]
                st.session_state[f"{page.name}.paste"] = True
        sizes = {matrix.rows: len(cells) + event.get("addRows", 0)}
        if matrix.columns != matrix.rows:
            sizes[matrix.columns] = len(cells[0]) + event.get("addColumns", 0)
        if self._remembers and matrix.name in self._values and cells != self._cells[matrix.name]:
            state.update(before=f"{matrix.name}:{links.join_grid(self._cells[matrix.name])}")
        self._cells[matrix.name] = cells
        # A paste changes one matrix only: trimming its partners to fit would throw away typed numbers.
        is_resize = "addRows" in event or "addColumns" in event
        if is_resize:
            state.update(before=None)
        for other in self._matrices.values() if is_resize else [matrix]:
            grid = self._cells[other.name]
            if is_resize:
                grid = _resized(grid, sizes.get(other.rows, len(grid)), sizes.get(other.columns, len(grid[0])))
            state.update({other.name: links.join_grid(grid)})
        if names and matrix.rows in self._names and list(names) != self._names[matrix.rows]:
            state.update({matrix.rows: links.join_list(names)})


def _read_cells(matrix: Matrix) -> Cells:
    side = settings().max_matrix_side

    def rectangular(text: str) -> str:
        rows = links.split_grid(text)
        if len({len(row) for row in rows}) > 1 or max(len(rows), len(rows[0])) > side:
            raise ValueError(text)
        return text

    default = links.join_grid(to_cells(matrix.default))
    return links.split_grid(state.read(matrix.name, default, rectangular, f"up to {side} equal rows, like 1,0;0,1"))


def _resized(cells: Cells, rows: int, columns: int) -> Cells:
    return [[*row, *["0"] * columns][:columns] for row in [*cells, *[[]] * rows][:rows]]
