"""The home page. It uses neither Altair nor pandas, so that a fresh server paints it at once."""

import html

import streamlit as st

from attention_core.attention import attend
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.home.picture import picture
from attention_core.ui.shell import tour
from attention_core.ui.visit import record, state
from attention_core.ui.visit.sitemap import PAGES
from attention_core.ui.widgets import controls, show


def home() -> None:
    if not state.is_chosen("tour"):
        invitation = say("In a language model, every word looks at the others. Point at a word to see where.")
        st.html(f'<p class="al-welcome">{html.escape(invitation)}</p>')
    snippet = picture()
    _ways_in()
    _every_page()
    prose.in_depth("home", "Why attention?")
    show.code(snippet, attend)


def _ways_in() -> None:
    learner, teacher, researcher = st.columns(3, border=True)
    with learner:
        st.markdown(say("**I am learning.** Start with three words and a pencil, and end inside a real model."))
        stop = record.stop() if record.stop() in tour.STOPS else ""
        with st.container(horizontal=True, vertical_alignment="center"):
            label = say("Resume the tour") if stop else say("Take the guided tour")
            st.button(label, on_click=tour.go_to, args=(stop or "why",), type="primary", icon=":material/tour:")
            if stop:
                st.button(say("From the start"), on_click=tour.go_to, args=("why",), type="tertiary")
    with teacher:
        st.markdown(say("**I teach.** Drag the vectors on a projector, and share one link with the whole room."))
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
    sections: dict[str, str] = {}
    for entry in PAGES.values():
        card = f'<a href="{entry.name}"><b>{html.escape(entry.title)}</b>{html.escape(entry.summary)}</a>'
        sections[entry.section] = sections.get(entry.section, "") + card
    st.html(
        "".join(
            f'<h2 class="al-section">{html.escape(title)}</h2><div class="al-cards">{cards}</div>'
            for title, cards in sections.items()
        )
    )
