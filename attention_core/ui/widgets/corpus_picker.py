"""Choosing the sentences to measure over, with a preview of how they were read."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from attention_core.errors import InputError
from attention_core.io import corpus as corpora
from attention_core.io import text_files
from attention_core.io.conllu import Skipped
from attention_core.io.corpus import Corpus
from attention_core.phrases import say, say_count
from attention_core.settings import MB, settings
from attention_core.ui import prose
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, show

_PREVIEW_ROWS = 5


@dataclass(frozen=True)
class Picked:
    corpus: Corpus
    key: Hashable
    source: str  # the same as Python


def pick_corpus(choice: str, types: Sequence[str]) -> Picked:
    if choice == "paste":
        text = controls.text("lines", "One sentence on each line", lines=5)
        if not text.strip():
            prose.halt("Paste or type some sentences above.")
        if len(text) > settings().upload_mb * MB:
            raise InputError(f"That is over the limit of {settings().upload_mb} MB. Paste fewer sentences.")
        corpus = corpora.as_corpus(text.splitlines())
        return Picked(corpus, serving.fingerprint(text.encode()), repr([each.text for each in corpus.sentences]))
    if choice == "upload":
        return _upload(types)
    return Picked(corpora.sample_corpus(choice), choice, f"analysis.sample_corpus({choice!r})")


def _upload(types: Sequence[str]) -> Picked:
    file = controls.upload("sentences", say("A file of sentences"), types, resets=("column", "header", "encoding"))
    if file is None:
        prose.halt(say("Choose a file: {types}.", types=", ".join(f".{suffix}" for suffix in types)))
    digest = serving.fingerprint(file.data)

    def read(encoding: str | None, column: int | None = None, has_header: bool | None = None) -> Picked:
        key = ("corpus", file.name, digest, encoding, column, has_header)
        corpus = serving.in_turn(
            key, lambda: corpora.read_corpus(file.name, file.data, column, has_header, encoding=encoding)
        )
        given = {"column": column, "has_header": has_header, "encoding": encoding}
        options = "".join(f", {name}={value!r}" for name, value in given.items() if value is not None)
        return Picked(corpus, key, f"analysis.read_corpus({file.name!r}{options})")

    try:
        detected = read(None).corpus.encoding
    except InputError:
        detected = ""  # the menu must come before the error, since another encoding may be the remedy
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        encodings = {name: name or say("Not found") for name in (detected, *text_files.COMMON_ENCODINGS)}
        chosen = controls.menu("encoding", say("Encoding"), encodings, detected, width=170)
    encoding = None if chosen == detected else chosen
    picked = read(encoding)
    if (guess := picked.corpus).columns:
        with row:
            names = {str(i): f"{name} ({i + 1})" for i, name in enumerate(guess.columns)}
            column = int(controls.menu("column", say("Column"), names, str(guess.column), width=170))
            has_header = controls.toggle("header", say("First row is a header"), guess.has_header)
        if (column, has_header) != (guess.column, guess.has_header):
            picked = read(encoding, column, has_header)
    _preview(picked.corpus)
    return picked


def _preview(corpus: Corpus) -> None:
    prose.small(
        say_count(
            "{count:,} sentence, read as {encoding}:",
            "{count:,} sentences, read as {encoding}. The first of them:",
            len(corpus.sentences),
            encoding=corpus.encoding,
        )
    )
    first = [(each.line, each.text) for each in corpus.sentences[:_PREVIEW_ROWS]]
    st.dataframe(
        pd.DataFrame(first, columns=[say("Line"), say("Sentence")]),
        hide_index=True,
        row_height=26,
        alt=say("The first sentences"),
    )


def list_skipped(skipped: Sequence[Skipped]) -> None:
    if skipped:
        with st.expander(f"{len(skipped):,} skipped: see which, and why", icon=":material/warning:"):
            rows = pd.DataFrame(
                sorted((each.line, each.reason, each.text) for each in skipped), columns=["line", "reason", "text"]
            )
            show.csv_table("skipped", "Skipped", rows, {"line": "Line", "reason": "Why", "text": "Text"})
