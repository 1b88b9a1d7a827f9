"""The sentences that the atlas measures over, and what it says when it has measured only some."""

import pandas as pd

from attention_core.io.corpus import SUFFIXES, Corpus
from attention_core.phrases import say, say_as
from attention_core.ui import prose
from attention_core.ui.visit.calls import Call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, corpus_picker


def pick() -> tuple[str, Call[Corpus]]:
    corpora = {
        "english": say("Built-in English"),
        "varied": say("Varied English"),
        "japanese": say("Built-in Japanese"),
        "paste": say("Paste"),
        "upload": say("Upload"),
    }
    choice = _choose(corpora)
    return choice, corpus_picker.pick_corpus(choice, SUFFIXES)


def pick_treebank() -> tuple[str, Call[Corpus]]:
    choice = _choose({"treebank": say("Model-labelled sample"), "upload": say("Upload CoNLL-U")})
    return choice, corpus_picker.pick_corpus(choice, ("conllu", "txt"))


def say_if_sampled(table: pd.DataFrame) -> None:
    """On the page, and in all that it exports."""
    if unread := table.attrs["unread"]:
        measured = table.attrs["sentences"]
        note = say(
            "These numbers come from {count:,} sentences drawn at random. Another {unread:,} have not been measured.",
            count=measured,
            unread=unread,
        )
        prose.small(note)
        exports().add_note(note)


def _choose(corpora: dict[str, str]) -> str:
    label = say_as("over which sentences to measure", "Sentences to measure on")
    return controls.segments("corpus", label, corpora, next(iter(corpora)), resets=("relation",), wrap=True)
