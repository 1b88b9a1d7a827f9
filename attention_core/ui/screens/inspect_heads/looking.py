"""A prompt with a picture: where each word of the answer looked, and the way to the vision tower's own heads."""

from dataclasses import dataclass

import streamlit as st

from attention_core import analysis
from attention_core.arrays import Floats
from attention_core.figures.looks import LooksFigure, Shown
from attention_core.models import looking
from attention_core.models.run import Run
from attention_core.phrases import say, sentences
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.widgets import controls, model_picker, picture_results, pins, show
from attention_core.ui.widgets.prompt_input import Asked

_ABOUT_THE_STACK = (*pins.NAMES, "layer", "head", "looks", "measure", "sort", "tint")


@dataclass(frozen=True)
class Looked:
    figure: LooksFigure
    maps: Call[Floats]
    first_picked: int | None  # of the answer's tokens: the first of the word on screen


def tower(asked: Asked) -> Call[Run] | None:
    """The settled run of the vision tower, if the visitor has opened that."""
    if asked.prompt.image is None or state.option("stack", ["words", "tower"], "words") == "words":
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        _switch(say("Back to the answer"), None)
        prose.small(
            say(
                "The vision tower is the part of the model that reads the picture. Its patches look at one "
                "another before any word is read. Only the whole picture is shown, not its enlarged tiles."
            )
        )
    running = serving.settled(call(analysis.tower_run, asked.model, asked.prompt.image).named("run"))
    prose.small(sentences(*serving.answer(running).notes))
    return running


def show_looks(asked: Asked, running: Call[Run]) -> Looked | None:
    run = serving.answer(running)
    if run.seen is None or not looking.has_words(run):
        return None
    looks, finders = serving.answer(call(looking.looks_of, running)), picture_results.finders(asked)
    rows, columns = run.seen.shape
    word, patch = _index("answer_word", len(looks.words)), _index("patch", rows * columns)
    figure = LooksFigure("looks", say("Where the model looked"), looks, finders, _shown(run), word, patch)
    show.figure(figure, lead=True)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader(say("One head, token by token"), anchor=False)
        _switch(say("Open the vision tower's heads"), "tower")
    maps = call(analysis.word_maps, running, None if figure.choice == "mean" else list(figure.heads))
    query, boundary = looking.words_about(run)[1][figure.opening_word].start, run.stack().keys.boundary
    return Looked(figure, maps, query + 1 - boundary if boundary and looks.is_answer else None)


def _shown(run: Run) -> Shown:
    """One head is that of the Layer and Head menus, which are drawn further down."""
    choice = state.option("looks", ["finders", "mean", "head"], "finders")
    if choice != "head":
        return "mean" if choice == "mean" else "finders"
    usual, heads = model_picker.default_head(run.card.name), {f"{a}.{b}": (a, b) for a, b in run.card.heads()}
    return heads.get(f"{state.latest('layer', str(usual[0]))}.{state.latest('head', str(usual[1]))}", "mean")


def _index(name: str, count: int) -> int | None:
    chosen = state.integer(name, -1, -1, count - 1) if state.is_chosen(name) else -1
    return None if chosen < 0 else chosen


def _switch(label: str, stack: str | None) -> None:
    values = dict.fromkeys(_ABOUT_THE_STACK) | {"stack": stack}
    controls.action(label, values, icon=":material/swap_horiz:", type="tertiary", key="stack")
