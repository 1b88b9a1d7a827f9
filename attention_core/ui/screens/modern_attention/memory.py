"""A memory of fixed size: writing it, overwriting it, forgetting, and how much it can hold."""

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core.experiments.modern import memory
from attention_core.experiments.modern.memory import AGES, ANIMALS, COUNTS, FACTS, PLACES, RULES, WIDTH, Step
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.figures.film import Cells, Facts, Film, Frame
from attention_core.figures.flow import Box, Flow, Stage
from attention_core.figures.frames import Frames
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.kernels import plain
from attention_core.phrases import phrase, said, say, say_as
from attention_core.ui.screens.modern_attention.framing import explain, pick_part, problem, quickly
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show

_METHODS = {
    "softmax": phrase("Softmax"),
    "linear": phrase("Linear"),
    "delta": phrase("Delta rule"),
    "gated": phrase("Gated delta"),
}
_EQUATIONS = {
    "linear": "S ← S + kᵀv",
    "delta": "S ← S + β kᵀ(v − k S)",
    "gated": "S ← αS + β kᵀ(v − k αS)",
}
_ASKED = ANIMALS[:2]


def draw(top: DeltaGenerator) -> None:
    if pick_part(top, {"writing": say("Writing and reading"), "recall": say("How much fits")}) == "writing":
        _draw_writing(top)
    else:
        _draw_recall(top)


def _draw_writing(top: DeltaGenerator) -> None:
    problem(top, say("A cache grows with every word. Can one small table hold the past instead?"))
    picture = st.container()
    with controls.row():
        beta = controls.slider("beta", say("Strength of a write, β"), 0.1, 1.0, 1.0, step=0.1, width=220)
        decay = controls.slider("decay", say("Share that the gate keeps, α"), 0.1, 1.0, 0.5, step=0.1, width=220)
    telling = quickly(memory.story, beta, decay)
    steps = serving.answer(telling)
    captions = [f"{said(_METHODS[each.rule])} {each.fact + 1}/{len(FACTS)}" for each in steps]
    number = state.integer("step", len(FACTS), 1, len(steps))
    player = Frames("step", say("Facts written"), range(1, len(steps) + 1), captions, number, seconds=2.2)
    with picture:
        show.figure(Film("writing", player, [_writing_frame(step, decay) for step in steps]))
    explain(
        "writing",
        telling[number - 1].attribute("state"),
        memory.writer,
        plain.delta_write,
        plain.delta_rule,
    )


def _writing_frame(step: Step, decay: float) -> Frame:
    animal, place = FACTS[step.fact]
    key = Table("key", say("Key"), step.key[None], [""], ANIMALS, animal, UNIT, "key", digits=0)
    value = Table("value", say("Value"), step.value[None], [""], PLACES, place, UNIT, "value", "", "value", 0)
    held = Table("state", say("State"), step.state, ANIMALS, PLACES, "S", UNIT, "", "key", "value")
    answers = [
        Table(
            f"read_{asked}",
            say("Where is the {animal}?", animal=asked),
            row[None],
            [asked],
            PLACES,
            "",
            UNIT,
            "query",
            column_role="value",
        )
        for asked, row in zip(_ASKED, step.state, strict=False)
    ]
    stages = [
        Stage(say("Write: {animal} → {place}", animal=animal, place=place), [Box(key), Box(value)]),
        Stage(say("The memory"), [Box(held, ["key", "value"], ANIMALS.index(animal))], is_stored=True),
        Stage(say("Read with a query: q S"), [Box(table, ["state"]) for table in answers]),
    ]
    cached = (step.fact + 1) * (len(ANIMALS) + len(PLACES))
    sizes = [(say("In this state"), str(step.state.size)), (say("A KV cache would hold"), str(cached))]
    flow = Flow("writing", say("Writing and reading a state"), stages)
    return Frame(
        _writing_sentence(step, decay), [flow], [Facts(say("Numbers stored"), sizes)], equation=_EQUATIONS[step.rule]
    )


def _writing_sentence(step: Step, decay: float) -> str:
    animal, place = FACTS[step.fact]
    fact = {"animal": animal, "place": place}
    if step.fact == len(FACTS) - 1:
        cat = {"old": step.state[0, 0], "new": step.state[0, 1]}
        return {
            "linear": say(
                "The cat moves to the bed, but linear attention can only add. So it now recalls both “mat” "
                "({old:.2f}) and “bed” ({new:.2f}).",
                **cat,
            ),
            "delta": say(
                "The cat moves to the bed. The delta rule first takes out the old place, so it now recalls “mat” at"
                " {old:.2f} and “bed” at {new:.2f}.",
                **cat,
            ),
            "gated": say(
                "With the gate, old facts fade even if nothing replaces them: the dog's is down to {left:.2f}.",
                left=step.state[1, 1],
            ),
        }[step.rule]
    return {
        "linear": say("Linear attention adds key × value to the state. The row of “{animal}” gains “{place}”.", **fact),
        "delta": say(
            "The delta rule reads “{animal}” first, and writes only what is missing: here, all of “{place}”.", **fact
        ),
        "gated": say(
            "The gate multiplies the whole state by {decay:g}. Then “{place}” is written for “{animal}”.",
            decay=decay,
            **fact,
        ),
    }[step.rule]


def _draw_recall(top: DeltaGenerator) -> None:
    problem(top, say("A state of fixed size must fill up, however it is written."))
    picture = st.container()
    with controls.row():
        decay = controls.slider("kept", say("Share that the gate keeps, α"), 0.8, 1.0, 0.95, step=0.01, width=220)
        seed = controls.seed()
    recalling = call(memory.recall, decay, seed).run_in("worker")
    found = serving.answer(recalling)
    shares = found["recall"].to_numpy().reshape(len(COUNTS), 1 + len(RULES), AGES)
    lines = [Line(name, COUNTS, shares[:, i].mean(axis=1)) for i, name in enumerate(_METHODS.values())]
    description = say("Softmax recalls every fact. A fixed state recalls fewer as more are stored")
    across, up = Ruler(say("facts stored"), log=True, ticks=COUNTS), Ruler("", percent=True)
    curves = Curves("recall", say("Facts recalled"), description, across, up, lines, height=280)
    captions = [say("{count} facts", count=count) for count in COUNTS]
    count = int(state.option("facts", list(map(str, COUNTS)), "128"))
    frames = [_recall_frame(*each, curves) for each in zip(COUNTS, shares, strict=True)]
    with picture:
        show.figure(Film("recall", Frames("facts", say("Facts written"), COUNTS, captions, count, 0.9), frames))
    exports().add_table("recall", curves.title, found)
    explain("recall", recalling, memory.recall)


def _recall_frame(count: int, shares: np.ndarray, curves: Curves) -> Frame:
    ages = [say("oldest"), say_as("facts", "older"), say_as("facts", "newer"), say("newest")]
    note = say("the facts in four equal groups")
    table = Table(
        "by_age",
        say("Recall by age"),
        shares,
        list(_METHODS.values()),
        ages,
        note,
        UNIT,
        row_role="muted",
        column_role="",
    )
    sizes = [(say("A fixed state"), f"{WIDTH * WIDTH:,}"), (say("Softmax's KV cache"), f"{2 * WIDTH * count:,}")]
    sentence = say(
        "Of {count} facts, softmax recalls {softmax:.0%} and the best fixed state {best:.0%}.",
        count=count,
        softmax=shares[0].mean(),
        best=shares[1:].mean(axis=1).max(),
    )
    return Frame(sentence, [curves], [Cells(table), Facts(say("Numbers stored"), sizes)], count)
