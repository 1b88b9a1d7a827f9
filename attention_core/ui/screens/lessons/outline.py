"""The page's picture: a lesson's stops in order. It is also what Export offers."""

import html
from dataclasses import replace
from functools import partial
from operator import add

import streamlit as st

from attention_core.figures.outline import OutlineFigure, Station
from attention_core.io import homework, lessons
from attention_core.io.lesson_files import pack, write_lesson
from attention_core.io.lessons import Choice, Lesson, Number, Stop, outline
from attention_core.languages import ENGLISH
from attention_core.models.catalogue import title_of
from attention_core.phrases import listed, say, say_count, sentences, speaking
from attention_core.ui import prose
from attention_core.ui.shell.lessons import answers, draft, player
from attention_core.ui.shell.lessons.player import Place
from attention_core.ui.shell.lessons.sources import Source, page_title
from attention_core.ui.visit import state
from attention_core.ui.visit.calls import at_once, given
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.visit.session import Event
from attention_core.ui.visit.sitemap import PAGES
from attention_core.ui.widgets import show

FILE_NAME = "attention-lab-lesson.json"


def heading(title: str) -> None:
    st.html(f'<h2 class="al-lesson-title" dir="auto">{html.escape(title)}</h2>')


def as_plain(source: Source) -> Lesson:
    return source.built_in.as_lesson() if source.built_in else source.lesson


def draw(source: Source, chosen: int | None) -> None:
    """A click opens a stop, or in the visitor's own lesson chooses it for editing."""
    lesson = as_plain(source)
    stations = [_station(Place(source, index), stop.note) for index, stop in enumerate(lesson.stops)]
    if source.is_preview:
        stations = [replace(station, id=id) for station, id in zip(stations, draft.stop_ids(), strict=True)]
    figure = OutlineFigure("outline", source.title, stations, chosen, source.is_preview)
    on_event = _edit if source.is_preview else lambda event: player.start(source, event["index"])
    show.figure(figure, on_event, lead=True)
    exports().tables[figure.id] = Offer(say("The stops"), partial(lessons.outline, lesson))
    exports().files[FILE_NAME] = Offer(say("The lesson as a file"), partial(write_lesson, lesson))


def reading(lesson: Lesson) -> str:
    asked = sum(stop.asked is not None for stop in lesson.stops)
    models = list(dict.fromkeys(title_of(name)[:60] for stop in lesson.stops for name in _models(stop)))
    return sentences(
        say_count(
            "This lesson has {count} stop (a page with a note).",
            "This lesson has {count} stops (each is a page with a note).",
            len(lesson.stops),
        ),
        say_count("It asks {count} question.", "It asks {count} questions.", asked) if asked else "",
        say("It uses these models: {models}.", models=listed(models)) if models else say("It needs no model."),
    )


def show_code(source: Source) -> None:
    with speaking(ENGLISH):
        lesson = given("lesson", as_plain(source))
    link = at_once(add, "/lessons?lesson=", at_once(pack, lesson))
    show.code(at_once(outline, lesson), homework.own_values, printed=[link])


def _models(stop: Stop) -> list[str]:
    default = PAGES[stop.page].model if stop.page else ""
    others = [value for name, value in stop.values.items() if name.startswith("model_") and value]
    return [stop.values.get("model", default), *others] if default else []


def _station(place: Place, note: str) -> Station:
    stop, tags = place.stop, []
    if stop.asked:
        kinds = {Choice: say("Multiple choice"), Number: say("Numeric answer")}
        tags.append(kinds.get(type(stop.asked), kinds[Choice]))
    if place.varies:
        tags.append(say("Different for each student"))
    if stop.asked and not place.source.is_preview and (answer := answers.answer_to(place)):
        tags.append(say("Answered: right") if answer.is_right else say("Answered"))
    warnings = [sentences(say("The question is left out until it is finished."), stop.lack)] if stop.lack else []
    if stop.uploads:
        names = listed(map(prose.quoted, stop.uploads))
        warnings.append(say("This stop needs the author's file {names}.", names=names))
    return Station(place.source.stop_title(place.index), page_title(stop.page), note, tags, sentences(*warnings))


def _edit(event: Event) -> None:
    id, index = event["id"], draft.index_of(event["id"])
    if index is None:  # another tab has removed it
        return
    if event["act"] == "move":
        draft.move(id, index := int(event["to"]))
    elif event["act"] == "remove":
        draft.remove(id)
    state.update(lesson=draft.MINE, stop=index + 1)
