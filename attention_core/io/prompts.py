"""A set of prompts: a table with a text in each row, and any of its answer, a rival, a contrast and a label."""

from __future__ import annotations

import csv
import io
import warnings
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from attention_core.errors import InputError
from attention_core.io import headings
from attention_core.io.conllu import Skipped
from attention_core.io.rows import Row
from attention_core.io.table_files import GUESS, Choices, Column, Layout, read_table
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = tuple(headings.OF_PROMPTS)
TYPED_COLUMNS = ("text", "target", "versus", "patch_from")  # of a grid
_ANSWERS, _SWITCHES = ("target", "versus"), ("chat", "start_token")
_YES_OR_NO = dict.fromkeys(("yes", "true", "1", "1.0"), True) | dict.fromkeys(("no", "false", "0", "0.0"), False)

Prompts: TypeAlias = "pd.DataFrame | Path | Iterable[Any]"


def read_prompts(
    name: str | Path,
    data: bytes | None = None,
    *,
    column: Column = None,
    pair: Column = GUESS,
    target: Column = GUESS,
    versus: Column = GUESS,
    patch_from: Column = GUESS,
    label: Column = GUESS,
    chat: Column = GUESS,
    start_token: Column = GUESS,
    has_header: bool | None = None,
    encoding: str | None = None,
    first_row: int | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a file, or `data` as if it had that name. `column` holds the texts.

    Give any column by its heading or number, or None to leave it out. The others are found by their headings.
    Cells keep their spaces, since " Mary" and "Mary" are different tokens. Rows that cannot be used are left out,
    and listed by their line in `.attrs["skipped"]`. `.attrs["unused"]` names the columns that were not read.
    """
    layout, found = read_table(name, data, Choices(encoding, sheet, delimiter, first_row, has_header))
    given = (GUESS if column is None else column, pair, target, versus, patch_from, label, chat, start_token)
    places = places_in(layout, dict(zip(COLUMNS, given, strict=True)))
    rows = list(found)
    cells = {row.line: row.cells for row in rows if isinstance(row, Row)}
    first_line = min(cells, default=1)
    numbered = {line - first_line: each for line, each in cells.items()}
    table = _table(layout.columns, places, numbered, first_line, [row for row in rows if isinstance(row, Skipped)])
    return with_notes(table, [*headings.note_on_unused(table.attrs["unused"]), *_note_on_spaces(table, layout)])


def places_in(layout: Layout, given: Mapping[str, Column]) -> dict[str, int]:
    """Where each of `COLUMNS` is in a file, if it is there. Those that are not given are guessed."""
    places = {name: layout.place_of(each) for name, each in given.items() if each is not None and each != GUESS}
    if len(layout.columns) == 1 and not layout.is_named:
        places.setdefault("text", 0)
    for name, patterns in headings.OF_PROMPTS.items():
        place = headings.find(layout.columns, patterns, taken=list(places.values()))
        if place is not None and given.get(name, GUESS) == GUESS:
            places.setdefault(name, place)
    return {name: places[name] for name in COLUMNS if name in places}


def as_prompts(given: Prompts) -> pd.DataFrame:
    """A table, a file's `Path`, or a list of prompts or of rows. Every empty cell becomes None.

    A prompt that is not a text, such as a list of messages or of token ids, is kept as it is.
    """
    import pandas as pd

    if isinstance(given, Path):
        return read_prompts(given)
    if not isinstance(given, pd.DataFrame):
        rows = list(given) if isinstance(given, Iterable) else []
        if not rows or not all(isinstance(row, str) or _is_prompt(row) for row in rows):
            raise InputError(phrase("Give one text, or a set of prompts: a table, or a list of texts or of rows."))
        given = pd.DataFrame([row if isinstance(row, Mapping) else {"text": row} for row in rows], dtype=object)
    index = given.index.tolist() if given.index.dtype.kind == "i" and given.index.is_unique else range(len(given))
    cells = dict(zip(index, given.astype(object).where(given.notna(), None).to_numpy().tolist(), strict=True))
    header, earlier = tuple(map(str, given.columns)), given.attrs
    places = places_in(Layout(Choices(), header, is_named=True), {})
    table = _table(header, places, cells, earlier.get("first_line", 1), earlier.get("skipped", ()))
    table.attrs["notes"] = list(earlier.get("notes", ()))
    return with_notes(table, [*headings.note_on_unused(table.attrs["unused"]), *_note_on_numbers(table)])


def with_notes(table: pd.DataFrame, notes: Iterable[str]) -> pd.DataFrame:
    """What was assumed or left out goes in `.attrs["notes"]`, for a page to show, and is a warning the first time."""
    for note in notes:
        if note not in table.attrs.setdefault("notes", []):
            table.attrs["notes"].append(note)
            warnings.warn(str.__str__(note), stacklevel=3)  # plain text, which other processes can be sent
    return table


def to_text(rows: Iterable[Mapping[Any, Any]]) -> str:
    """Rows as they are typed in a grid, as CSV with no header, for a page's state."""
    text = io.StringIO()
    cells = (
        [
            with_visible_space(str(row.get(name) or "")) if name in ("target", "versus") else row.get(name)
            for name in TYPED_COLUMNS
        ]
        for row in rows
    )
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()


def from_text(text: str) -> list[dict[str, str]]:
    try:
        rows = list(csv.reader(io.StringIO(text, newline="")))
    except csv.Error:
        raise InputError(phrase("A cell of the prompts is far too long. Choose another set.")) from None
    return [dict(zip(TYPED_COLUMNS, [*cells, "", "", "", ""], strict=False)) for cells in rows]


def with_visible_space(answer: str) -> str:
    return f"␣{answer[1:]}" if answer.startswith(" ") else answer


def _table(
    header: Sequence[str],
    places: Mapping[str, int],
    rows: Mapping[int, Sequence[Any]],
    first_line: int,
    already_skipped: Sequence[Skipped],
) -> pd.DataFrame:
    """A row's index plus `first_line` is its number for people: its line in a file, or else its place from 1."""
    import pandas as pd

    if rows and "text" not in places:
        raise InputError(
            phrase(
                "The table has no column called text. Choose the column, or add a header with some of: {columns}.",
                columns=", ".join(COLUMNS),
            )
        )
    kept, skipped = {}, list(already_skipped)
    for index, cells in rows.items():
        try:
            kept[index] = [_cell(name, cells[place]) for name, place in places.items()]
        except InputError as problem:
            if (whole := ", ".join(str(cell) for cell in cells if not _is_empty(cell))).strip():
                skipped.append(Skipped(index + first_line, str(problem), whole[:200]))
    if not kept:
        raise no_usable_row(skipped)
    table = pd.DataFrame(list(kept.values()), index=list(kept), columns=list(places), dtype=object)
    unused = headings.unused(header, list(places.values()))
    table.attrs = {"skipped": skipped, "first_line": first_line, "unused": unused, "notes": []}
    return table


def _cell(column: str, cell: Any) -> Any:
    if column == "text" and not (cell.strip() if isinstance(cell, str) else _is_prompt(cell)):
        raise InputError(phrase("It has no text."))
    if _is_empty(cell):
        return None
    if column in _SWITCHES:
        if (word := str(cell).strip().casefold()) and word not in _YES_OR_NO:
            raise InputError(phrase("Its {column} is “{cell}”. Write yes or no.", column=column, cell=word[:40]))
        return _YES_OR_NO.get(word)
    if column in _ANSWERS and isinstance(cell, float):  # pandas makes floats of whole numbers beside an empty cell
        return int(cell) if cell.is_integer() else str(cell)
    return cell


def _is_empty(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell)


def _is_prompt(cell: object) -> bool:
    """Anything that has parts may be one. The model's reader decides."""
    return cell is not None and not np.isscalar(cell)


def _note_on_numbers(table: pd.DataFrame) -> list[str]:
    numbers = (cell for name in _ANSWERS for cell in table.get(name, ()) if isinstance(cell, Integral))
    if (number := next(numbers, None)) is None:
        return []
    note = phrase(
        "Answers such as {number} are numbers, so they are taken as token ids, or as the numbers of classes. "
        "If you mean the digits, give them as text, as in '{number}' or ' {number}'.",
        number=int(number),
    )
    return [note]


def _note_on_spaces(table: pd.DataFrame, layout: Layout) -> list[str]:
    """Such a file cannot show whether its one space also belongs to the answer."""
    answers = [cell for name in _ANSWERS for cell in table.get(name, ()) if cell]
    if not layout.is_spaced or all(answer.startswith((" ", "␣")) for answer in answers):
        return []
    note = phrase(
        "This file has a space after each separator, which was not read as part of the cell. "
        "Where an answer begins with a space, write it as ␣."
    )
    return [note]


def no_usable_row(skipped: Sequence[Skipped]) -> InputError:
    if not skipped:
        return InputError(phrase("There is no prompt. Give one on each row."))
    return InputError(
        phrase("No prompt can be used. For example, row {row}: {reason}", row=skipped[0].line, reason=skipped[0].reason)
    )
