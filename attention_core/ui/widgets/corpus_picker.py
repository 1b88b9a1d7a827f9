"""Choosing the sentences to measure over, with a preview of how they were read."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from attention_core.errors import InputError
from attention_core.io import corpus as corpora
from attention_core.io.conllu import Skipped
from attention_core.io.corpus import Corpus
from attention_core.phrases import phrase, said, say, say_count
from attention_core.settings import MB, settings
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.widgets import controls, show, snippets, table_choices

_PREVIEW_ROWS = 5


@dataclass(frozen=True)
class Picked:
    corpus: Corpus
    key: Hashable
    source: str  # the same as Python


def pick_corpus(choice: str, types: Sequence[str]) -> Picked:
    if choice == "paste":
        text = controls.text("lines", say("One sentence on each line"), lines=5)
        if not text.strip():
            prose.halt(say("Paste or type some sentences above."))
        if len(text) > settings().upload_mb * MB:
            raise InputError(
                phrase("That is over the limit of {limit} MB. Paste fewer sentences.", limit=settings().upload_mb)
            )
        corpus = corpora.as_corpus(text.splitlines())
        return Picked(corpus, serving.fingerprint(text.encode()), repr([each.text for each in corpus.sentences]))
    if choice == "upload":
        return _upload(types)
    corpus = serving.remembered(("sample corpus", choice), lambda: corpora.sample_corpus(choice))
    return Picked(corpus, choice, f"analysis.sample_corpus({choice!r})")


def _upload(types: Sequence[str]) -> Picked:
    file = controls.upload("sentences", say("A file of sentences"), types, resets=table_choices.names())
    if file is None:
        prose.halt(say("Choose a file: {types}.", types=", ".join(f".{suffix}" for suffix in types)))
    row = controls.row()
    with row:
        choices, layout = table_choices.pick(file, corpora.layout_of)
    digest = serving.fingerprint(file.data)

    def read(column: int | None) -> Picked:
        key, given = ("corpus", file.name, digest, choices, column), choices.given()
        corpus = serving.in_turn(key, lambda: corpora.read_corpus(file.name, file.data, column, **given))
        named = given if column is None else {"column": column, **given}
        return Picked(corpus, key, snippets.reading("read_corpus", file.name, named))

    picked = read(None)
    if len(layout.columns) > 1:
        with row:
            guess = picked.corpus.column
            column = table_choices.pick_column("column", say("Column"), layout.columns, guess, is_needed=True)
        if column != guess:
            picked = read(column)
        table_choices.tell_columns(layout.columns, {say("Text"): column})
    elif picked.corpus.columns:
        state.option("column", ["0"], "0")  # links may name the only column
    _preview(picked.corpus)
    return picked


def _preview(corpus: Corpus) -> None:
    prose.small(
        say_count(
            "{count:,} sentence, read as {encoding}:",
            "{count:,} sentences, read as {encoding}. The first of them:",
            len(corpus.sentences),
            encoding=corpus.encoding or "XLSX",
        )
    )
    first = [(each.line, each.text) for each in corpus.sentences[:_PREVIEW_ROWS]]
    st.dataframe(
        pd.DataFrame(first, columns=["line", "sentence"]),
        column_config={"line": say("Line"), "sentence": say("Sentence")},
        hide_index=True,
        row_height=26,
        alt=say("The first sentences"),
    )


def list_skipped(skipped: Sequence[Skipped]) -> None:
    if skipped:
        with st.expander(say("{count:,} skipped: see which, and why", count=len(skipped)), icon=":material/warning:"):
            rows = pd.DataFrame(
                sorted((each.line, said(each.reason), each.text) for each in skipped),
                columns=["line", "reason", "text"],
            )
            show.csv_table(
                "skipped", say("Skipped"), rows, {"line": say("Line"), "reason": say("Why"), "text": say("Text")}
            )
