"""The connected picture, and the numbers behind it."""

import streamlit as st

from attention_core.figures import formula
from attention_core.figures.multi_head import MultiHeadFigure
from attention_core.phrases import say
from attention_core.ui.visit import keeper, state
from attention_core.ui.widgets import show, traces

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
    data = figure.data() | {"lit": state.option("lit", ["", *paths], ""), "formula": formula.words()}
    traces.offer_tables(figure.head_tables())
    keeper.mount("multi_head", "flow", data | {"shows": show.digest(data)})


def numbers(figure: MultiHeadFigure) -> None:
    fold = st.expander(
        say("The output in numbers"), icon=":material/table:", key="multi_head.numbers", on_change="rerun"
    )
    if fold.open:
        with fold:
            show.matrices("outputs", figure.output_tables())
    else:
        traces.offer_tables(figure.output_tables())
