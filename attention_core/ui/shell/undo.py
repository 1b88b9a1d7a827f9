"""The bar that offers Undo after `state.replace` has replaced some of the visitor's work."""

import html

import streamlit as st

from attention_core.phrases import say
from attention_core.ui.visit import state


def offer() -> None:
    """The offer stands until the work that it would bring back is changed again."""
    page, place = state.current(), st.empty()  # always one element, so that the page below keeps its place
    last = page.replacement
    if last is None or any(page.chosen.get(name) != last.after[name] for name in page.own_work & last.after.keys()):
        page.replacement = None
        return

    def dismiss() -> None:
        page.replacement = None

    with place.container(horizontal=True, vertical_alignment="center", wrap=False, gap="small", key="undo"):
        st.html(f'<p class="al-small" role="status">{html.escape(say("What you had entered was replaced."))}</p>')
        st.button(say("Undo"), "undo.restore", on_click=state.update, args=(last.before,), type="primary")
        st.button(say("Close"), "undo.close", on_click=dismiss, type="tertiary")
