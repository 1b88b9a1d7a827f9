"""The visitor's own lesson. It is kept, packed, in their record, so the browser has it."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from attention_core.errors import InputError
from attention_core.io.lesson_files import pack, write_lesson
from attention_core.io.lessons import MAX_STOPS, Lesson, Stop
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.shell.lessons.sources import Source, unpacked
from attention_core.ui.visit import record
from attention_core.ui.visit.session import visit

MINE = "mine"  # the value of `lesson` that shows it on the Lessons page
_MOST_UNDONE = 20


def packed() -> str:
    return record.read("draft")


def lesson() -> Lesson:
    """Raises InputError if the browser's copy is damaged."""
    return unpacked(packed()) if packed() else Lesson()


def has_stops() -> bool:
    try:
        return bool(lesson().stops)
    except InputError:
        return False


def preview(seed: int = 1) -> Source:
    return Source(packed(), lesson(), seed)


def change(edit: Callable[[Lesson], Lesson]) -> bool:
    """From a callback. A change that passes a limit is not made, and the visitor is told why."""
    try:
        edited = edit(lesson())
        if len(edited.stops) > MAX_STOPS:
            raise InputError(say("A lesson holds at most {limit} stops.", limit=MAX_STOPS))
        write_lesson(edited)
        unpacked(text := pack(edited))  # never keep what could not be read back
    except InputError as problem:
        st.toast(prose.literal(str(problem)), icon=":material/error:", duration="long")
        return False
    _replace(text)
    return True


def add(*stops: Stop) -> bool:
    return change(lambda old: replace(old, stops=(*old.stops, *stops)))


def change_stop(index: int, edit: Callable[[Stop], Stop]) -> bool:
    return change(
        lambda old: replace(old, stops=tuple(edit(stop) if i == index else stop for i, stop in enumerate(old.stops)))
    )


def move(index: int, to: int) -> None:
    stops = list(lesson().stops)
    if 0 <= index < len(stops) and 0 <= to < len(stops):
        stops.insert(to, stops.pop(index))
        change(lambda old: replace(old, stops=tuple(stops)))


def remove(index: int) -> None:
    change(lambda old: replace(old, stops=tuple(stop for i, stop in enumerate(old.stops) if i != index)))


def clear() -> None:
    _replace("")


def can_undo() -> bool:
    return bool(_earlier())


def undo() -> None:
    if _earlier():
        _keep(_earlier().pop())


def _replace(text: str) -> None:
    if text != packed():
        _earlier()[:] = [*_earlier(), packed()][-_MOST_UNDONE:]
        _keep(text)


def _keep(text: str) -> None:
    record.write("draft", text)
    record.refresh()  # once the browser has told it back, it need not travel with every rerun


def _earlier() -> list[str]:
    return visit().earlier_drafts
