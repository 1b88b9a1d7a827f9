"""Choosing the sentences to measure over, with a preview of how they were read."""

from collections.abc import Sequence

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
from attention_core.ui.visit.calls import Call, Written, call
from attention_core.ui.widgets import controls, show, table_choices

_PREVIEW_ROWS = 5


def pick_corpus(choice: str, types: Sequence[str]) -> Call[Corpus]:
    if choice == "upload":
        return _upload(types).named("corpus")
    if choice != "paste":
        return built_in(choice)
    text = controls.text("lines", say("One sentence on each line"), lines=5)
    if not text.strip():
        prose.halt(say("Paste or type some sentences above."))
    if len(text) > settings().upload_mb * MB:
        raise InputError(
            phrase("That is over the limit of {limit} MB. Paste fewer sentences.", limit=settings().upload_mb)
        )
    return call(corpora.as_corpus, text.splitlines()).run_in("here").named("corpus")


def built_in(name: str = "english") -> Call[Corpus]:
    return call(corpora.sample_corpus, name).run_in("here").named("corpus")


def _upload(types: Sequence[str]) -> Call[Corpus]:
    """How it is read lies behind a button, so that the page below does not move far down."""
    file = controls.upload("sentences", say("A file of sentences"), types, resets=table_choices.names())
    if file is None:
        prose.halt(say("Choose a file: {types}.", types=", ".join(f".{suffix}" for suffix in types)))
    summary = st.container()
    with controls.folded(say("Preview, and how the file is read")) as is_open:
        row = controls.row()
        with row:
            choices, layout = table_choices.pick(file, corpora.layout_of)
        reading = call(corpora.read_corpus, file.name, data=Written(file.data), **choices.given())
        corpus = serving.answer(reading)
        if len(layout.columns) > 1:
            with row:
                column = table_choices.pick_column(
                    "column", say("Column"), layout.columns, corpus.column, is_needed=True
                )
            reading = reading if column == corpus.column else reading.but(column=column)
            corpus = serving.answer(reading)
        elif corpus.columns:
            state.option("column", ["0"], "0")  # links may name the only column
        if is_open:
            _preview(corpus)
    with summary:
        prose.small(
            say_count(
                "{count:,} sentence, read as {encoding}: {first}",
                "{count:,} sentences, read as {encoding}. The first: {first}",
                len(corpus.sentences),
                encoding=corpus.encoding or "XLSX",
                first=prose.quoted(corpus.sentences[0].text[:100]),
            )
        )
        table_choices.tell_columns(layout.columns, {say("Text"): corpus.column})
    return reading


def _preview(corpus: Corpus) -> None:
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
