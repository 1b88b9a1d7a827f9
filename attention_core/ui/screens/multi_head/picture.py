"""The connected picture, and the numbers behind it."""

from dataclasses import replace

import streamlit as st

from attention_core.figures.multi_head import MultiHeadFigure
from attention_core.figures.table import Tables
from attention_core.phrases import say
from attention_core.ui.visit import state
from attention_core.ui.widgets import show

# A sentence for each length. The words only name the rows: their vectors are random.
SENTENCES = (
    "Cats",
    "Cats eat",
    "Cats eat fish",
    "The cat ate fish",
    "The cat ate a fish",
    "The cat ate a big fish",
    "The old cat ate a big fish",
    "The old cat ate a big red fish",
)
OTHER_SENTENCES = (
    "Miaou",
    "Il mange",
    "Le chat mange",
    "Le chat a mangé",
    "Le chat a tout mangé",
    "Le chat a mangé un poisson",
    "Le chat a mangé un gros poisson",
    "Le vieux chat a mangé un gros poisson",
)


def words(length: int) -> list[str]:
    return SENTENCES[length - 1].split()


def other_words(length: int) -> list[str]:
    return OTHER_SENTENCES[length - 1].split()


def draw(figure: MultiHeadFigure) -> None:
    paths = [f"word-{i}" for i in range(len(figure.queries))] + [f"head-{h}" for h in range(figure.heads)]
    show.figure(replace(figure, lit=state.option("lit", ["", *paths], "")))


def numbers(figure: MultiHeadFigure) -> None:
    fold = st.expander(
        say("The output in numbers"), icon=":material/table:", key="multi_head.numbers", on_change="rerun"
    )
    if fold.open:
        with fold:
            show.figure(Tables(*figure.output_tables()))
    else:
        show.offer(*figure.output_tables())
