"""Which lesson the page shows: one of ours, the visitor's own, or one from a link or a file."""

from dataclasses import dataclass

import streamlit as st
from streamlit.typing import UploadedFile

from attention_core.errors import InputError
from attention_core.io.lesson_files import MAX_BYTES, pack, read_lesson
from attention_core.phrases import say
from attention_core.settings import MB
from attention_core.ui import prose
from attention_core.ui.shell.lessons import draft, player, sources
from attention_core.ui.shell.lessons.built_in import BUILT_IN, NEWCOMER
from attention_core.ui.shell.lessons.sources import Source
from attention_core.ui.visit import record, state
from attention_core.ui.widgets import controls


@dataclass
class _OpenedFile:
    problem: str = ""


def pick_lesson() -> Source:
    choices = {name: each.title for name, each in BUILT_IN.items()} | {draft.MINE: say("My lesson")}
    default = draft.MINE if draft.has_stops() else NEWCOMER.name
    value = state.text("lesson", default)
    with st.container(horizontal=True, vertical_alignment="center"):
        if value in choices:
            controls.segments(
                "lesson",
                say("Lesson"),
                choices,
                default,
                resets=("stop", player.FINISHED),
                label_visibility="collapsed",
                wrap=True,
            )
        else:
            controls.action(
                say("All lessons"),
                {"lesson": None, player.FINISHED: None},
                type="tertiary",
                icon=":material/arrow_back:",
            )
        with controls.folded(say("Open a lesson file"), "upload_file") as is_open:
            if is_open:
                _open_file()
    return _own() if value == draft.MINE else sources.find(value)


def _own() -> Source:
    if not record.has_arrived():
        prose.halt(say("Fetching your work from this browser…"))
    try:
        source = draft.preview()
    except InputError:
        st.button(say("Start a new lesson"), on_click=draft.clear)
        raise
    if source.lesson.stops:
        state.current().shown["lesson"] = source.value  # so that Share gives the lesson itself
    return source


def _open_file() -> None:
    opened = state.current().memory(_OpenedFile)

    def take(file: object) -> None:
        opened.problem = ""
        if isinstance(file, UploadedFile):
            try:
                lesson = read_lesson(file.getvalue(), sources.STOPPING_PAGES)
            except InputError as problem:
                opened.problem = str(problem)
            else:
                value = draft.MINE if pack(lesson) == draft.packed() else pack(lesson)
                state.update({"lesson": value, "stop": None, player.FINISHED: None})

    tie = controls.tied("file", None, take)
    st.file_uploader(say("A lesson file"), ["json"], max_upload_size=MAX_BYTES // MB, width=360, **tie)
    if opened.problem:
        st.error(prose.literal(opened.problem), width=360)
