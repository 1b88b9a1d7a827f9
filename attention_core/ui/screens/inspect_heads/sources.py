"""The sources of the pinned cell's score: under "Why this weight?", or beside the picture."""

from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.inspect_heads.chosen import Chosen
from attention_core.ui.visit import state
from attention_core.ui.visit.calls import Call
from attention_core.ui.widgets import controls, score_sources
from attention_core.ui.widgets.prompt_input import Asked
from attention_core.ui.widgets.score_sources import Cell, Scene


def are_beside() -> bool:
    return state.latest("beside", "0").lower() in ("1", "true")


def draw(chosen: Chosen, asked: Asked | None, beside: DeltaGenerator, below: DeltaGenerator) -> list[Call[Any]]:
    card = chosen.run.card
    if asked is None or card.modality != "text":
        return []
    with below:
        st.subheader(say("Where does this score come from?"), anchor=False)
        if card.sources_limitation:
            score_sources.explain_limitation(card)
            return []
    is_beside = state.flag("beside")
    with beside if is_beside else below:
        calls = _sources(chosen, asked, top=3 if is_beside else 5)
    with below:
        controls.toggle("beside", say("Show the sources beside the picture"))
    return calls


def _sources(chosen: Chosen, asked: Asked, top: int) -> list[Call[Any]]:
    if chosen.head is None:
        prose.small(say("A score belongs to one head. Choose a head in place of the mean."))
        return []
    if (pair := _pair(chosen, chosen.head)) is None:
        prose.small(say("This cell is masked, so it has no score. Choose a cell that is not."))
        return []
    tokens, prompt, answer = chosen.stack.keys, asked.argument, asked.reply or chosen.run.written
    if asked.generate and chosen.run.seen is None:  # as text, what the model wrote might be cut up in another way
        prompt, answer = list(tokens.ids), ""
    cell = Cell(chosen.layer, chosen.head, *pair)
    return score_sources.draw(Scene(asked.card, prompt, tokens.labels, cell, answer), top)


def _pair(chosen: Chosen, head: int) -> tuple[int, int] | None:
    """The pinned cell, or the row's largest. Of merged words, their strongest pair of tokens."""
    shown, pin = chosen.shown, chosen.pin
    row = shown.telling_row() if pin.row is None else pin.row
    column = int(shown.values[row].argmax()) if pin.column is None else pin.column
    queries, keys = shown.rows.positions[row], shown.columns.positions[column]
    trace = chosen.run.layer(chosen.layer).trace(head, slice(queries.start, queries.stop))
    weights = np.where(trace.allowed, trace.weights, -1)[:, keys.start : keys.stop]
    query, key = np.unravel_index(weights.argmax(), weights.shape)
    return None if weights.max() < 0 else (queries[query], keys[key])
