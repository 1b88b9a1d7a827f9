"""The visitor's own lesson: its title and stops, the chosen stop's fields, and the link for the class."""

from dataclasses import replace
from functools import partial

import streamlit as st

from attention_core.io.homework import MAX_SEED
from attention_core.io.lesson_files import write_lesson
from attention_core.io.lessons import MAX_TITLE
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.lessons import outline, taking
from attention_core.ui.shell.export_menu import download
from attention_core.ui.shell.lessons import draft, on_phones, player
from attention_core.ui.shell.lessons.sources import LESSONS_PAGE, Source
from attention_core.ui.shell.lessons.stop_form import StopForm
from attention_core.ui.visit import record, sitemap, state
from attention_core.ui.widgets import controls


def draw(source: Source) -> None:
    stops = source.lesson.stops
    if not stops:
        _first_steps()
    chosen = min(state.integer("stop", 1, 1, 10**4), len(stops)) - 1
    id = draft.stop_ids()[chosen]
    main, side = st.columns([3, 2], gap="large")
    with main:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _title(source.lesson.title)
            st.button(say("Preview"), on_click=_preview, type="primary", icon=":material/play_arrow:")
            taking.present_button(source)
            _undo_button()
        outline.draw(source, chosen)
        prose.takeaway(outline.reading(source.lesson))
        _sending(source)
    with side, st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(say("**Stop {number}**", number=chosen + 1), width="stretch")
            st.button(say("Open this stop"), on_click=_preview, args=(id,), icon=":material/open_in_new:")
        StopForm(stops[chosen], partial(draft.change_stop, id), id).draw()
    for name in ("stop", "student"):  # these are the author's business, and not for Share
        state.current().shown.pop(name, None)
        state.current().unclaimed.discard(name)


def _first_steps() -> None:
    with st.container(horizontal=True):
        st.button(say("Start in the hand lab"), on_click=state.go, args=("hand_lab", {}), type="primary")
        if draft.can_undo():
            _undo_button()
    prose.lesson("lessons", "How to make a lesson")
    raise prose.Halt


def _title(title: str) -> None:
    def store(given: str) -> None:
        draft.change(lambda old: replace(old, title=given))

    label = say("Title of the lesson")
    tie = controls.tied("title", title, store)
    st.text_input(label, title, MAX_TITLE, placeholder=label, label_visibility="collapsed", **tie)


def _undo_button() -> None:
    st.button(say("Undo"), on_click=draft.undo, disabled=not draft.can_undo(), icon=":material/undo:")


def _preview(id: str = "") -> None:
    seed = record.as_seed(state.latest("student"))
    if draft.has_stops():
        player.start(draft.preview(1 if seed is None else seed), draft.index_of(id) or 0)


def _sending(source: Source) -> None:
    if link := sitemap.address(LESSONS_PAGE, {"lesson": source.value}):
        st.caption(say("The link for your students. It holds the whole lesson as it is now:"))
        st.code(link, language=None)
    else:
        st.info(say("This lesson is too large for a link. Send it as a file, which opens on this page."))
    advice, has_every_stop = on_phones.advice(source)
    if has_every_stop:
        prose.small(advice)
    else:
        st.warning(prose.literal(advice))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        download(say("Save as a file"), outline.FILE_NAME, partial(write_lesson, source.lesson))
        taking.marking_button(source)
        st.button(say("Start a new lesson"), on_click=draft.clear, icon=":material/delete:")
        if any(stop.varies for stop in source.lesson.stops):
            controls.number("student", say("Preview with a student's seed"), 0, MAX_SEED, 1, width=220)
