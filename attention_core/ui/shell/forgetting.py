"""Clearing what the browser keeps, for a shared computer. It cannot be undone, so it asks first."""

from dataclasses import dataclass

import streamlit as st

from attention_core.phrases import say, say_count
from attention_core.ui.shell.lessons import draft
from attention_core.ui.visit import record, state

_WITH_LESSON = "forget.lesson"


@dataclass
class _Question:
    is_asked: bool = False


def draw() -> None:
    if not state.current().memory(_Question).is_asked:
        st.caption(
            say(
                "This browser keeps your work, your answers and your own lesson. "
                "On a shared computer, clear them before you leave."
            )
        )
        st.button(say("Clear my record and work"), key="forget", on_click=_ask, icon=":material/delete:")
        return
    st.warning(say("Clear your answers, your name and your work on every page? This cannot be undone."))
    if draft.has_stops():
        count = len(draft.lesson().stops)
        label = say_count(
            "Also delete my own lesson ({count} stop)", "Also delete my own lesson ({count} stops)", count
        )
        st.checkbox(label, key=_WITH_LESSON)
    with st.container(horizontal=True):
        # Until the browser has told us of a lesson, there is nothing here to put back.
        st.button(say("Yes, clear them"), "forget.yes", on_click=_forget, disabled=not record.has_arrived())
        st.button(say("Keep them"), "forget.no", on_click=cancel, type="primary")


def cancel() -> None:
    state.current().memory(_Question).is_asked = False


def _ask() -> None:
    state.current().memory(_Question).is_asked = True
    record.refresh()


def _forget() -> None:
    lesson = draft.packed() if draft.has_stops() and not st.session_state.get(_WITH_LESSON) else ""
    record.forget()
    if lesson:
        record.write("draft", lesson)
    state.go("", {})
    st.session_state["share"] = False
