"""What does this head do? One head from five sides: in real sentences, and from its weights with no text at all."""

from typing import Any

import streamlit as st

from attention_core.errors import InputError
from attention_core.phrases import said, say
from attention_core.ui import prose
from attention_core.ui.screens.head_atlas import in_sentences, on_words, partners
from attention_core.ui.screens.head_atlas.subject import Subject
from attention_core.ui.visit.calls import Call
from attention_core.ui.widgets import controls


def draw(subject: Subject, first: str = "sentences") -> list[Call[Any]]:
    """Returns the calls behind what it shows."""
    sides = {
        "sentences": (say("In sentences"), in_sentences.strongest_pairs),
        "writes": (say("What it writes (OV)"), on_words.what_it_writes),
        "looks": (say("Where it looks (QK)"), on_words.where_it_looks),
        "partners": (say("Heads it composes with"), partners.draw),
        "plane": (say("Its queries and keys"), in_sentences.plane),
    }
    st.subheader(say("What does head {head} do?", head=subject.name), anchor=False)
    titles = {name: title for name, (title, _) in sides.items()}
    side = controls.segments(
        "about", say("What to show about this head"), titles, first, label_visibility="collapsed", wrap=True
    )
    try:
        return sides[side][1](subject)
    except InputError as problem:  # such as a word that is not one token; the rest of the page stands
        st.error(prose.literal(said(problem)))
        return []
