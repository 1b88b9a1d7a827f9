"""A set of prompts: a table with a text in each row, and any of its answer, a rival, a contrast and a label."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from attention_core.errors import InputError
from attention_core.io.conllu import Skipped
from attention_core.io.rows import Row
from attention_core.io.table_files import Choices, read_table
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("text", "pair", "target", "versus", "patch_from", "label")
_OTHER_NAMES = {"prompt": "text", "sentence": "text", "answer": "target"}
TYPED_COLUMNS = ("text", "target", "versus", "patch_from")  # of a grid

Prompts: TypeAlias = "pd.DataFrame | Path | Iterable[str | Mapping[str, Any]]"


def read_prompts(
    name: str | Path,
    data: bytes | None = None,
    *,
    column: int | str | None = None,
    has_header: bool | None = None,
    encoding: str | None = None,
    first_row: int | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a file, or `data` as if it had that name. The texts are in `column`, or under the heading `text`.

    Cells keep their spaces, since " Mary" and "Mary" are different tokens. Rows that cannot be used are left out,
    and listed by their line in `.attrs["skipped"]`.
    """
    layout, found = read_table(name, data, Choices(encoding, sheet, delimiter, first_row, has_header))
    header = list(layout.columns)
    if column is not None or (len(header) == 1 and not layout.is_named):
        place = layout.place_of(column or 0)
        header = ["text" if i == place else "" if _column_name(h) == "text" else h for i, h in enumerate(header)]
    rows = list(found)
    cells = {row.line: row.cells for row in rows if isinstance(row, Row)}
    first_line = min(cells, default=1)
    numbered = {line - first_line: each for line, each in cells.items()}
    skipped = [row for row in rows if isinstance(row, Skipped)]
    return _table(header, numbered, first_line, skipped)


def as_prompts(given: Prompts) -> pd.DataFrame:
    """A table, a file's `Path`, or a list of texts or of rows. Every empty cell becomes None."""
    import pandas as pd

    if isinstance(given, Path):
        return read_prompts(given)
    if not isinstance(given, pd.DataFrame):
        rows = [{"text": row} if isinstance(row, str) else row for row in given] if isinstance(given, Iterable) else []
        if not rows or not all(isinstance(row, Mapping) for row in rows):
            raise InputError(phrase("Give one text, or a set of prompts: a table, or a list of texts or of rows."))
        given = pd.DataFrame(rows, dtype=object)
    index = given.index.tolist() if given.index.dtype.kind == "i" and given.index.is_unique else range(len(given))
    cells = dict(zip(index, given.astype(object).where(given.notna(), None).to_numpy().tolist(), strict=True))
    return _table(list(given.columns), cells, given.attrs.get("first_line", 1), given.attrs.get("skipped", ()))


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
    header: Sequence[Any], rows: Mapping[int, Sequence[Any]], first_line: int, already_skipped: Sequence[Skipped]
) -> pd.DataFrame:
    """A row's index plus `first_line` is its number for people: its line in a file, or else its place from 1."""
    import pandas as pd

    names = [_column_name(each) for each in header]
    if rows and "text" not in names:
        raise InputError(
            phrase(
                "The table has no column called text. Choose the column, or add a header with some of: {columns}.",
                columns=", ".join(COLUMNS),
            )
        )
    places = {name: names.index(name) for name in COLUMNS if name in names}
    kept, skipped = {}, list(already_skipped)
    for index, cells in rows.items():
        filled = [None if cell == "" else cell for cell in cells]
        text, whole = filled[places["text"]], ", ".join(str(cell) for cell in filled if cell is not None)
        if isinstance(text, str) and text.strip():
            kept[index] = [filled[place] for place in places.values()]
        elif whole.strip():
            skipped.append(Skipped(index + first_line, phrase("It has no text."), whole[:200]))
    if not kept:
        raise no_usable_row(skipped)
    table = pd.DataFrame(list(kept.values()), index=list(kept), columns=list(places), dtype=object)
    table.attrs = {"skipped": skipped, "first_line": first_line}
    return table


def no_usable_row(skipped: Sequence[Skipped]) -> InputError:
    if not skipped:
        return InputError(phrase("There is no prompt. Give one on each row."))
    return InputError(
        phrase("No prompt can be used. Row {row}, for one: {reason}", row=skipped[0].line, reason=skipped[0].reason)
    )


def _column_name(heading: object) -> str:
    name = str(heading).strip().lower().replace(" ", "_")
    return _OTHER_NAMES.get(name, name)
