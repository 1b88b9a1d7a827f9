"""Choosing keys by content, against a fixed window."""

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core import modern
from attention_core.experiments.kernel_demos import WORDS
from attention_core.experiments.modern import choosing
from attention_core.experiments.modern.choosing import BUDGETS, Choice
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.figures.film import Cells, Film, Frame
from attention_core.figures.frames import Frames
from attention_core.figures.scale import UNIT, Scale
from attention_core.figures.table import Table
from attention_core.phrases import phrase, say
from attention_core.ui.screens.modern_attention.framing import explain, pick_part, problem, quickly
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show

_METHODS = {"top_k": phrase("Best keys"), "blocks": phrase("Best blocks"), "window": phrase("Fixed window")}


def draw(top: DeltaGenerator) -> None:
    method = pick_part(top, _METHODS)
    problem(top, say("Most keys get almost no weight, yet every one of them is read."))
    picture = st.container()
    with controls.row():
        nearness = controls.slider("nearness", say("Preference for near words"), 0.0, 1.0, 0.1, step=0.1, width=220)
        seed = controls.seed()
    trying = quickly(choosing.choices, nearness, seed)
    found = serving.answer(trying)
    lines = [Line(title, BUDGETS, [each[name].kept for each in found.values()]) for name, title in _METHODS.items()]
    description = say("The share of full attention's weight that lies on the chosen keys")
    across, up = Ruler(say("keys for each query"), ticks=BUDGETS), Ruler("", percent=True)
    curves = Curves("kept", say("Weight kept"), description, across, up, lines, height=210)
    budget = int(state.option("keys", list(map(str, BUDGETS)), "4"))
    captions = [say("{count} keys", count=each) for each in BUDGETS]
    player = Frames("keys", say("Keys for each query"), BUDGETS, captions, budget, seconds=1.1)
    with picture:
        show.figure(Film("choosing", player, [_frame(*each, method, curves) for each in found.items()], "masked"))
    exports().add_matrix(
        "sparse", say("Weights with only the chosen keys"), found[budget][method].weights, WORDS, WORDS
    )
    explain("top_k", trying[budget][method].attribute("weights"), modern.top_k, modern.top_blocks)


def _frame(budget: int, choices: dict[str, Choice], method: str, curves: Curves) -> Frame:
    shown, is_earlier = choices[method], np.tri(len(WORDS), dtype=bool)
    title, note = say("Full attention's weights"), say("grey keys are skipped")
    weights = Table(
        "weights", title, np.where(is_earlier, shown.full, np.nan), WORDS, WORDS, note, UNIT, masked_text=""
    )
    counts = np.array([[each.chosen.sum(), each.ranked] for each in choices.values()], float)
    columns, note = (
        [say("for attention"), say("for choosing keys")],
        say("full attention scores {pairs}", pairs=is_earlier.sum()),
    )
    work = Table(
        "work",
        say("Pairs scored"),
        counts,
        list(_METHODS.values()),
        columns,
        note,
        row_role="muted",
        scale=Scale("amount", 0, float(is_earlier.sum())),
        column_role="",
        digits=0,
    )
    sentence = say(
        "With {count} keys for each query, the best keys hold {top_k:.0%} of the weight, the best blocks {blocks:.0%} "
        "and a window {window:.0%}.",
        count=budget,
        **{name: each.kept for name, each in choices.items()},
    )
    return Frame(sentence, [Cells(weights, faint=~shown.chosen)], [curves, Cells(work)], budget)
