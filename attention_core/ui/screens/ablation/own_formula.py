"""The visitor's own formula for the scores, inside a real model."""

from typing import Any

import streamlit as st

from attention_core.models.hooks.changing.interventions import Rescore
from attention_core.phrases import say
from attention_core.ui.screens.ablation.rewiring import pick_scope, show_the_change
from attention_core.ui.screens.ablation.subject import Subject
from attention_core.ui.visit import state
from attention_core.ui.visit.calls import Call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import formula_field


def rescore(subject: Subject) -> list[Call[Any]]:
    formula, mistakes = formula_field.pick_formula(is_live=False)
    outcome, choosing = st.columns([3, 2], gap="medium")
    with choosing:
        heads = pick_scope(subject)
        st.button(say("See its pattern on a toy sentence"), on_click=_to_the_lab, icon=":material/arrow_back:")
        formula_field.reference()
    with outcome, formula_field.mistakes_in(mistakes):
        found = show_the_change(subject, [Rescore(formula, heads)])
    formula_field.offer_score_mod(formula)
    if heads is not None:
        exports().left_out.append(
            say("The exported score_mod function acts in every head, and ignores your choice of heads.")
        )
    return [found.after]


def _to_the_lab() -> None:
    state.go("modern_attention", {"topic": "formula", "formula": formula_field.latest()})
