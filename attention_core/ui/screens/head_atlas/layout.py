"""Where the atlas puts things: the picture first, with the choices beside it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core.arrays import Floats
from attention_core.figures.grid import GridFigure, Values
from attention_core.models.card import Card, Head
from attention_core.models.catalogue import GPT2
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.visit import state
from attention_core.ui.widgets import controls, show


@dataclass(frozen=True)
class Layout:
    summary: DeltaGenerator
    picture: DeltaGenerator
    question: DeltaGenerator
    choices: DeltaGenerator

    @classmethod
    def make(cls) -> Self:
        summary = st.container()
        picture, side = st.columns([5, 4], gap="medium")
        return cls(summary, picture, side.container(horizontal=True), side)


def best_head(card: Card, scores: Floats) -> Head:
    """`scores` has a number for each head, layer by layer."""
    return divmod(int(np.nanargmax(scores)), card.shape()[1])


def chosen_head(card: Card, default: Head) -> Head:
    layers, heads = card.shape()
    head = state.integer("layer", default[0], 0, layers - 1), state.integer("head", default[1], 0, heads - 1)
    return default if head[0] in card.empty_layers else head


def draw_map(card: Card, title: str, values: Values, head: Head, note: str = "") -> None:
    """The page's main picture: a number for each head. A click chooses the head for the profile."""
    heads = card.shape()[1]
    figure = GridFigure.of_heads(
        "map", title, card.shape(), values, selected=head[0] * heads + head[1], note=note, without=card.empty_layers
    )
    show.figure(figure, lambda index: state.update(layer=index // heads, head=index % heads), lead=True)


def offer_gpt2(reason: str) -> None:
    """Why this model cannot show something, and the way to one that can."""
    st.info(prose.literal(reason))
    controls.action(say("Try it on GPT-2"), {"model": GPT2}, icon=":material/swap_horiz:")
