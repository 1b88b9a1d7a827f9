"""What current models change in attention, and a formula of your own."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import streamlit as st

from attention_core.phrases import say, say_as
from attention_core.ui.screens.modern_attention import cache, chart, choosing, formula, memory, steady
from attention_core.ui.widgets import controls

TOPICS = {
    "cache": (say("Cache"), cache.draw),
    "memory": (say_as("a model's memory of facts", "Memory"), memory.draw),
    "steady": (say("Stability"), steady.draw),
    "top_k": (say("Top-k"), choosing.draw),
    "chart": (say("Models"), chart.draw),
    "formula": (say("Formula"), formula.draw),
}
titles = {name: title for name, (title, _) in TOPICS.items()}
with (top := st.container(horizontal=True, vertical_alignment="center", key="topics")):
    topic = controls.segments("topic", say("Topic"), titles, "cache", resets=("part",), label_visibility="collapsed")
_, draw = TOPICS[topic]
draw(top)
