"""The visitor's own lesson. It is kept, packed, in their record, so the browser has it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

import streamlit as st

from attention_core.errors import InputError
from attention_core.io.lesson_files import pack, write_lesson
from attention_core.io.lessons import MAX_STOPS, Lesson, Stop
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.shell.lessons.sources import Source, unpacked
from attention_core.ui.visit import address, record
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


def stop_ids() -> list[str]:
    """What each stop is known by, wherever it moves and however it is edited. Acts name a stop by this."""
    now = visit()
    if not now.stop_ids or now.stop_ids[0] != packed():  # it came from the browser, another tab or Undo
        now.stop_ids = packed(), _with_ids_for([], lesson())
    return list(now.stop_ids[1])


def _with_ids_for(known: list[str], whole: Lesson) -> list[str]:
    """A new id comes from the stop's content, so a new session gives the ids that the browser may still show."""
    ids = known[: len(whole.stops)]
    for stop in whole.stops[len(ids) :]:
        content = address.digest(pack(Lesson("", (stop,))).encode())
        ids.append(next(id for copy in count() if (id := f"{content}{copy}") not in ids))
    return ids


def change(edit: Callable[[Lesson], Lesson], ids: list[str] | None = None) -> bool:
    """From a callback. A change that passes a limit is not made, and the visitor is told why.

    An edit that moves or removes stops gives their `ids` as they then stand.
    """
    try:
        edited, ids = edit(lesson()), stop_ids() if ids is None else ids
        if len(edited.stops) > MAX_STOPS:
            raise InputError(say("A lesson holds at most {limit} stops.", limit=MAX_STOPS))
        write_lesson(edited)
        unpacked(text := pack(edited))  # never keep what could not be read back
    except InputError as problem:
        st.toast(prose.literal(str(problem)), icon=":material/error:", duration="long")
        return False
    _replace(text)
    visit().stop_ids = text, _with_ids_for(ids, edited)
    return True


def add(*stops: Stop) -> bool:
    return change(lambda old: replace(old, stops=(*old.stops, *stops)))


def change_stop(id: str, edit: Callable[[Stop], Stop]) -> bool:
    stops = _by_id()
    return id in stops and _arrange(stops | {id: edit(stops[id])})


def move(id: str, to: int) -> None:
    stops = _by_id()
    if id in stops:
        order = [other for other in stops if other != id]
        order.insert(max(to, 0), id)
        _arrange({each: stops[each] for each in order})


def remove(id: str) -> None:
    _arrange({other: stop for other, stop in _by_id().items() if other != id})


def index_of(id: str) -> int | None:
    return stop_ids().index(id) if id in stop_ids() else None


def _by_id() -> dict[str, Stop]:
    return dict(zip(stop_ids(), lesson().stops, strict=True))


def _arrange(stops: dict[str, Stop]) -> bool:
    return change(lambda old: replace(old, stops=tuple(stops.values())), list(stops))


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
