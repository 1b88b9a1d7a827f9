"""What a file does not say about its table: its delimiter, where it starts, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

from attention_core.errors import InputError
from attention_core.io import headings
from attention_core.io.conllu import Skipped
from attention_core.io.rows import Dialect, Row, delimited_rows

DELIMITERS = ("\t", ";", "|", ",")  # commas are also prose, so they lose a tie
SAMPLE_ROWS = 200
_MOST_TITLES = 10
TEXT_HEADING = re.compile(
    r"(text|sentence|utterance|content|prompt|review|comment)s?\d?|文|本文|例文|テキスト", re.IGNORECASE
)
NOT_TEXT_HEADING = re.compile(
    r"id|idx|index|no\.|label|class|category|genre|sentiment|score|番号|ラベル", re.IGNORECASE
)
_HEADING = re.compile(
    rf"{TEXT_HEADING.pattern}|{NOT_TEXT_HEADING.pattern}|source|target|versus|answer|patch[_ ]from|example|question|"
    r"tweet|phrase|frase|satz|text[eo]|文章",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")
Cells = Sequence[str]


def dialect_of(lines: Sequence[str], start: int, is_prose: bool, delimiter: str | None) -> Dialect:
    """`is_prose` is for .txt, which is a table only on good evidence."""
    if delimiter is None:
        delimiter = _delimiter(lines, start, is_prose)
    usual = Dialect(delimiter)
    if delimiter in ("\t", ""):  # spreadsheets quote these cells, but most other tools write them as they are
        is_bare = (is_prose and not delimiter) or _has_bare_quotes(lines, start, delimiter)
        return usual._replace(has_quoting=not is_bare)
    spaced = usual._replace(is_spaced=True)
    rows = _sample(lines, start, usual)
    has_spaced_header = any(_names_columns(cells) and _is_spaced([cells]) for cells in rows[:_MOST_TITLES])
    return spaced if has_spaced_header or _agreement(_sample(lines, start, spaced)) > _agreement(rows) else usual


def _delimiter(lines: Sequence[str], start: int, is_prose: bool) -> str:
    heads_one_column = not is_prose and any(_is_heading(cells[0]) for cells in _sample(lines, start, Dialect(""))[:1])

    def evidence(delimiter: str) -> tuple[bool, float]:
        rows = _sample(lines, start, Dialect(delimiter))
        if delimiter == "\t":
            rows = max(rows, _sample(lines, start, Dialect("\t", has_quoting=False)), key=_agreement)
        top = [cells for cells in rows[:1] if not _is_spaced([cells])] if is_prose else rows[:_MOST_TITLES]
        if any(map(_is_all_headings if heads_one_column else _names_columns, top)):
            return True, _agreement(rows)
        if is_prose:
            has_tabs = delimiter == "\t" and sum(_filled(cells) > 1 for cells in rows) > max(1, 0.6 * len(rows))
            return False, _agreement(rows) if has_tabs else 0
        is_punctuation = delimiter in ",;" and _is_spaced(rows) and not _numeric_columns(rows)
        return False, 0 if is_punctuation else _agreement(rows)

    found = {delimiter: evidence(delimiter) for delimiter in DELIMITERS}
    best = max(found, key=found.__getitem__)
    is_named, agreement = found[best]
    return best if is_named or (agreement > 0.5 and not heads_one_column) else ""


def _has_bare_quotes(lines: Sequence[str], start: int, delimiter: str) -> bool:
    if not any('"' in line for line in lines):
        return False
    count = 0
    try:
        for row in delimited_rows(lines, Dialect(delimiter), start):
            if isinstance(row, Skipped):
                return True
            count += 1
    except InputError:
        return True
    # A quotation that opens in one row and closes in a later one would swallow the rows between.
    widths = [line.count("\t") for line in lines[start - 1 :] if line.strip()]
    is_table_of_lines = bool(delimiter) and len(set(widths)) == 1 and not any('""' in line for line in lines)
    return is_table_of_lines and count < len(widths)


def first_row(rows: Sequence[Row]) -> int:
    """The index of the table's first row. Titles above it stop short of its last column."""
    top = [row.cells for row in rows[:_MOST_TITLES]]
    for index, cells in enumerate(top):
        if _is_all_headings(cells):
            return index
    usual = _commonest(_extent(row.cells) for row in rows)
    return next((i for i, cells in enumerate(top) if _extent(cells) >= usual or _names_columns(cells)), 0)


