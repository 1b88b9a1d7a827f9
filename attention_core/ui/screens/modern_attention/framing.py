"""What stands around each topic's picture: its problem above, and its lesson and code below."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core.phrases import say, sentences
from attention_core.ui import prose
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.widgets import controls, show

T = TypeVar("T")


def pick_part(top: DeltaGenerator, parts: Mapping[str, str]) -> str:
    """Beside the topics."""
    with top:
        return controls.segments(
            "part", say("Part of the topic"), parts, next(iter(parts)), label_visibility="collapsed"
        )


def problem(top: DeltaGenerator, sentence: str) -> None:
    with top, st.container(key="problem"):
        prose.small(sentences(say("The problem:"), sentence))


def explain(heading: str, result: Call[Any], *functions: Callable[..., object]) -> None:
    prose.lesson("modern_attention", heading)
    show.code(result, *functions)


def quickly(function: Callable[..., T], *arguments: object) -> Call[T]:
    """A call that takes a few milliseconds, which is less than keeping its result is worth."""
    return call(function, *arguments).run_in("each time")
