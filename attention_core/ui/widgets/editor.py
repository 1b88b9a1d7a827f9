"""Matrices that the visitor types, pastes or drags. They are stored as typed, so a mistake loses nothing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import streamlit as st
from cachetools import LRUCache

from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.figures.fields import digest
from attention_core.io import links
from attention_core.io.editing import History, Sheet, Snapshot, named
from attention_core.io.matrices import CellError, Cells, parse_cells, to_cells
from attention_core.phrases import blanks, say, say_as, sentences
from attention_core.settings import settings
from attention_core.text.labels import visible
from attention_core.ui import prose
from attention_core.ui.visit import address, keeper, state
from attention_core.ui.visit.session import Event

_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")  # the browser reads these by itself
_MOST_HISTORIES = 8

LONGEST_LABEL = 40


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


@dataclass
class _Edits:
    histories: LRUCache[str, History] = field(default_factory=lambda: LRUCache(_MOST_HISTORIES))  # by example
    refused: str = ""  # why the last edit was not made


class Editors:
    """A page's matrices. `tokens` gives the default names along each axis that is made of tokens.

    With `remembers`, the state also holds what the last edit replaced, so a link can show its effect.
    """

    def __init__(
        self, matrices: Sequence[Matrix], tokens: Mapping[str, Sequence[str]], remembers: bool = False
    ) -> None:
        self._remembers = remembers
        self._matrices = {matrix.name: matrix for matrix in matrices}
        self._defaults = {matrix.name: links.join_grid(to_cells(matrix.default)) for matrix in matrices}
        self._defaults |= {axis: links.join_list(names) for axis, names in tokens.items()}
        state.protect(*self._defaults)
        self._sheet = Sheet(
            {name: _read_cells(name, self._defaults[name]) for name in self._matrices},
            {matrix.name: (matrix.rows, matrix.columns) for matrix in matrices},
            {axis: links.split_list(state.text(axis, self._defaults[axis])) for axis in tokens},
        )
        self._values: dict[str, Floats] = {}
        self._problems: dict[str, InputError] = {}
        for name, matrix in self._matrices.items():
            try:
                self._values[name] = parse_cells(self._sheet.cells[name], matrix.title)
            except InputError as problem:
                self._problems[name] = problem
        self._catch_up()

    def draw(self, *names: str) -> None:
        """These matrices, or all of them, side by side. Call it once on a page."""
        side = settings().max_matrix_side
        data: dict[str, object] = {
            "matrices": [self._described(name) for name in names or self._matrices],
            "names": {axis: named(typed, side) for axis, typed in self._sheet.names.items()},
            "before": self._before() if self._remembers else None,
        }
        data |= {"shows": digest(data), "limit": side, "words": _words()}
        data |= {"can_undo": self._history().can_move(-1), "can_redo": self._history().can_move(1)}
        keeper.mount("editor", "matrices", data, self._act)
        refused = state.current().memory(_Edits).refused
        if messages := [str(each) for each in (*self._problems.values(), refused) if each]:
            st.error(prose.literal(sentences(*messages)))

    def paste_box(self) -> None:
        """For phones, and for mending text that could not be read."""
        page = state.current()
        fold = st.expander(
            say("Paste a matrix"), icon=":material/content_paste:", key=f"{page.name}.paste", on_change="rerun"
        )
        if not fold.open:
            return
        with fold:
            titles = {name: matrix.title for name, matrix in self._matrices.items()}
            name = st.selectbox(
                say_as("into which matrix to paste", "Into"), list(titles), format_func=titles.__getitem__
            )
            key = f"{page.name}.pasted"
            st.text_area(say("From a spreadsheet, NumPy or Python"), key=key, persist_state="page")
            act = {"act": "replace", "matrix": name}
            st.button(say("Use this matrix"), on_click=lambda: self._act(act | {"text": st.session_state[key]}))

    def values(self) -> dict[str, Floats]:
        """Every matrix by name. The page ends here if one of them shows an error."""
        if self._problems:
            prose.halt(say("Correct the marked cell to see the result. Your other edits are kept."))
        return self._values

    def tokens(self, axis: str) -> list[str]:
        matrix = next(matrix for matrix in self._matrices.values() if matrix.rows == axis)
        length, typed = len(self._sheet.cells[matrix.name]), self._sheet.names[axis]
        names = named(typed, length)
        spare = iter(named([*typed, *names], 2 * length + len(typed))[length + len(typed) :])
        return [within_limit(visible(name.strip())) or next(spare) for name in names]

    def _before(self) -> dict[str, Cells]:
        name, _, grid = state.text("before").partition(":")
        try:
            earlier = parse_cells(links.split_grid(grid), name)
        except InputError:
            return {}
        fits = name in self._values and earlier.shape == self._values[name].shape
        return {name: to_cells(earlier)} if fits else {}

    def _described(self, name: str) -> dict[str, object]:
        matrix, cells, problem = self._matrices[name], self._sheet.cells[name], self._problems.get(name)
        typed = (text for row in cells for text in row)
        read = zip(typed, self._values[name].ravel().tolist(), strict=True) if name in self._values else ()
        return {key: value for key, value in vars(matrix).items() if key != "default"} | {
            "cells": cells,
            "readings": [[text, value] for text, value in read if not _PLAIN_NUMBER.fullmatch(text)],
            "invalid": problem.cell if isinstance(problem, CellError) else None,
        }

    def _act(self, event: Event) -> None:
        page, history = state.current(), self._history()
        page.memory(_Edits).refused = ""
        self._catch_up()
        if event["act"] in ("undo", "redo"):
            state.update(history.move(-1 if event["act"] == "undo" else 1))
            return
        old, new = self._latest(), self._latest()
        try:
            _apply(new, event)
        except InputError as problem:
            page.memory(_Edits).refused = str(problem)
            if event["act"] in ("paste", "replace"):
                st.session_state[f"{page.name}.pasted"], st.session_state[f"{page.name}.paste"] = event["text"], True
            return
        changes: Snapshot = {name: links.join_grid(grid) for name, grid in new.cells.items() if grid != old.cells[name]}
        if self._remembers and changes:
            name = event["matrix"]
            changes["before"] = None if event["act"] == "resize" else f"{name}:{links.join_grid(old.cells[name])}"
        changes |= {axis: links.join_list(names) for axis, names in new.names.items() if names != old.names[axis]}
        state.update(changes | event.get("also", {}))
        history.add(self._snapshot())

    def _latest(self) -> Sheet:
        """The state after any earlier acts, which may be newer than the run that drew the editor."""
        texts = {name: state.latest(name, default) for name, default in self._defaults.items()}
        return Sheet(
            {name: links.split_grid(texts[name]) for name in self._matrices},
            self._sheet.axes,
            {axis: links.split_list(texts[axis]) for axis in self._sheet.names},
        )

    def _snapshot(self) -> Snapshot:
        return {name: state.current().chosen.get(name) for name in (*self._defaults, "before")}

    def _catch_up(self) -> None:
        """Back may return to a step of the history. An act, such as Start again, is a new step whatever it leads to."""
        history = self._history()
        (history.add if address.has_acted() else history.note)(self._snapshot())

    def _history(self) -> History:
        """Each example has a history of its own, since its edits would not fit another."""
        return state.current().memory(_Edits).histories.setdefault(str(self._defaults), History())


def _apply(sheet: Sheet, event: Event) -> None:
    matrix = event["matrix"]
    match event["act"]:
        case "write":
            sheet.write(matrix, event["row"], event["column"], event["texts"])
        case "rename":
            sheet.rename(matrix, event["row"], event["names"])
        case "resize":
            sheet.resize(matrix, event["side"], event["change"])
        case "paste":
            sheet.paste(matrix, event["row"], event["column"], event["text"])
        case "replace":
            sheet.replace(matrix, event["text"])


def within_limit(label: str) -> str:
    """The browser takes no more, but a link can hold any length."""
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"


def _read_cells(name: str, default: str) -> Cells:
    side = settings().max_matrix_side

    def rectangular(text: str) -> str:
        rows = links.split_grid(text)
        if len({len(row) for row in rows}) > 1 or max(len(rows), len(rows[0])) > side:
            raise ValueError(text)
        return text

    expected = say("up to {side} equal rows, like 1,0;0,1", side=side)
    return links.split_grid(state.read(name, default, rectangular, expected))


def _words() -> dict[str, str]:
    return {
        "cell": blanks("{matrix} row {row} column {column}"),
        "name": blanks("{matrix}: name of token {row}"),
        "tokens": say("tokens"),
        "add_tokens": blanks("Add a token ({matrix})"),
        "remove_tokens": blanks("Remove a token ({matrix})"),
        "dimensions": say("dimensions"),
        "add_dimensions": blanks("Add a dimension ({matrix})"),
        "remove_dimensions": blanks("Remove a dimension ({matrix})"),
        "undo": say("Undo"),
        "redo": say("Redo"),
    }