def heads_texts(rows: Iterable[Row]) -> bool:
    """Whether a sheet has a column that is named for texts, as a cover or a sheet of notes does not."""
    top = [row.cells for row in islice(rows, _MOST_TITLES)]
    return any(
        TEXT_HEADING.fullmatch(cell.strip()) for cells in top[:-1] if all(map(_is_label, cells)) for cell in cells
    )


def is_surely_header(rows: Sequence[Cells]) -> bool:
    """The first row has a well-known heading, or a word or a blank where the rest of its column has numbers."""
    first, below = rows[0], rows[1:]
    over_numbers = [first[i].strip() for i in _numeric_columns(below) if i < len(first)]
    if over_numbers[:1] == [""] and not first[0].strip():  # pandas leaves the corner above its index empty
        return all(_is_label(cell) or cell.isdecimal() for cell in first)
    if any(cell.strip().casefold() in ("id", "text", "sentence") for cell in first):  # the others may be anything
        return not any(_NUMBER.fullmatch(cell.strip()) for cell in first)
    if not all(map(_is_label, first)):
        return False
    if headings.are_known(first) and not any(set(first) & set(cells) - {""} for cells in below):
        return True
    recurs = any(cell == cells[i] for cells in below for i, cell in enumerate(first[: len(cells)]) if cell.strip())
    known = [_is_heading(cell) for cell in first if cell.strip()]
    are_words = all(len(cell.split()) < 2 for cell in first)
    return all(known) or any(over_numbers) or (any(known) and are_words and not recurs)


def is_perhaps_header(rows: Sequence[Cells]) -> bool:
    """The first row has single words that never come again, above cells that are clearly longer."""
    first, below = [cell.strip() for cell in rows[0]], rows[1:]
    is_name = r"[a-z_][a-z_\d]*" if len(first) == 1 else r"[^\W\d][\w-]*"
    if not below or not all(re.fullmatch(is_name, cell) for cell in first):
        return False
    is_new = not any(set(first) & set(cells) for cells in below)
    return is_new and sum(max(map(len, cells)) for cells in below) / len(below) > 1.5 * max(map(len, first))


def width(rows: Sequence[Cells]) -> int:
    return _commonest(map(len, rows))


def _sample(lines: Sequence[str], start: int, dialect: Dialect) -> list[Cells]:
    """The first rows. One that cannot be parsed is one blank cell."""
    rows: list[Cells] = []
    with suppress(InputError):
        for row in islice(delimited_rows(lines, dialect, start), SAMPLE_ROWS):
            rows.append(row.cells if isinstance(row, Row) else [""])
    return rows


def _agreement(rows: Sequence[Cells]) -> float:
    """The share of the rows that split into the same number of cells."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(widths.values(), default=0) / max(len(rows), 1)


def _is_spaced(rows: Sequence[Cells]) -> bool:
    """As in prose, where a comma comes before a space or before the thousands of a number."""
    later = [cell for cells in rows for cell in cells[1:]]
    return sum(bool(re.match(r" |\d{3}[^\d.]", cell)) for cell in later) > 0.8 * len(later)


def _numeric_columns(rows: Sequence[Cells]) -> list[int]:
    columns = enumerate(zip(*rows, strict=False))
    return [i for i, cells in columns if sum(bool(_NUMBER.fullmatch(c.strip())) for c in cells) > 0.8 * len(cells)]


def _names_columns(cells: Cells) -> bool:
    has_heading = any(map(_is_heading, cells)) or headings.are_known(cells)
    return _extent(cells) > 1 and has_heading and all(map(_is_label, cells))


def _is_all_headings(cells: Cells) -> bool:
    return _extent(cells) > 1 and all(_is_heading(cell) or not cell.strip() for cell in cells)


def _is_heading(cell: str) -> bool:
    return bool(_HEADING.fullmatch(cell.strip()))


def _is_label(cell: str) -> bool:
    cell = cell.strip()
    is_sentence = len(cell.split()) > 4 or cell.endswith((".", "!", "。"))
    return _is_heading(cell) or not (is_sentence or _NUMBER.fullmatch(cell))


def _filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _extent(cells: Cells) -> int:
    return max((i + 1 for i, cell in enumerate(cells) if cell.strip()), default=0)


def _commonest(numbers: Iterable[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], -number))
