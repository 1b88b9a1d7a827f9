"""The one reader of users' tables: corpora, prompts and labelled sets. Every row is either given or listed."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from attention_core.arrays import as_count
from attention_core.errors import InputError
from attention_core.io import table_guesses as guess
from attention_core.io import text_files
from attention_core.io.conllu import Skipped
from attention_core.io.rows import Row, delimited_rows, in_turns, json_lines, json_rows
from attention_core.io.workbooks import Workbook
from attention_core.phrases import listed, phrase

SUFFIXES = ("txt", "csv", "tsv", "json", "jsonl", "xlsx")
GUESS = "guess"
_MOST_COLUMNS = 1000
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?\s*')  # Excel's way to name the delimiter
Rows = Iterator[Row | Skipped]
Column = int | str | None  # its number from 0, its heading, GUESS, or None for no column


@dataclass(frozen=True)
class Choices:
    """How to read a file. Whatever is None is guessed, or does not apply to its format."""

    encoding: str | None = None
    sheet: str | None = None
    delimiter: str | None = None  # empty: each line is one cell
    first_row: int | None = None  # the line, from 1, of the header or else of the first row
    has_header: bool | None = None

    def given(self) -> dict[str, Any]:
        """As the arguments of `read_corpus` and `read_prompts`."""
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True)
class Layout:
    """How a file was read."""

    used: Choices
    columns: tuple[str, ...] = ()  # "column 2" where there is no heading
    sheets: tuple[str, ...] = ()
    is_named: bool = False  # the file names its columns, in a header or as JSON keys
    is_spaced: bool = False  # a space after each delimiter was left out of the cells

    def place_of(self, column: int | str) -> int:
        """A column's number from 0, given that or its heading."""
        if column in self.columns:
            return self.columns.index(column)
        if isinstance(column, int) and 0 <= column < len(self.columns):
            return column
        names = listed(self.columns)
        raise InputError(phrase("The table has no column {column}. It has: {names}.", column=repr(column), names=names))


def suffix_of(name: str | Path) -> str:
    return Path(name).suffix.lower().lstrip(".")


def read_table(name: str | Path, data: bytes | None = None, choices: Choices | None = None) -> tuple[Layout, Rows]:
    """Read a file, or `data` as if it had that name. Rows come as they are asked for, each with a cell a column."""
    suffix, choices = suffix_of(name), choices or Choices()
    if suffix not in SUFFIXES:
        raise InputError(
            phrase(
                "“{name}” is not a .txt, .csv, .tsv, .json, .jsonl or .xlsx file. Save it as one.",
                name=Path(name).name[:60],
            )
        )
    if choices.first_row is not None:
        as_count("first_row", choices.first_row)
    data = text_files.read_bytes(name) if data is None else data
    if suffix == "xlsx":
        return _from_workbook(Workbook(data), choices)
    text, encoding = text_files.decode_exactly(data, choices.encoding)
    text_files.check_memory(text, is_table=suffix != "txt" or "\t" in text)
    lines = io.StringIO(text, newline="").readlines()
    if suffix in ("json", "jsonl"):
        keys, rows = json_rows(in_turns(json_lines(text) or lines))
        start = choices.first_row or 1
        layout = Layout(Choices(encoding, first_row=start), _named(keys), is_named=True)
        return layout, (_above(row) if row.line < start else _fitted(row, len(keys)) for row in rows)
    return _from_lines(lines, suffix, replace(choices, encoding=encoding, sheet=None))


def _from_workbook(book: Workbook, choices: Choices) -> tuple[Layout, Rows]:
    if not book.sheets:
        raise InputError(phrase("The workbook is empty. Choose another file."))
    likeliest = next((name for name in book.sheets if guess.heads_texts(book.tops[name])), book.sheets[0])
    sheets = (likeliest, *(name for name in book.sheets if name != likeliest))
    sheet = likeliest if choices.sheet is None else choices.sheet
    if sheet not in book.sheets:
        raise InputError(
            phrase("The workbook has no sheet {sheet}. It has: {sheets}.", sheet=sheet, sheets=", ".join(book.sheets))
        )
    layout, rows = _arranged(book.rows(sheet), replace(choices, sheet=sheet, encoding=None, delimiter=None))
    others = [name for name in book.sheets if name != sheet and choices.sheet is None]
    unread = [Skipped(1, phrase("it is another sheet, and one is read at a time"), name) for name in others]
    return replace(layout, sheets=sheets), chain(rows, unread)


