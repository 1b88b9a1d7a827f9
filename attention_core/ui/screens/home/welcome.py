"""The home page. It uses neither Altair nor pandas, so that a fresh server paints it at once."""

import html

import streamlit as st

from attention_core.attention import attend
from attention_core.phrases import said, say
from attention_core.ui import prose
from attention_core.ui.screens.home.picture import picture
from attention_core.ui.shell.lessons import draft, player, sources
from attention_core.ui.shell.lessons.built_in import BUILT_IN, TOUR
from attention_core.ui.visit import state
from attention_core.ui.visit.sitemap import PAGES
from attention_core.ui.widgets import controls, show


def home() -> None:
    if not state.is_chosen("tour"):
        invitation = say("In a language model, every word looks at the others. Point at a word to see where.")
        st.html(f'<p class="al-welcome">{html.escape(invitation)}</p>')
    weights = picture()
    _ways_in()
    _every_page()
    prose.in_depth("home", "Why attention?")
    show.code(weights, attend)


def _ways_in() -> None:
    learner, teacher, researcher = st.columns(3, border=True)
    with learner:
        st.markdown(say("**I am learning.** Start with three words and a pencil, and end inside a real model."))
        tour = sources.find(TOUR.name)
        stop = tour.resume_at()
        with st.container(horizontal=True, vertical_alignment="center"):
            label = say("Resume the tour") if stop is not None else say("Take the guided tour")
            st.button(label, on_click=player.start, args=(tour, stop or 0), type="primary", icon=":material/tour:")
            if stop:
                st.button(say("From the start"), on_click=player.start, args=(tour,), type="tertiary")
    with teacher:
        st.markdown(say("**I teach.** Drag the vectors on a projector, or make a lesson and send the class one link."))
        st.button(say("Start with three tokens"), on_click=state.go, args=("hand_lab", {}), icon=":material/edit_note:")
    with researcher:
        st.markdown(say("**I have a sentence.** Follow it through a real model, then test its heads."))
        tie = controls.tied(
            "sentence", "", lambda text: state.go("follow_sentence", {"text": text}) if text.strip() else None
        )
        st.text_input(
            say("Your own sentence"),
            placeholder=say("Type a sentence and press Enter"),
            label_visibility="collapsed",
            **tie,
        )


def _every_page() -> None:
    lessons = PAGES[sources.LESSONS_PAGE]
    cards = [_card(f"{lessons.name}?lesson={name}", each.title, each.summary) for name, each in BUILT_IN.items()]
    own = say("Your own lesson"), say("Keep views from any page, add notes and questions, and send one link.")
    sections = {lessons.title: "".join(cards) + _card(f"{lessons.name}?lesson={draft.MINE}", *own)}
    for entry in PAGES.values():
        if entry.section:
            sections[entry.section] = sections.get(entry.section, "") + _card(entry.name, entry.title, entry.summary)
    st.html(
        "".join(
            f'<h2 class="al-section">{html.escape(said(title))}</h2><div class="al-cards">{cards}</div>'
            for title, cards in sections.items()
        )
    )


def _card(address: str, title: str, summary: str) -> str:
    return f'<a href="{address}"><b>{html.escape(said(title))}</b>{html.escape(said(summary))}</a>'
