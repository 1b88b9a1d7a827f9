"""One training run, checkpoint by checkpoint."""

import streamlit as st

from attention_core.experiments import training
from attention_core.experiments.learners import AttentionLearner
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.figures.film import Cells, Film, Frame, Ribbons, Word
from attention_core.figures.frames import Frames
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.phrases import say
from attention_core.ui.screens.training import setup
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show


def draw() -> None:
    picture = st.container()
    with controls.row():
        trial = training.Trial(setup.pick_task(), d_k=setup.pick_width(16), seed=controls.seed())
    learning = call(training.train, trial).run_in("worker")
    history = serving.answer(learning)
    steps = history.curves["step"].tolist()
    shown = int(state.option("step", [str(step) for step in steps], "0"))
    curves = [
        Curves(
            column,
            ruler.title,
            say("{measure}, at each training step", measure=ruler.title),
            Ruler(say("step")),
            ruler,
            [Line("", steps, history.curves[column].to_numpy())],
            points=False,
            height=116,
        )
        for column, ruler in setup.measures().items()
    ]
    frames = [
        Frame(_sentence(step, accuracy), _pattern(history, at), curves, step)
        for at, (step, accuracy) in enumerate(zip(steps, history.curves["accuracy"], strict=True))
    ]
    captions = [say("Step {step}", step=step) for step in steps]
    with picture:
        show.figure(Film("watch", Frames("step", say("Training step"), steps, captions, shown, 0.25), frames, "plain"))
    exports().add_table("curves", say("Learning curves"), history.curves)
    setup.explain(learning.attribute("curves"), AttentionLearner)


def _sentence(step: int, accuracy: float) -> str:
    right = f"{accuracy:.0%}"
    if step == 0:
        return say(
            "Before training, it is right {right} of the time on test examples. Press Play to watch it learn.",
            right=right,
        )
    return say(
        "After {step} steps of training, it is right {right} of the time on test examples.", step=step, right=right
    )


def _pattern(history: training.History, at: int) -> list[Ribbons | Cells]:
    weights = history.weights[at]
    read = [Word(key, place, "key") for place, key in enumerate(history.keys)]
    written = [
        Word(guess, place, "value", "✓") if guess == wanted else Word(guess, place, "alert", f"≠ {wanted}")
        for place, (guess, wanted) in enumerate(zip(history.guesses[at], history.answers, strict=True))
    ]
    note = say("on this test example")
    return [
        Ribbons("answers", say("What it reads, and what it writes"), read, written, weights, len(read)),
        Cells(Table("weights", say("Weights"), weights, history.queries, history.keys, note, UNIT, digits=2)),
    ]
