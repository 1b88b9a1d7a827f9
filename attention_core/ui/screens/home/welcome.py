"""The home page. It uses neither Altair nor pandas, so that a fresh server paints it at once."""

import html

import streamlit as st

from attention_core.attention import attend
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.home.directory import directory
from attention_core.ui.screens.home.picture import picture
from attention_core.ui.shell.lessons import player, sources
from attention_core.ui.shell.lessons.built_in import NEWCOMER, TOUR
from attention_core.ui.visit import state
from attention_core.ui.widgets import controls, show


def home() -> None:
    is_in_lesson = state.is_chosen("tour")
    if not is_in_lesson:
        invitation = say("In a language model, every word looks at the others. Point at a word to see where.")
        st.html(f'<p class="al-welcome">{html.escape(invitation)}</p>')
    weights = picture()
    if not is_in_lesson:
        with st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="center", key="way-in"):
            _lesson_buttons()
            _own_sentence()
        directory()
    prose.in_depth("home", "Why attention?")
    show.code(weights, attend)


def _lesson_buttons() -> None:
    first, tour = sources.find(NEWCOMER.name), sources.find(TOUR.name)
    stop = first.resume_at() or 0
    st.button(
        say("Resume the lesson") if stop else say("Learn it in ten minutes"),
        "start-learning",
        on_click=player.start,
        args=(first, stop),
        type="primary",
        icon=":material/play_arrow:",
    )
    if stop:
        st.button(say("From the start"), on_click=player.start, args=(first,), type="tertiary")
    if (tour_stop := tour.resume_at()) is not None:
        st.button(say("Resume the tour"), on_click=player.start, args=(tour, tour_stop), icon=":material/tour:")


def _own_sentence() -> None:
    tie = controls.tied(
        "sentence", "", lambda text: state.go("follow_sentence", {"text": text}) if text.strip() else None
    )
    hint = say("Or type a sentence and press Enter")
    st.text_input(say("Your own sentence"), placeholder=hint, label_visibility="collapsed", width=270, **tie)
