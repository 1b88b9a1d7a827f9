"""A finished lesson: start or resume it, and hand in the record."""

import html
from dataclasses import replace

import streamlit as st

from attention_core.io.lessons import MAX_TITLE, Lesson
from attention_core.io.record import score
from attention_core.phrases import say, say_count, sentences
from attention_core.ui import prose
from attention_core.ui.screens.lessons import outline
from attention_core.ui.shell.lessons import answers, draft, player
from attention_core.ui.shell.lessons.player import Place
from attention_core.ui.shell.lessons.sources import Source
from attention_core.ui.visit import record, state
from attention_core.ui.widgets import controls


def draw(source: Source) -> None:
    main, side = st.columns([3, 2], gap="large")
    with main:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(f'<h2 class="al-lesson-title" dir="auto">{html.escape(source.title)}</h2>')
            if source.lesson.stops:
                _starting(source)
        if source.is_strangers:
            prose.small(
                say("Not by Attention Lab: this lesson came in a link or a file, and its words are its author's.")
            )
        if not source.lesson.stops:
            prose.halt(say("This lesson has no stops."))
        outline.draw(source, source.resume_at())
    with side:
        prose.takeaway(sentences(source.built_in.summary if source.built_in else "", outline.reading(source.lesson)))
        with st.container(border=True):
            _handing_in(source)
        with st.container(border=True):
            st.markdown(say("**Teaching?** Start from these stops, or press **Add to my lesson** on any page."))
            st.button(
                say("Copy into my lesson"),
                on_click=_copy,
                args=(outline.as_plain(source),),
                icon=":material/content_copy:",
                disabled=not record.has_arrived(),
            )


def present_button(source: Source) -> None:
    st.button(
        say("Present"),
        "lesson-present",
        on_click=player.start,
        args=(source,),
        kwargs={"present": "1"},
        icon=":material/co_present:",
    )


def _starting(source: Source) -> None:
    index = source.resume_at() or 0
    label = say("Resume at stop {number}", number=index + 1) if index else say("Start the lesson")
    st.button(
        label, "lesson-start", on_click=player.start, args=(source, index), type="primary", icon=":material/play_arrow:"
    )
    present_button(source)


def _handing_in(source: Source) -> None:
    places = [Place(source, index) for index, stop in enumerate(source.lesson.stops) if stop.asked]
    given = [answer for place in places if (answer := answers.answer_to(place))]
    left = len(places) - len(given)
    prose.takeaway(
        sentences(
            score(given) if given else say("Your record keeps your first answer to each question."),
            say_count("{count} question is left.", "{count} questions are left.", left) if given and left else "",
        )
    )
    name = record.read("name")

    def store(typed: str) -> None:
        record.write("name", typed)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(say("Your name, for the record"), name, MAX_TITLE, **controls.tied("name", name, store))
        answers.record_button("primary" if given else "secondary")
    prose.small(say("Only this browser has it. Download it to hand it in."))


def _copy(lesson: Lesson) -> None:
    """After the stops that are already there, so that nothing is lost."""
    if draft.change(lambda old: replace(old, title=old.title or lesson.title, stops=old.stops + lesson.stops)):
        state.update(lesson=draft.MINE, stop=None)
