"""A student's answers, in their record. The first answer stands."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Literal

import streamlit as st

from attention_core.experiments.exercises import EXERCISES
from attention_core.io.lessons import MAX_TITLE, Exercise
from attention_core.io.record import Answer, file_name, markdown_record
from attention_core.phrases import in_this_language, say, sentences
from attention_core.ui import prose
from attention_core.ui.shell.lessons import player
from attention_core.ui.shell.lessons.built_in import TOUR
from attention_core.ui.shell.lessons.player import Place
from attention_core.ui.shell.lessons.sources import Source
from attention_core.ui.visit import address, record, serving
from attention_core.ui.visit.calls import call
from attention_core.ui.visit.session import visit
from attention_core.ui.widgets import controls

_Look = Literal["primary", "secondary", "tertiary"]
_EXERCISE_STOPS = {
    stop.question.name: number
    for number, stop in enumerate(TOUR.stops.values(), 1)
    if isinstance(stop.question, Exercise)
}


def name_of(place: Place) -> str:
    """An answer outlasts edits to the rest of its lesson, and to its stop's title and note."""
    source, stop = place.source, place.stop
    if isinstance(stop.question, Exercise):
        return f"answer.{stop.question.name}"
    if source.built_in:
        return f"answer.{source.value}.{source.stop_names[place.index]}"
    asked = json.dumps([source.lesson.title, asdict(replace(stop, title="", note=""))], sort_keys=True)
    return f"answer.{address.digest(asked.encode())}"


def stored(place: Place) -> str:
    """An exercise's choice, or any other answer as JSON."""
    if not place.keeps_work:
        return player.unrecorded_answers().get(name_of(place), "")
    return record.read(name_of(place))


def answer_to(place: Place) -> Answer | None:
    question = place.stop.question
    return to_exercise(question.name, stored(place)) if isinstance(question, Exercise) else _read(stored(place))


def store(place: Place, answer: Answer | str) -> None:
    text = answer if isinstance(answer, str) else json.dumps(asdict(answer), ensure_ascii=False)
    if place.keeps_work:
        record.write(name_of(place), text)
    else:
        player.unrecorded_answers()[name_of(place)] = text


def to_exercise(name: str, chosen: str) -> Answer | None:
    exercise = EXERCISES[name]
    if chosen not in exercise.choices:
        return None
    right, why = serving.answer(call(exercise.solve).run_in("here"))
    labels = exercise.choices[chosen], exercise.choices[right]
    return Answer(
        TOUR.title, _EXERCISE_STOPS[name], exercise.question, *labels, chosen == right, why, out_of=len(_EXERCISE_STOPS)
    )


def hand_in(source: Source, look: _Look) -> None:
    """The student's name, and the download."""
    name = record.read("name")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tie = controls.tied("name", name, lambda typed: record.write("name", typed[:MAX_TITLE]))
        st.text_input(say("Your name"), name, MAX_TITLE, autocomplete="name", **tie)
        record_button(source, say("Download my record"), look)
    prose.small(
        sentences(
            "" if name.strip() else say("Type your name first, so that your teacher knows whose record it is."),
            say("Send the file to your teacher to hand it in."),
            say("Only this browser has your answers, and Safari erases them after 7 days without a visit."),
        )
    )


def record_button(source: Source, label: str, look: _Look) -> None:
    with_trace = source.built_in is TOUR  # homework is about its questions
    st.download_button(
        label,
        in_this_language(partial(written_out, visit().record, with_trace)),  # on the click, with this run's answer
        file_name(record.read("name")),
        "text/markdown",
        key="record",
        on_click="ignore",
        type=look,
        icon=":material/download:",
    )


def written_out(entries: Mapping[str, str], with_trace: bool = False) -> str:
    answers = []
    for key, text in list(entries.items()):
        if key.startswith("answer."):
            name = key.removeprefix("answer.")
            answers.append(to_exercise(name, text) if name in EXERCISES else _read(text))
    found = [answer for answer in answers if answer]
    trace = record.trace_in(entries) if with_trace else None
    return markdown_record(found, trace, entries.get("name", ""), entries.get("seed", ""))


def _read(text: str) -> Answer | None:
    try:
        return Answer(**json.loads(text))
    except (TypeError, ValueError):  # there is none yet, or the browser's copy is damaged
        return None
