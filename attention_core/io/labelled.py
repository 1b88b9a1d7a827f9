"""A file of labelled texts, whatever its columns are called, as a set of prompts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from attention_core.errors import InputError
from attention_core.io import text_files
from attention_core.io.corpus import read_corpus
from attention_core.phrases import listed, phrase
from attention_core.settings import SAMPLES

if TYPE_CHECKING:
    import pandas as pd

Column = int | str | None  # its number from 0, its heading, or none
_FIRST = re.compile(r"(sentence|text|question)[ _]?[1a]|premise|query|question", re.IGNORECASE)
_SECOND = re.compile(r"(sentence|text|question)[ _]?[2b]|pair|hypothesis|passage|context", re.IGNORECASE)
_LABEL = re.compile(r"(gold[ _])?labels?|class|category|sentiment|target|y|ラベル|分類", re.IGNORECASE)
_COLUMNS_TRIED = 8  # for a label with no telling heading


@dataclass(frozen=True)
class Layout:
    """How a file was read. A plain list of lines has no headings."""

    headings: Sequence[str]
    text: int
    pair: int | None
    label: int | None
    has_header: bool
    encoding: str


def read_labelled(
    name: str | Path,
    data: bytes | None = None,
    *,
    text: Column = None,
    pair: Column | Literal["guess"] = "guess",
    label: Column | Literal["guess"] = "guess",
    has_header: bool | None = None,
    encoding: str | None = None,
    first_row: int | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a file, or `data` as if it had that name, as the columns text, pair and label.

    What is not given is guessed, and `.attrs["layout"]` says what was taken. A row's index is its line, from 0.
    """
    import pandas as pd

    content = text_files.read_bytes(name) if data is None else data
    read = partial(read_corpus, name, content, encoding=encoding, first_row=first_row, delimiter=delimiter, sheet=sheet)
    guess = read(text, has_header)

    @cache
    def cells(column: int) -> dict[int, str]:
        try:
            found = read(column, guess.has_header)
        except InputError:  # the file has been read once, so this column is empty
            return {}
        return {each.line - 1: each.text for each in found.sentences}

    second = _named(guess.columns, _SECOND) if pair == "guess" else _number(guess.columns, pair)
    if text is None and second is not None and (first := _named(guess.columns, _FIRST)) is not None:
        guess = read(first, guess.has_header)
    second = None if pair == "guess" and second == guess.column else second
    others = [column for column in range(len(guess.columns)) if column not in (guess.column, second)]
    labels = _named(guess.columns, _LABEL) if label == "guess" else _number(guess.columns, label)
    if label == "guess" and labels not in others:
        kinds = {column: len(set(cells(column).values())) for column in others[:_COLUMNS_TRIED]}
        labels = min((column for column in kinds if kinds[column]), key=kinds.__getitem__, default=None)

    texts = {each.line - 1: each.text for each in guess.sentences}
    columns = {
        heading: [cells(column).get(line) for line in texts]
        for heading, column in (("pair", second), ("label", labels))
        if column is not None
    }
    table = pd.DataFrame({"text": list(texts.values()), **columns}, index=list(texts), dtype=object)
    layout = Layout(guess.columns, guess.column, second, labels, guess.has_header, guess.encoding)
    table.attrs = {"skipped": list(guess.skipped), "layout": layout}
    return table


def sample_labelled() -> pd.DataFrame:
    """60 short reviews, model-written and model-labelled as positive or negative. Some are meant to be hard."""
    return read_labelled(SAMPLES / "reviews.tsv", encoding="utf-8")


def _named(headings: Sequence[str], pattern: re.Pattern[str]) -> int | None:
    return next((column for column, heading in enumerate(headings) if pattern.fullmatch(heading)), None)


def _number(headings: Sequence[str], column: Column) -> int | None:
    if column is None or column in range(len(headings)):
        return None if column is None else int(column)
    if column not in headings:
        raise InputError(
            phrase("There is no column {column}. The file has: {headings}.", column=column, headings=listed(headings))
        )
    return list(headings).index(str(column))
