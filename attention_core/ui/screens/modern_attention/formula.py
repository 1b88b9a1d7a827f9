"""A formula of your own, on a toy sentence."""

from dataclasses import replace

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core import AttentionTrace, InputError, formulas
from attention_core.experiments.modern import own_formula
from attention_core.experiments.modern.own_formula import HEADS, WORDS
from attention_core.figures.film import Cells, Film, Frame
from attention_core.figures.frames import Frames
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.phrases import say
from attention_core.ui.screens.modern_attention.framing import explain, quickly
from attention_core.ui.visit import serving, state
from attention_core.ui.widgets import controls, formula_field, show


def draw(top: DeltaGenerator) -> None:
    formula, mistakes = formula_field.pick_formula(is_live=True)
    picture = st.container()
    with controls.row():
        st.button(say("Try it in a real model"), on_click=_to_ablation, type="primary", icon=":material/arrow_forward:")
        is_causal = controls.toggle("causal", say("Causal mask"), True)
        layer, seed = controls.number("layer", say("Layer"), 0, 255, 0, width=130), controls.seed()
    formula_field.reference()
    rescoring = quickly(own_formula.in_each_head, formula, layer, is_causal, seed)
    original = own_formula.in_each_head("score", layer, is_causal, seed)[0]
    head = state.integer("head", 0, 0, HEADS - 1)
    player = Frames(
        "head", say("Head"), range(HEADS), [say("Head {head}", head=each) for each in range(HEADS)], head, 0.9
    )
    before = Cells(_weights("original", say("Original weights"), original))
    try:
        changed = serving.answer(rescoring)
    except InputError:  # the picture holds still, for a formula is wrong half of the time while it is being typed
        blank = replace(before.table, id="weights", title=say("With your formula"), values=np.nan * original.weights)
        frame = Frame(say("The pattern will appear once the formula is complete."), [Cells(blank)], [before])
        with picture:
            show.draft(Film("formula", player, [frame] * HEADS))
        with formula_field.mistakes_in(mistakes):
            raise
    frames = [
        Frame(_sentence(original, each), [Cells(_weights("weights", say("With your formula"), each))], [before])
        for each in changed
    ]
    with picture:
        show.figure(Film("formula", player, frames, equation=formula))
    formula_field.offer_score_mod(formula)
    explain("formula", rescoring[head].attribute("weights"), formulas.rescored_attention, formulas.rescored)


def _to_ablation() -> None:
    state.go("ablation", {"experiment": "formula", "formula": formula_field.latest()})


def _weights(id: str, title: str, trace: AttentionTrace) -> Table:
    return Table(id, title, np.where(trace.allowed, trace.weights, np.nan), WORDS, WORDS, scale=UNIT, masked_text="")


def _sentence(original: AttentionTrace, changed: AttentionTrace) -> str:
    if empty := [word for word, row in zip(WORDS, changed.allowed, strict=True) if not row.any()]:
        return say(
            "The formula blocks every key of “{query}”, so its weights and its output are all 0.", query=empty[0]
        )
    moved = np.abs(changed.weights - original.weights)
    if moved.max() < 0.005:
        return say("In this head the formula changes no weight by as much as 0.01.")
    query, key = np.unravel_index(moved.argmax(), moved.shape)
    return say(
        "The largest change: the weight that “{query}” gives to “{key}” goes from {before:.2f} to {after:.2f}.",
        query=WORDS[query],
        key=WORDS[key],
        before=original.weights[query, key],
        after=changed.weights[query, key],
    )
