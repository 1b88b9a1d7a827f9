"""Choosing the sentences to measure over, with a preview of how they were read."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from attention_core.errors import InputError
from attention_core.io import corpus as corpora
from attention_core.io.conllu import Skipped
from attention_core.io.corpus import Corpus
from attention_core.settings import MB, settings
from attention_core.ui import prose
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, show, snippets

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
    chooser, preview = st.columns(2, gap="medium")
    with chooser, prose.errors_in(chooser):
        file = controls.upload("sentences", "A file of sentences", types, resets=("column", "header"))
        if file is None:
            prose.halt(f"Choose a file: {', '.join(f'.{suffix}' for suffix in types)}.")
        digest = serving.fingerprint(file.data)

        def read(options: Mapping[str, object]) -> Picked:
            key = ("corpus", file.name, digest, *options.values())
            corpus = serving.in_turn(key, lambda: corpora.read_corpus(file.name, file.data, **options))  # type: ignore[arg-type]
            written = "".join(f", {name}={value}" for name, value in options.items())
            return Picked(corpus, key, f"{snippets.call('analysis.read_corpus', file.name)[:-1]}{written})")

        picked = read({})
        if guess := picked.corpus.columns and picked.corpus:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                column = int(
                    controls.menu(
                        "column",
                        "Column",
                        {str(i): f"{name} ({i + 1})" for i, name in enumerate(guess.columns)},
                        str(guess.column),
                    )
                )
                has_header = controls.toggle("header", "First row is a header", guess.has_header)
            if (column, has_header) != (guess.column, guess.has_header):
                picked = read({"column": column, "has_header": has_header})
    with preview:
        sentences = picked.corpus.sentences
        prose.small(f"{len(sentences):,} sentences, read as {picked.corpus.encoding}. The first of them:")
        first = pd.DataFrame(
            [(each.line, each.text) for each in sentences[:_PREVIEW_ROWS]], columns=["Line", "Sentence"]
        )
        st.dataframe(first, hide_index=True, row_height=26, alt="The first sentences")
    return picked


def list_skipped(skipped: Sequence[Skipped]) -> None:
    if skipped:
        with st.expander(f"{len(skipped):,} skipped: see which, and why", icon=":material/warning:"):
            rows = pd.DataFrame(
                sorted((each.line, each.reason, each.text) for each in skipped), columns=["line", "reason", "text"]
            )
            show.csv_table("skipped", "Skipped", rows, {"line": "Line", "reason": "Why", "text": "Text"})
