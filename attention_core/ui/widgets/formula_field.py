"""Typing a formula for the scores: its field, its presets, its mistakes and its export."""

import html
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core import formulas
from attention_core.experiments.modern.own_formula import PRESETS
from attention_core.formulas.parsing import MAX_LENGTH
from attention_core.phrases import said, say
from attention_core.ui import prose
from attention_core.ui.visit import state
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import controls

_DEFAULT = PRESETS["ALiBi"]


def pick_formula(is_live: bool) -> tuple[str, DeltaGenerator]:
    """The formula, and the place under it for its mistakes. With `is_live` it is given as the visitor types."""
    with (place := st.container(key="formula_field", gap="xsmall")):
        formula = controls.text(
            "formula", say("Your own formula for each score"), _DEFAULT, live=is_live, autocomplete="off"
        )
    titles = {typed: said(title) for title, typed in PRESETS.items()}
    lit = formula if formula in titles else None
    change = state.update if lit else state.replace  # only the visitor's own formula is worth an offer to undo
    tie = controls.tied("formula_preset", lit, lambda typed: change({"formula": typed or lit}))
    st.pills(
        say("Examples"),
        list(titles),
        default=lit,
        format_func=titles.__getitem__,
        label_visibility="collapsed",
        **tie,
    )
    return formula, place


def latest() -> str:
    return state.latest("formula", _DEFAULT)


def reference() -> None:
    prose.in_depth("modern_attention", "What a formula can hold")


@contextmanager
def mistakes_in(place: DeltaGenerator) -> Iterator[None]:
    """Like `prose.errors_in`, and the formula is written out with the mistake marked."""
    with prose.errors_in(place):
        try:
            yield
        except formulas.FormulaError as error:
            text = error.formula[: 2 * MAX_LENGTH]
            before, wrong, after = map(
                html.escape, (text[: error.start], text[error.start : error.end], text[error.end :])
            )
            place.html(
                f'<div class="al-mistake" role="alert"><code>{before}<mark>{wrong or "&nbsp;"}</mark>{after}</code>'
                f"<p>{html.escape(said(error.problem))}</p></div>"
            )
            raise prose.Halt from error


def offer_score_mod(formula: str) -> None:
    """The other exports name the formula too."""
    exports().add_note(say("Formula: {formula}", formula=formula))
    exports().files["score_mod.py"] = Offer(
        say("FlexAttention score_mod"), lambda: formulas.score_mod_source(formula).encode()
    )
