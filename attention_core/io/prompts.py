"""A set of prompts: a table with a text in each row, and any of its answer, a rival, a contrast and a label."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from attention_core.errors import InputError
from attention_core.io import text_files
from attention_core.io.conllu import Skipped
from attention_core.phrases import say

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("text", "target", "versus", "patch_from", "label")
SUFFIXES = ("csv", "tsv", "txt")
_OTHER_NAMES = {"prompt": "text", "sentence": "text", "answer": "target"}

Prompts: TypeAlias = "pd.DataFrame | Path | Iterable[str | Mapping[str, Any]]"


def read_prompts(name: str | Path, data: bytes | None = None, *, encoding: str | None = None) -> pd.DataFrame:
    """Read a file, or `data` as if it had that name. Its header names `text`, and any of the other columns.

    Cells keep their spaces, since " Mary" and "Mary" are different tokens. The index counts the rows under the
    header from 0. Those that cannot be used are left out, and listed in `.attrs["skipped"]`.
    """
    rows = table_rows(name, text_files.read_bytes(name) if data is None else data, encoding)
    start = next((i for i, cells in enumerate(rows[:10]) if "text" in map(_column_name, cells)), None)
    if start is None:
        raise InputError(
            say(
                "The table has no column called text. Give it a header row that names some of: {columns}.",
                columns=", ".join(COLUMNS),
            )
        )
    return _table(rows[start], rows[start + 1 :])


def table_rows(name: str | Path, data: bytes, encoding: str | None = None) -> list[list[str]]:
    """A file's cells, row by row, as they were typed."""
    if Path(name).suffix.lower().lstrip(".") not in SUFFIXES:
        raise InputError(say("“{name}” is not a .csv or .tsv file. Save it as one.", name=Path(name).name[:60]))
    text = text_files.decode(data, encoding)[0]
    header = next((line for line in text.split("\n", 10)[:10] if "text" in line.lower()), text[:200].partition("\n")[0])
    reader = csv.reader(io.StringIO(text), delimiter=max("\t,;", key=header.count))
    try:
        return list(reader)
    except csv.Error:
        raise InputError(
            say("Line {line} has a quotation mark that is never closed, or a huge cell. Mend it.", line=reader.line_num)
        ) from None


def as_prompts(given: Prompts) -> pd.DataFrame:
    """A table, a file's `Path`, or a list of texts or of rows. Every empty cell becomes None."""
    import pandas as pd

    if isinstance(given, Path):
        return read_prompts(given)
    if not isinstance(given, pd.DataFrame):
        rows = [{"text": row} if isinstance(row, str) else row for row in given] if isinstance(given, Iterable) else []
        if not rows or not all(isinstance(row, Mapping) for row in rows):
            raise InputError(say("Give one text, or a set of prompts: a table, or a list of texts or of rows."))
        given = pd.DataFrame(rows, dtype=object)
    if "text" not in map(_column_name, given.columns):
        raise InputError(
            say("The table has no column called text. It has: {columns}.", columns=", ".join(map(str, given.columns)))
        )
    is_numbered = given.index.dtype.kind == "i" and given.index.is_unique
    cells = given.astype(object).where(given.notna(), None).to_numpy().tolist()
    table = _table(list(given.columns), cells, given.index.tolist() if is_numbered else None)
    table.attrs["skipped"] = [*given.attrs.get("skipped", ()), *table.attrs["skipped"]]
    return table


def _table(header: Sequence[Any], rows: Sequence[Sequence[Any]], index: Sequence[int] | None = None) -> pd.DataFrame:
    import pandas as pd

    names = [_column_name(each) for each in header]
    places = {name: names.index(name) for name in COLUMNS if name in names}
    kept, skipped = {}, []
    for number, cells in zip(index or range(len(rows)), rows, strict=True):
        filled = [None if cell == "" else cell for cell in [*cells, *[None] * len(names)]]
        text, whole = filled[places["text"]], ", ".join(str(cell) for cell in filled if cell is not None)
        if not whole.strip(", "):
            continue
        if any(cell is not None for cell in filled[len(names) :]):
            reason = say("It has more cells than the header. Put a text that holds a comma in quotation marks.")
            skipped.append(Skipped(number + 1, reason, whole[:200]))
        elif not (isinstance(text, str) and text.strip()):
            skipped.append(Skipped(number + 1, say("It has no text."), whole[:200]))
        else:
            kept[number] = [filled[place] for place in places.values()]
    if not kept:
        raise no_usable_row(skipped)
    table = pd.DataFrame(list(kept.values()), index=list(kept), columns=list(places), dtype=object)
    table.attrs["skipped"] = skipped
    return table


def no_usable_row(skipped: Sequence[Skipped]) -> InputError:
    if not skipped:
        return InputError(say("There is no prompt. Give one on each row."))
    return InputError(
        say("No prompt can be used. Row {row}, for one: {reason}", row=skipped[0].line, reason=skipped[0].reason)
    )


def _column_name(heading: object) -> str:
    name = str(heading).strip().lower().replace(" ", "_")
    return _OTHER_NAMES.get(name, name)
