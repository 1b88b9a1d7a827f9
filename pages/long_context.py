"""Which passage did the answer use, which heads fetch it, and what can the cache forget?"""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import streamlit as st

from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.long_context import forgetting, needles, passages, subject
from attention_core.ui.widgets import controls

TOPICS = {
    "passages": (say("Which passage?"), passages.draw),
    "heads": (say("Retrieval heads"), needles.draw),
    "cache": (say("Smaller cache"), forgetting.draw),
}
titles = {name: title for name, (title, _) in TOPICS.items()}
with (top := st.container(horizontal=True, vertical_alignment="center", key="topics")):
    topic = controls.segments("topic", say("Topic"), titles, "passages", label_visibility="collapsed")
    card = subject.pick_model()
with prose.errors_in(st.container()):
    TOPICS[topic][1](card, top)
