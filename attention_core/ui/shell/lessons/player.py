"""Stepping through a lesson. The address holds the lesson and the stop, so the server keeps nothing of either.

| name | holds |
|---|---|
| `tour` | the stop |
| `lesson` | the lesson, unless it is the guided tour |
| `student` | the seed that the numbers in this address were drawn from |
| `preview` | the seed with which an author is trying their own draft |
| `answer` | a choice in one of the tour's exercises |
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl

import streamlit as st

from attention_core.attention import AttentionTrace
from attention_core.errors import InputError
from attention_core.io import homework, links
from attention_core.io.lesson_files import PLAYING, of_the_view
from attention_core.io.lessons import Exercise, Stop
from attention_core.ui.shell.lessons import draft, sources
from attention_core.ui.shell.lessons.built_in import TOUR
from attention_core.ui.shell.lessons.sources import LESSONS_PAGE, Source
from attention_core.ui.visit import address, record, state
from attention_core.ui.visit.session import visit

FINISHED = "finished"  # on the Lessons page: the visitor has just come from the last stop


@dataclass(frozen=True)
class Place:
    source: Source
    index: int

    @property
    def stop(self) -> Stop:
        return self.source.lesson.stops[self.index]

    @property
    def varies(self) -> bool:
        return self.stop.varies and homework.can_vary(self.stop.page, self.stop.values)

    @property
    def seed(self) -> int | None:
        """Whose numbers the stop shows. None if they are the author's, or the browser has yet to say."""
        if not self.varies:
            return None
        return self.source.preview_seed if self.source.is_preview else record.seed()

    @property
    def is_waiting(self) -> bool:
        return not record.has_arrived() and (state.is_chosen("preview") or (self.varies and self.seed is None))

    def view(self) -> dict[str, str]:
        """The page's values, as the stop has them for this student."""
        seed = self.seed
        return dict(self.stop.values) if seed is None else homework.own_values(self.stop.page, self.stop.values, seed)

    @property
    def keeps_work(self) -> bool:
        """An author's preview and a presentation show each stop as it was written, and record nothing."""
        return not (self.source.is_preview or address.is_presenting())

    def names(self) -> dict[str, str]:
        """What says, in any address, that the page is on this stop."""
        lesson = {} if self.source.built_in is TOUR else {"lesson": self.source.value}
        return {"tour": self.source.stop_names[self.index]} | lesson


@dataclass
class _Arrival:
    place: Place | None = None


def arrive() -> Place | None:
    """The stop that this page is on, if any. Call it once, before the browser gets its orders."""
    page = state.current()
    place = page.memory(_Arrival).place = _find() if state.is_chosen("tour") and not page.elsewhere else None
    page.asks_before_download = bool(place and place.source.is_strangers)
    if page.name == LESSONS_PAGE:
        record.refresh_on_arrival()
    elif not page.name or place:
        record.ask_browser()
    if place is None:
        return None
    if place.stop.question or place.varies or state.is_chosen("preview"):
        record.refresh_on_arrival()
    if place.keeps_work and not (place.is_waiting or visit().orders.go):  # Finish may just have cleared it
        place.source.note_stop(place.index)
    if place.keeps_work and address.has_acted():
        work = address.query_of(of_the_view(page.chosen), visit()) if is_changed(place) else {}
        record.write(place.source.work_at(place.index), address.as_text(work))
    if "tour" in page.unclaimed:  # a link may name the stop and nothing else
        page.chosen = dict(place.stop.values) | page.chosen
    if place.seed is not None and state.latest("student") != str(place.seed):  # the address was someone else's
        page.chosen = _steering(page.chosen) | place.view() | {"student": str(place.seed)}
    page.unclaimed -= PLAYING
    return place


def here() -> Place | None:
    """What `arrive` found."""
    return state.current().memory(_Arrival).place


def go_to(source: Source, index: int, **more: str) -> None:
    """From a callback. A stop at which the visitor changed something opens as they left it."""
    place = Place(source, index)
    keeps_work = place.keeps_work and links.PRESENT not in more
    work = record.read(source.work_at(index)) if keeps_work else ""
    view = links.from_query(dict(parse_qsl(work, keep_blank_values=True)), place.stop.page).values if work else {}
    values = place.names() | (view or place.view()) | more
    question = place.stop.question
    if isinstance(question, Exercise) and record.read(f"answer.{question.name}") and keeps_work and not view:
        values |= question.then
    seeds = {"student": place.seed, "preview": source.preview_seed}
    state.go(place.stop.page, values | {name: str(seed) for name, seed in seeds.items() if seed is not None})


def unrecorded_answers() -> dict[str, str]:
    """Those of a preview or a presentation. They last until the next one starts."""
    return st.session_state.setdefault("unrecorded_answers", {})


def start(source: Source, index: int = 0, **more: str) -> None:
    unrecorded_answers().clear()
    go_to(source, index, **more)


def finish(place: Place) -> None:
    if place.keeps_work:
        place.source.note_stop(None)
        state.go(LESSONS_PAGE, {"lesson": place.source.value, FINISHED: 1})
    else:
        open_outline(place)


def leave(place: Place) -> None:
    """Home leads back to our lessons. Only the address holds any other, so that one is left by way of its outline."""
    if place.source.built_in:
        state.go_back_to_own_work(place.stop.page, otherwise=of_the_view(state.current().chosen))
    else:
        open_outline(place)


def open_outline(place: Place) -> None:
    if place.source.is_preview:
        state.go(LESSONS_PAGE, {"lesson": draft.MINE, "stop": place.index + 1})
    else:
        state.go(LESSONS_PAGE, {"lesson": place.source.value})


def is_changed(place: Place) -> bool:
    return of_the_view(state.current().chosen) != place.view()


def has_other_numbers(place: Place) -> bool:
    """Choosing a step or a cell to look at changes no number."""
    return _numbers_in(state.current().chosen) != _numbers_in(place.view())


def restore_view(place: Place) -> None:
    state.replace(dict.fromkeys(of_the_view(state.current().chosen)) | place.view())


def note_trace(trace: AttentionTrace, queries: Sequence[str], keys: Sequence[str]) -> None:
    """The hand lab's trace goes into the learner's record. A stop's own example never replaces one that is there."""
    place, numbers = here(), _numbers_in(state.current().chosen)
    examples = [place.view()] if place and not place.varies else []
    if place and isinstance(place.stop.question, Exercise):
        examples.append({**place.view(), **place.stop.question.then})
    has_none = record.has_arrived() and not record.read("trace")
    if numbers and (not place or place.keeps_work) and (has_none or numbers not in map(_numbers_in, examples)):
        record.note_trace(trace, queries, keys)


def _numbers_in(values: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in of_the_view(values).items() if name not in ("step", "row", "column")}


def _find() -> Place | None:
    page = state.current()
    try:
        source = sources.find(state.text("lesson") if state.is_chosen("lesson") else TOUR.name)
    except InputError as problem:
        page.notes.append(str(problem))
        page.chosen = of_the_view(page.chosen)
        page.shown.clear()
        return None
    if source.value == draft.packed():
        source = replace(source, preview_seed=record.as_seed(state.latest("preview")))
    on_this_page = [
        name for name, stop in zip(source.stop_names, source.lesson.stops, strict=True) if stop.page == page.name
    ]
    name = state.option("tour", on_this_page, "")
    return Place(source, source.stop_names.index(name)) if name else None


def _steering(values: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in values.items() if name in PLAYING}
