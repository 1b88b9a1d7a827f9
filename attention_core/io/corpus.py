"""Many sentences: from lines of text, a column of a table, or a treebank."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from attention_core.errors import InputError
from attention_core.io import conllu, headings, table_files, text_files
from attention_core.io.conllu import Sentence, Skipped
from attention_core.io.rows import Row, in_turns
from attention_core.io.table_files import Choices, Column, Layout, Rows
from attention_core.io.table_guesses import NOT_TEXT_HEADING, SAMPLE_ROWS, TEXT_HEADING
from attention_core.phrases import listed, phrase
from attention_core.settings import SAMPLES

SUFFIXES = (*table_files.SUFFIXES, "conllu")
_BUILT_IN = {
    "english": "english.txt",
    "varied": "varied.txt",
    "japanese": "japanese.txt",
    "treebank": "model_labelled.conllu",
}


@dataclass(frozen=True)
class Corpus:
    sentences: tuple[Sentence, ...]
    skipped: tuple[Skipped, ...] = ()
    encoding: str = ""  # as people know it, such as "Shift_JIS"; `read_corpus` takes it back
    columns: tuple[str, ...] = ()  # of a table
    column: int = 0
    has_header: bool = False
    first_row: int = 1  # the line of the header, or else of the first row

    @property
    def unused(self) -> list[str]:
        """The headings of the columns that were not read."""
        return headings.unused(self.columns, [self.column])


def sample_corpus(name: str = "english") -> Corpus:
    """A built-in corpus: "english" (40 sentences), "varied" (309), "japanese" or "treebank"."""
    if name not in _BUILT_IN:
        raise InputError(
            phrase("There is no sample called {name!r}. Choose from {names}.", name=name, names=listed(_BUILT_IN))
        )
    return read_corpus(SAMPLES / _BUILT_IN[name], encoding="UTF-8")


def as_corpus(source: Corpus | str | Path | Iterable[str] | None) -> Corpus:
    """None is the built-in English corpus, a string or path names a file, and anything else holds sentences."""
    if source is None or isinstance(source, Corpus):
        return source or sample_corpus()
    if isinstance(source, str | Path):
        return read_corpus(source)
    texts = list(source)
    if not all(isinstance(text, str) for text in texts):
        raise InputError(phrase("A corpus is a file's path or a list of strings, one for each sentence."))
    return _collect(Sentence(text, line) for line, text in enumerate(texts, 1) if text.strip())


def read_corpus(
    name: str | Path,
    data: bytes | None = None,
    column: int | str | None = None,
    has_header: bool | None = None,
    *,
    encoding: str | None = None,
    first_row: int | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
) -> Corpus:
    """Read a file, or `data` as if it had that name. Whatever is not given is guessed."""
    layout, content = open_file(name, data, Choices(encoding, sheet, delimiter, first_row, has_header))
    return corpus_in(name, layout, content, column)


def corpus_in(name: str | Path, layout: Layout, content: str | Iterable[Row | Skipped], column: Column) -> Corpus:
    """One column of what `open_file` gave."""
    found = _collect(conllu.read_sentences(content)) if isinstance(content, str) else _column(layout, content, column)
    used = layout.used
    is_table = table_files.suffix_of(name) != "txt" or used.delimiter or used.has_header
    return replace(
        found,
        encoding=used.encoding or "",
        columns=layout.columns if is_table else (),
        has_header=layout.is_named,
        first_row=used.first_row or 1,
    )


def layout_of(name: str | Path, data: bytes, choices: Choices) -> Layout:
    """How `read_corpus` would read a file. A treebank has only an encoding."""
    return open_file(name, data, choices)[0]


def open_file(name: str | Path, data: bytes | None, choices: Choices) -> tuple[Layout, str | Rows]:
    """A treebank's text, or a table's rows."""
    suffix = table_files.suffix_of(name)
    if suffix not in SUFFIXES:
        raise InputError(
            phrase(
                "“{name}” is not a .txt, .csv, .tsv, .json, .jsonl, .xlsx or .conllu file. Save it as one.",
                name=Path(name).name[:60],
            )
        )
    data = text_files.read_bytes(name) if data is None else data
    if suffix in ("conllu", "txt"):
        text, encoding = text_files.decode(data, choices.encoding)
        if suffix == "conllu" or re.search(r"^1(\t[^\t\n]+){5}\t(\d+|_)(\t[^\t\n]+){3}$", text[:5000], re.MULTILINE):
            text_files.check_memory(text, is_table=False)
            return Layout(Choices(encoding)), text
        choices = replace(choices, encoding=encoding)
    return table_files.read_table(name, data, choices)


def _column(layout: Layout, content: Iterable[Row | Skipped], column: Column) -> Corpus:
    rows = iter(content)
    top = list(islice(rows, SAMPLE_ROWS))
    chosen = _choose_column(layout, [row for row in top if isinstance(row, Row)], column)

    def read(row: Row) -> Sentence | Skipped:
        if text := "".join(row.cells[chosen : chosen + 1]).lstrip("\ufeff").strip():  # joined files keep their marks
            return Sentence(text, row.line)
        heading = layout.columns[chosen] if layout.columns else "text"
        return Skipped(row.line, phrase("its cell under “{column}” is empty", column=heading), ", ".join(row.cells))

    return replace(_collect(read(row) if isinstance(row, Row) else row for row in chain(top, rows)), column=chosen)


def _choose_column(layout: Layout, rows: Sequence[Row], column: int | str | None) -> int:
    names = layout.columns
    if column is not None and names:
        return layout.place_of(column)

    def likelihood(index: int) -> tuple[bool, bool, int]:
        letters = sum(sum(map(str.isalpha, row.cells[index])) for row in rows)
        return bool(TEXT_HEADING.fullmatch(names[index])), not NOT_TEXT_HEADING.fullmatch(names[index]), letters

    return max(range(len(names)), key=likelihood, default=0)


def _collect(items: Iterable[Sentence | Skipped]) -> Corpus:
    found = list(in_turns(items))
    sentences = tuple(item for item in found if isinstance(item, Sentence))
    skipped = tuple(item for item in found if isinstance(item, Skipped))
    if sentences:
        return Corpus(sentences, skipped)
    if not skipped:
        raise InputError(phrase("There is no sentence to read. Give one sentence on each line."))
    first = skipped[0]
    raise InputError(
        phrase("There is no sentence to read. Line {line}: {reason}.", line=first.line, reason=first.reason)
    )
