"""Below the map of roles: every head by two roles, and the sentences where one head shows a role most and least."""

from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core.analysis.atlas.roles import ROLES, Roles
from attention_core.figures.head_points import HeadPoints
from attention_core.models.card import Card, Head
from attention_core.phrases import said, say, together
from attention_core.ui import prose
from attention_core.ui.widgets import controls, head_results, show

_LONGEST_SENTENCE = 140  # characters


@dataclass(frozen=True)
class Details:
    points: DeltaGenerator
    sentences: DeltaGenerator
    other_role: str
    seed: int


def ask() -> Details:
    points, sentences = st.columns([5, 4], gap="medium")
    with points, st.container(horizontal=True):
        other = controls.menu("against", say("Second role to plot"), ROLES, "entropy", width=220)
        hint = say(
            "The duplicate-token and induction scores are measured on repeated random tokens. The seed chooses them."
        )
        return Details(points, sentences, other, controls.seed(0, help=hint))


def draw(details: Details, card: Card, found: Roles, role: str, head: Head) -> None:
    strongest = found.examples(head, role)
    text = strongest[0][0] if strongest else found.corpus.sentences[0].text
    linked = head_results.with_links(found.table, card, text)
    with details.points:
        x, y = ((name, said(ROLES[name])) for name in (role, details.other_role))
        show.figure(HeadPoints("two_roles", say("Two roles"), linked, x, y, head_results.is_among(linked, [head])))
    with details.sentences:
        _sentences(card, found, role, head)
        head_results.open_button(card, text, head)
    columns = {name: show.decimals(title) for name, title in ROLES.items()}
    columns[f"{role}_sd"] = show.decimals(together("± ", ROLES[role]))
    head_results.folded_table("roles", say("Roles of every head"), linked, columns)


def _sentences(card: Card, found: Roles, role: str, head: Head) -> None:
    row = found.table.iloc[head[0] * card.shape()[1] + head[1]]
    prose.takeaway(
        say(
            "Head {layer}.{head}: {score:.3f} ± {spread:.3f} (standard deviation)",
            layer=head[0],
            head=head[1],
            score=row[role],
            spread=row[f"{role}_sd"],
        )
    )
    for title, is_strongest in ((say("Strongest"), True), (say("Weakest"), False)):
        if examples := found.examples(head, role, is_strongest):
            prose.listing(title, [(f"{score:.2f}", _cut(text)) for text, score in examples])


def _cut(text: str) -> str:
    return text if len(text) < _LONGEST_SENTENCE else f"{text[:_LONGEST_SENTENCE]}…"
