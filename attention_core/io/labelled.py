"""A file of labelled texts, whatever its columns are called, as a set of prompts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from attention_core.errors import InputError
from attention_core.io import headings
from attention_core.io.corpus import corpus_in, open_file
from attention_core.io.prompts import with_notes
from attention_core.io.table_files import GUESS, Choices, Column
from attention_core.settings import SAMPLES

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS_TRIED = 8  # for a label with no telling heading


@dataclass(frozen=True)
class LabelledColumns:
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
    pair: Column = GUESS,
    label: Column = GUESS,
    has_header: bool | None = None,
    encoding: str | None = None,
    first_row: int | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a file, or `data` as if it had that name, as the columns text, pair and label.

    What is not given is guessed. `.attrs["layout"]` says what was taken, and `.attrs["unused"]` what was not.
    A row's index is its line, from 0.
    """
    import pandas as pd

    layout, found = open_file(name, data, Choices(encoding, sheet, delimiter, first_row, has_header))
    content, names = found if isinstance(found, str) else list(found), layout.columns

    def place_of(column: Column) -> int | None:
        return None if column is None or column == GUESS else layout.place_of(column)

    @cache
    def cells(column: int) -> dict[int, str]:
        try:
            return {each.line - 1: each.text for each in corpus_in(name, layout, content, column).sentences}
        except InputError:  # the texts have been read, so this column is empty
            return {}

    first, second, labels = place_of(text), place_of(pair), place_of(label)
    named_first = headings.find(names, headings.FIRST_OF_A_PAIR, taken=[second, labels])
    if pair == GUESS:
        follows_a_first = named_first is not None and first in (None, named_first)
        patterns = (*headings.SECOND_OF_A_PAIR, *(headings.AFTER_A_FIRST if follows_a_first else ()))
        second = headings.find(names, patterns, taken=[first, labels])
    corpus = corpus_in(name, layout, content, named_first if first is None and second is not None else first)
    second = None if pair == GUESS and second == corpus.column else second
    if label == GUESS and (labels := headings.find(names, headings.LABEL, taken=[corpus.column, second])) is None:
        others = [column for column in range(len(names)) if column not in (corpus.column, second)]
        kinds = {column: len(set(cells(column).values())) for column in others[:_COLUMNS_TRIED]}
        labels = min((column for column in kinds if kinds[column]), key=kinds.__getitem__, default=None)

    texts = {each.line - 1: each.text for each in corpus.sentences}
    columns = {
        heading: [cells(column).get(line) for line in texts]
        for heading, column in (("pair", second), ("label", labels))
        if column is not None
    }
    table = pd.DataFrame({"text": list(texts.values()), **columns}, index=list(texts), dtype=object)
    table.attrs = {
        "skipped": list(corpus.skipped),
        "layout": LabelledColumns(corpus.columns, corpus.column, second, labels, corpus.has_header, corpus.encoding),
        "unused": headings.unused(corpus.columns, [corpus.column, second, labels]),
        "notes": [],
    }
    return with_notes(table, headings.note_on_unused(table.attrs["unused"]))


def sample_labelled(*, plain: bool = False) -> pd.DataFrame:
    """60 short reviews, model-written and model-labelled as positive or negative. Some are meant to be hard.

    `plain` gives 80 others, with no irony. Many have a “not” or a “but”, so that their words alone do not tell.
    """
    return read_labelled(SAMPLES / ("plain_reviews.tsv" if plain else "reviews.tsv"), encoding="utf-8")
