"""Many sentences: from lines of text, a column of a table, or a treebank."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TypeVar

from attention_core.errors import InputError
from attention_core.io import conllu, text_files
from attention_core.io.conllu import Sentence, Skipped
from attention_core.jobs import give_way, has_memory_for
from attention_core.settings import MB, SAMPLES, settings

SUFFIXES = ("txt", "csv", "tsv", "conllu")
_BUILT_IN = {
    "english": "english.txt",
    "varied": "varied.txt",
    "japanese": "japanese.txt",
    "treebank": "model_labelled.conllu",
}
_TEXT_HEADINGS = re.compile(
    r"(text|sentence|utterance|content|prompt|review|comment)s?\d?|文|本文|例文|テキスト", re.IGNORECASE
)
_SNIFFED_ROWS = 200
_ROWS_PER_TURN = 2000

T = TypeVar("T")
Row = tuple[int, list[str]]  # a line number, and the cells


@dataclass(frozen=True)
class Corpus:
    sentences: tuple[Sentence, ...]
    skipped: tuple[Skipped, ...] = ()
    encoding: str = ""  # as people know it, such as "Shift_JIS"; `read_corpus` takes it back
    columns: tuple[str, ...] = ()  # of a table
    column: int = 0
    has_header: bool = False


def sample_corpus(name: str = "english") -> Corpus:
    """A built-in corpus: "english" (40 sentences), "varied" (309), "japanese" or "treebank"."""
    if name not in _BUILT_IN:
        raise InputError(f"There is no sample called {name!r}. Choose from {', '.join(_BUILT_IN)}.")
    return read_corpus(SAMPLES / _BUILT_IN[name])


def as_corpus(source: Corpus | str | Path | Iterable[str] | None) -> Corpus:
    """None is the built-in English corpus, a string or path names a file, and anything else holds sentences."""
    if source is None or isinstance(source, Corpus):
        return source or sample_corpus()
    if isinstance(source, str | Path):
        return read_corpus(source)
    texts = list(source)
    if not all(isinstance(text, str) for text in texts):
        raise InputError("A corpus is a file's path or a list of strings, one for each sentence.")
    return _collect(Sentence(text, line) for line, text in enumerate(texts, 1) if text.strip())


def read_corpus(
    name: str | Path,
    data: bytes | None = None,
    column: int | str | None = None,
    has_header: bool | None = None,
    *,
    encoding: str | None = None,
) -> Corpus:
    """Read a file, or `data` as if it had that name. The encoding, column and header are guessed unless given."""
    suffix = Path(name).suffix.lower().lstrip(".")
    if suffix not in SUFFIXES:
        raise InputError(f"“{Path(name).name[:60]}” is not a .txt, .csv, .tsv or .conllu file. Save it as one.")
    text, encoding = text_files.decode(text_files.read_bytes(name) if data is None else data, encoding)
    _check_memory(text, is_table=suffix in ("csv", "tsv"))
    if suffix == "conllu" or (suffix == "txt" and re.search(r"^1(\t[^\t\n]+){9}$", text[:5000], re.MULTILINE)):
        return _collect(conllu.read_sentences(text), encoding=encoding)
    if suffix == "txt":
        lines = enumerate(map(str.strip, text.split("\n")), 1)
        return _collect((Sentence(line, number) for number, line in lines if line), encoding=encoding)
    return _read_table(text, suffix, encoding, column, has_header)


def _check_memory(text: str, is_table: bool) -> None:
    """Each line and cell becomes an object, so a file of very short ones grows a hundredfold."""
    lines = text.count("\n") + 1
    needed = 4 * len(text) + 200 * lines + (250 * lines + 60 * max(map(text.count, "\t;|,")) if is_table else 0)
    if not has_memory_for(needed):
        raise InputError(
            f"Reading these {lines:,} lines takes {needed / MB:,.0f} MB of memory, and the server, whose limit is "
            f"{settings().memory_mb:,} MB, has no room for that now. Use fewer lines."
        )


def _in_turns(items: Iterable[T]) -> Iterator[T]:
    for count, item in enumerate(items, 1):
        yield item
        if count % _ROWS_PER_TURN == 0:
            give_way()


def _collect(items: Iterable[Sentence | Skipped], **details: object) -> Corpus:
    found = list(_in_turns(items))
    sentences = tuple(item for item in found if isinstance(item, Sentence))
    skipped = tuple(item for item in found if isinstance(item, Skipped))
    if not sentences:
        why = f"Line {skipped[0].line}: {skipped[0].reason}." if skipped else "Give one sentence on each line."
        raise InputError(f"There is no sentence to read. {why}")
    return Corpus(sentences, skipped, **details)  # type: ignore[arg-type]


def _read_table(text: str, suffix: str, encoding: str, column: int | str | None, has_header: bool | None) -> Corpus:
    declared = re.match(r'"?sep=(.)"?\n', text)
    text = "\n" + text[declared.end() :] if declared else text
    delimiter = declared[1] if declared else _delimiter(text, suffix)
    rows = list(_in_turns(_rows(text, delimiter)))
    if not rows:
        return _collect([])
    start = _first_row_of_table(rows)
    titles, rows = rows[:start], rows[start:]
    width = len(rows[0][1])
    if has_header is None:
        has_header = _is_header(rows)
    if width == 1 or (not has_header and _are_plain_lines(rows, delimiter)):  # the commas belong to the sentences
        width, rows = 1, [(line, [delimiter.join(cells)]) for line, cells in rows]
    headings = rows[0][1] if has_header else [""] * width
    names = tuple(heading.strip() or f"column {i + 1}" for i, heading in enumerate(headings))
    body = rows[has_header:]
    chosen = _choose_column(names, body, column)

    def read(line: int, cells: list[str]) -> Sentence | Skipped:
        if any(cell.strip() for cell in cells[width:]):
            return Skipped(line, f"it has {len(cells)} cells and the table has {width} columns", delimiter.join(cells))
        if chosen >= len(cells) or not cells[chosen].strip():
            return Skipped(line, f"its cell under “{names[chosen]}” is empty", delimiter.join(cells))
        return Sentence(cells[chosen].strip(), line)

    above = [Skipped(line, "it is a title above the table", " ".join(cells).strip()) for line, cells in titles]
    return _collect(
        chain(above, (read(*row) for row in body)),
        encoding=encoding,
        columns=names,
        column=chosen,
        has_header=has_header,
    )


def _rows(text: str, delimiter: str, strict: bool = True) -> Iterator[Row]:
    # Spreadsheets quote tab-separated cells, but most other tools write quotation marks as they are.
    has_bare_quotes = delimiter == "\t" and re.search(r'(^|\t)"(?!(?:[^"]|"")*+"(\t|$))', text, re.MULTILINE)
    lines = io.StringIO(re.sub(f'(?<={re.escape(delimiter)}) +(?=")', "", text))
    reader = csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE if has_bare_quotes else csv.QUOTE_MINIMAL)
    has_unclosed_quote = text.count('"') % 2 == 1
    line = 1
    try:
        for cells in reader:
            if strict and reader.line_num > line and has_unclosed_quote:
                raise csv.Error
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            raise InputError(
                f"Line {line} has a quotation mark that is never closed, or a huge cell. Mend it."
            ) from None


def _delimiter(text: str, suffix: str) -> str:
    """The one that splits most rows into the same number of cells. Commas are also prose, so they come last."""
    sample = "\n".join(text.split("\n", _SNIFFED_ROWS)[:_SNIFFED_ROWS])

    def agreement(delimiter: str) -> float:
        widths = Counter(len(cells) for _, cells in _rows(sample, delimiter, strict=False))
        return max((count for width, count in widths.items() if width > 1), default=0) / max(widths.total(), 1)

    best = max("\t;|,", key=agreement)
    return best if agreement(best) >= 0.5 else "\t" if suffix == "tsv" else ","


def _first_row_of_table(rows: list[Row]) -> int:
    def filled(cells: list[str]) -> int:
        return sum(bool(cell.strip()) for cell in cells)

    top = [cells for _, cells in rows[:10]]
    usual = Counter(filled(cells) for _, cells in rows[:_SNIFFED_ROWS]).most_common(1)[0][0]
    named = [i for i, cells in enumerate(top) if any(_TEXT_HEADINGS.fullmatch(cell.strip()) for cell in cells)]
    return named[0] if named else next((i for i, cells in enumerate(top) if filled(cells) >= usual), 0)


def _is_header(rows: list[Row]) -> bool:
    """Headings are known names, or are short labels above cells that are clearly longer."""
    first = [cell.strip() for cell in rows[0][1]]
    if any(_TEXT_HEADINGS.fullmatch(cell) for cell in first):
        return True
    are_labels = all(len(cell.split()) <= 3 and not re.search(r"^[\d.,-]+$|[.!?。]$", cell) for cell in first)
    below = [max(map(len, cells)) for _, cells in rows[1:_SNIFFED_ROWS]]
    return are_labels and bool(below) and sum(below) / len(below) > 1.5 * max(map(len, first))


def _are_plain_lines(rows: list[Row], delimiter: str) -> bool:
    """Prose has a space after every comma, and no steady number of them."""
    is_spaced = all(cell.startswith(" ") for _, cells in rows for cell in cells[1:])
    return delimiter == "," and is_spaced and len({len(cells) for _, cells in rows}) > 1


def _choose_column(names: tuple[str, ...], body: list[Row], column: int | str | None) -> int:
    if column in names:
        return names.index(column)
    if isinstance(column, int) and 0 <= column < len(names):
        return column
    if column is not None:
        raise InputError(f"The table has no column {column!r}. It has: {', '.join(names)}.")

    def likelihood(index: int) -> tuple[bool, int]:
        letters = sum(sum(map(str.isalpha, cells[index])) for _, cells in body[:_SNIFFED_ROWS] if index < len(cells))
        return bool(_TEXT_HEADINGS.fullmatch(names[index])), letters

    return max(range(len(names)), key=likelihood)
