"""The rows of a file, cell for cell as its format's parser gives them. A row that cannot be parsed is listed."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from attention_core.errors import InputError
from attention_core.io.conllu import Skipped
from attention_core.jobs import give_way
from attention_core.phrases import phrase
from attention_core.settings import MB, settings

T = TypeVar("T")

_ROWS_PER_TURN = 2000
_EXCERPT = 200
_KEPT_SPACE = "\uffff"  # no text holds this, and unlike a space, `csv` does not skip it


class Row(NamedTuple):
    line: int  # where it starts in its file or sheet, counted from 1
    cells: list[str]


class Dialect(NamedTuple):
    delimiter: str  # empty: the whole line is one cell
    has_quoting: bool = True  # as in RFC 4180; otherwise a quotation mark is a character like any other
    is_spaced: bool = False  # the space after a delimiter is not part of the cell, though a second one is


def in_turns(items: Iterable[T]) -> Iterator[T]:
    for count, item in enumerate(items, 1):
        yield item
        if count % _ROWS_PER_TURN == 0:
            give_way()


def delimited_rows(lines: Sequence[str], dialect: Dialect, start: int = 1) -> Iterator[Row | Skipped]:
    """From line `start` on. A row of nothing but blanks is no row."""
    if not dialect.delimiter and not dialect.has_quoting:
        numbered = islice(enumerate(lines, 1), start - 1, None)
        yield from (Row(number, [line.rstrip("\r\n")]) for number, line in numbered if line.strip())
        return
    rest: Iterable[str] = islice(lines, start - 1, None)
    if dialect.is_spaced:
        second_space = re.compile(rf'(?<={re.escape(dialect.delimiter)} ) (?=[^\s"])')
        rest = (second_space.sub(_KEPT_SPACE, line) for line in rest)
    reader = csv.reader(
        rest,
        delimiter=dialect.delimiter or "\0",  # which no text holds
        quoting=csv.QUOTE_MINIMAL if dialect.has_quoting else csv.QUOTE_NONE,
        skipinitialspace=dialect.is_spaced,
        strict=True,
    )
    while (line := start + reader.line_num) <= len(lines):
        try:
            cells = next(reader)
        except csv.Error:
            if start + reader.line_num > line + 1:  # it has swallowed other rows, and nobody knows how many
                raise InputError(
                    phrase("Line {line} has a quotation mark that is never closed, or a huge cell. Mend it.", line=line)
                ) from None
            reason = phrase("it has a quotation mark out of place, or a huge cell")
            yield Skipped(line, reason, lines[line - 1].strip()[:_EXCERPT])
        else:
            if any(map(str.strip, cells)):
                yield Row(line, [cell.replace(_KEPT_SPACE, " ") for cell in cells] if dialect.is_spaced else cells)


def json_lines(text: str) -> list[str] | None:
    """The records of one JSON document as JSON Lines, or None if the text is not one."""
    try:
        return [json.dumps(item, ensure_ascii=False) for item in in_turns(_records(json.loads(text)))]
    except json.JSONDecodeError as problem:
        if problem.msg != "Extra data" and re.match(r"\s*(\[|\{\s*\n)", text):  # a document, and not a first line
            message = phrase(
                "The JSON is broken at line {line}, column {column}. Mend it.",
                line=problem.lineno,
                column=problem.colno,
            )
            raise InputError(message) from None
        return None
    except (ValueError, RecursionError):
        return None


def _records(document: object) -> list[object]:
    """A list; an object of columns, as pandas writes; an object that holds one list of records; or one record."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts = list(document.values())
    lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(lists) == 1 and not isinstance(document.get("text"), str):
        return lists[0]
    if all(isinstance(part, list | dict) for part in parts) and len(set(map(len, parts))) == 1:
        columns = [part.values() if isinstance(part, dict) else part for part in parts]
        return [dict(zip(document, cells, strict=True)) for cells in zip(*columns, strict=True)]
    return [document]


def json_rows(lines: Iterable[str]) -> tuple[list[str], list[Row | Skipped]]:
    """The keys of JSON Lines, in the order met, and each line's values. A bare string is a `text`."""
    places: dict[str, int] = {}
    rows: list[Row | Skipped] = []
    cells_so_far = 0
    for number, line in enumerate(lines, 1):
        if (record := _record(line)) is not None:
            for key in record:
                places.setdefault(key, len(places))
            rows.append(Row(number, [record.get(key, "") for key in places]))
            check_count(cells_so_far := cells_so_far + len(places))
        elif line.strip():
            rows.append(Skipped(number, phrase("it is not one JSON object or string"), line.strip()[:_EXCERPT]))
    return list(places), rows


def _record(line: str) -> dict[str, str] | None:
    try:
        value = json.loads(line)
        json.dumps(value, ensure_ascii=False).encode()  # JSON can spell half a character, which no page can show
    except (ValueError, RecursionError):
        return None
    record = {"text": value} if isinstance(value, str) else value
    if not isinstance(record, dict):
        return None
    return {
        key: cell if isinstance(cell, str) else "" if cell is None else json.dumps(cell, ensure_ascii=False)
        for key, cell in record.items()
    }


def check_count(cells: int) -> None:
    """Empty cells take no room in these files, but they do in a table."""
    limit = settings().upload_mb * MB // 4
    if cells > limit:
        raise InputError(
            phrase(
                "The table has over {limit:,} cells, the empty ones included. Keep the columns you need.", limit=limit
            )
        )
