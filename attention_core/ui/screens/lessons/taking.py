"""A finished lesson: start or resume it, and hand in the record."""

from dataclasses import replace
from itertools import pairwise

import streamlit as st

from attention_core.io.lessons import Lesson
from attention_core.io.record import score
from attention_core.phrases import say, sentences
from attention_core.ui import prose
from attention_core.ui.screens.lessons import outline
from attention_core.ui.shell.lessons import answers, draft, player, sources
from attention_core.ui.shell.lessons.built_in import BUILT_IN
from attention_core.ui.shell.lessons.player import Place
from attention_core.ui.shell.lessons.sources import Source
from attention_core.ui.visit import record, state
from attention_core.ui.widgets import controls


def draw(source: Source) -> None:
    has_finished = state.latest(player.FINISHED) == "1" and bool(source.question_count)
    state.current().unclaimed.discard(player.FINISHED)
    if has_finished:
        with st.container(border=True):
            _handing_in(source, has_finished)
            _offer_the_next(source)
    main, side = st.columns([3, 2], gap="large")
    with main:
        with st.container(horizontal=True, vertical_alignment="center"):
            outline.heading(source.title)
            if source.lesson.stops:
                _starting(source, has_finished)
        if source.is_strangers:
            prose.small(say("This lesson came from a link or a file. Attention Lab did not write it."))
        if not source.lesson.stops:
            prose.halt(say("This lesson has no stops."))
        if source.is_strangers and source.question_count and not has_finished:  # homework, so ask before it starts
            with st.container(border=True):
                _handing_in(source, has_finished)
        outline.draw(source, source.resume_at())
    with side:
        prose.takeaway(sentences(source.built_in.summary if source.built_in else "", outline.reading(source.lesson)))
        if source.built_in and not has_finished:
            with st.container(border=True):
                _handing_in(source, has_finished)
        with st.container(border=True):
            _for_teachers(source)


def present_button(source: Source) -> None:
    st.button(
        say("Present"),
        "lesson-present",
        on_click=player.start,
        args=(source,),
        kwargs={"present": "1"},
        icon=":material/co_present:",
    )


def marking_button(source: Source) -> None:
    if source.question_count:
        controls.action(say("Mark homework"), {"marking": 1, player.FINISHED: None}, icon=":material/grading:")


def _starting(source: Source, has_finished: bool) -> None:
    index = source.resume_at() or 0
    label = say("Resume at stop {number}", number=index + 1) if index else say("Start the lesson")
    st.button(
        label,
        "lesson-start",
        on_click=player.start,
        args=(source, index),
        type="secondary" if has_finished else "primary",
        icon=":material/play_arrow:",
    )


def _handing_in(source: Source, has_finished: bool) -> None:
    places = [Place(source, index) for index, stop in enumerate(source.lesson.stops) if stop.asked]
    given = [answer for place in places if (answer := answers.answer_to(place))]
    if has_finished:
        st.subheader(say("You have finished. Now download your record."), anchor=False)
    prose.takeaway(score(given, len(places)) if given else say("Your first answer to each question is recorded."))
    answers.hand_in(source, "primary" if has_finished else "secondary")


def _offer_the_next(source: Source) -> None:
    if following := dict(pairwise(BUILT_IN)).get(source.value):
        upcoming = sources.find(following)
        with st.container(horizontal=True, vertical_alignment="center"):
            prose.takeaway(say("Learning on your own? There is nothing to hand in."))
            label = say("Next lesson: {title}", title=upcoming.title)
            st.button(label, on_click=player.start, args=(upcoming,), icon=":material/play_arrow:")


def _for_teachers(source: Source) -> None:
    lesson, is_ready = outline.as_plain(source), record.has_arrived()
    st.markdown(say("**For teachers**"))
    with st.container(horizontal=True):
        present_button(source)
        marking_button(source)
        st.button(
            say("Edit as my lesson"), on_click=_edit, args=(lesson,), icon=":material/edit:", disabled=not is_ready
        )
        if draft.has_stops():
            st.button(
                say("Add its stops to my lesson"), on_click=_append, args=(lesson,), icon=":material/content_copy:"
            )
    prose.small(say("To make a lesson from nothing, press “Add to my lesson” on any page."))


def _edit(lesson: Lesson) -> None:
    had_another = draft.has_stops() and draft.lesson() != lesson
    if draft.change(lambda old: lesson, ids=[]):
        state.update({"lesson": draft.MINE, "stop": None, player.FINISHED: None})
        if had_another:
            st.toast(say("This has replaced the lesson that you had. Undo brings that back."), duration="long")


def _append(lesson: Lesson) -> None:
    if draft.change(lambda old: replace(old, title=old.title or lesson.title, stops=old.stops + lesson.stops)):
        state.update({"lesson": draft.MINE, "stop": None, player.FINISHED: None})
