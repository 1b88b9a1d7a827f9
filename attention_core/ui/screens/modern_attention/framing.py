"""What stands around each topic's picture: its problem above, and its lesson and code below."""

from collections.abc import Callable, Mapping

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core.phrases import say, sentences
from attention_core.ui import prose
from attention_core.ui.widgets import controls, show, snippets


def pick_part(top: DeltaGenerator, parts: Mapping[str, str]) -> str:
    """Beside the topics."""
    with top:
        return controls.segments(
            "part", say("Part of the topic"), parts, next(iter(parts)), label_visibility="collapsed"
        )


def problem(top: DeltaGenerator, sentence: str) -> None:
    with top, st.container(key="problem"):
        prose.small(sentences(say("The problem:"), sentence))


def explain(heading: str, call: str, *functions: Callable[..., object]) -> None:
    prose.lesson("modern_attention", heading)
    module = call.partition(".")[0]
    show.code(
        lambda: snippets.script(f"from attention_core.experiments.modern import {module}", result=call), *functions
    )