def _from_lines(lines: list[str], suffix: str, choices: Choices) -> tuple[Layout, Rows]:
    delimiter, start = choices.delimiter, 1
    if delimiter is not None and not (isinstance(delimiter, str) and re.fullmatch(r'[^"\r\n]?', delimiter)):
        raise InputError(phrase("The delimiter must be one character, or empty if each line is one cell."))
    if suffix != "txt" and lines and (declared := _DECLARED.fullmatch(lines[0])):
        delimiter, start = declared[1] if delimiter is None else delimiter, 2
    first = max(start, choices.first_row or 1)
    dialect = guess.dialect_of(lines, first, suffix == "txt", delimiter)
    if suffix == "txt" and not dialect.delimiter:  # plain lines: none is a title or a header unless someone says so
        choices = replace(choices, first_row=first, has_header=bool(choices.has_header))
    above = [Row(number, [line]) for number, line in enumerate(lines[start - 1 : first - 1], start) if line.strip()]
    found = chain(above, delimited_rows(lines, dialect, first))
    layout, rows = _arranged(found, replace(choices, delimiter=dialect.delimiter))
    return replace(layout, is_spaced=dialect.is_spaced), rows


def _arranged(source: Iterable[Row | Skipped], choices: Choices) -> tuple[Layout, Rows]:
    """Find the first row and the header."""
    rows, top = in_turns(source), []
    for row in rows:
        top.append(row)
        if isinstance(row, Row) and row.line >= (choices.first_row or 1):
            break
    top += islice(rows, guess.SAMPLE_ROWS)
    sample = [row for row in top if isinstance(row, Row) and row.line >= (choices.first_row or 1)]
    if not sample:
        return Layout(replace(choices, first_row=choices.first_row or 1)), map(_above, top)
    sample = sample[0 if choices.first_row else guess.first_row(sample) :]
    first, cells = sample[0], [row.cells for row in sample]
    is_sure = choices.has_header is not None or guess.is_surely_header(cells)
    has_header = is_sure or guess.is_perhaps_header(cells) if choices.has_header is None else bool(choices.has_header)
    is_sheet = choices.sheet is not None  # whose cells cannot be split by mistake, so every one is in some column
    width = max(map(len, cells)) if is_sheet else len(first.cells) if has_header else guess.width(cells)
    if width > _MOST_COLUMNS:
        raise InputError(phrase("The table has over {limit:,} columns. Keep those you need.", limit=_MOST_COLUMNS))

    is_fenced = any(row.cells[0].startswith("```") for row in top if isinstance(row, Row) and row.line < first.line)

    def body() -> Rows:
        for row in chain(top, rows):
            if is_fenced and isinstance(row, Row) and row.line > first.line and _joined(row) == "```":
                yield Skipped(row.line, phrase("it closes a Markdown code block"), _joined(row))
            elif row is not first or not has_header:
                yield _above(row) if row.line < first.line else _fitted(row, width)
            elif not is_sure:
                yield Skipped(row.line, phrase("it looks like a header"), _joined(row))

    used = replace(choices, first_row=choices.first_row or first.line, has_header=has_header)
    headings = first.cells if has_header else []
    return Layout(used, _named(headings + [""] * (width - len(headings))), is_named=has_header), body()


def _named(headings: Iterable[str]) -> tuple[str, ...]:
    return tuple(
        heading.strip() or phrase("column {number}", number=number) for number, heading in enumerate(headings, 1)
    )


def _above(row: Row | Skipped) -> Skipped:
    return row if isinstance(row, Skipped) else Skipped(row.line, phrase("it is above the table"), _joined(row))


def _fitted(row: Row | Skipped, width: int) -> Row | Skipped:
    if isinstance(row, Skipped) or len(row.cells) == width:
        return row
    if any(map(str.strip, row.cells[width:])):
        reason = phrase("it has {cells} cells and the table has {columns} columns", cells=len(row.cells), columns=width)
        return Skipped(row.line, reason, _joined(row))
    return Row(row.line, row.cells[:width] + [""] * (width - len(row.cells)))


def _joined(row: Row) -> str:
    return ", ".join(filter(None, map(str.strip, row.cells)))
