"""The atlas's map of roles."""

from typing import Any

import numpy as np
import streamlit as st

from attention_core.analysis.atlas.roles import ROLES, SHARES, Roles, measure_roles
from attention_core.figures.grid import Values
from attention_core.figures.scale import UNIT, Scale
from attention_core.models.card import Card, Head
from attention_core.phrases import listed, phrase, say, say_count
from attention_core.server import known_roles
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.head_atlas import profile, role_details, sentences
from attention_core.ui.screens.head_atlas.layout import Layout, best_head, chosen_head, draw_map
from attention_core.ui.screens.head_atlas.subject import Subject
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call, call, loaded
from attention_core.ui.widgets import controls, corpus_picker, head_results

_IN_A_SENTENCE = {
    "previous_token": phrase("previous token"),
    "next_token": phrase("next token"),
    "self": phrase("self"),
    "special": phrase("first token or separator"),
    "punctuation": phrase("punctuation"),
    "duplicate_token": phrase("duplicate token"),
    "induction": phrase("induction"),
    "distance": phrase("mean distance"),
    "entropy": phrase("entropy"),
}


def draw(card: Card, layout: Layout) -> list[Call[Any]]:
    with layout.question:
        role = controls.menu("role", say("Role"), ROLES, "previous_token", resets=("layer", "head"), width=220)
    with layout.choices:
        choice, corpus = sentences.pick()
    about_the_head = st.container()
    details = role_details.ask()

    measuring = call(measure_roles, loaded(card.name), corpus, details.seed).named("found")
    with layout.summary:
        start = say("Measure every head on these sentences")
        found = serving.follow(
            measuring, say("sentences"), lambda so_far: _preview(so_far, role), ask_first=start
        ).result
    if found is None:
        return [measuring.attribute("table")]
    if choice in ("english", "varied") and not found.table.attrs["unread"]:
        known_roles.keep(card.name, found.table)  # never a visitor's own: badges are seen by everyone

    head = _map(card, found, role, layout)
    with about_the_head:
        calls = profile.draw(Subject(card, head, corpus, measuring, found, offers_more=choice == "english"))
    role_details.draw(details, card, found, role, head)
    with layout.choices:
        corpus_picker.list_skipped(found.table.attrs["skipped"])
    return [measuring.attribute("table"), *calls]


def _preview(so_far: Roles, role: str) -> None:
    best = so_far.table.nlargest(3, role)
    heads = listed(f"{row.layer}.{row.head} ({getattr(row, role):.2f})" for row in best.itertuples())
    prose.small(say("Strongest so far: {heads}", heads=heads))


def _map(card: Card, found: Roles, role: str, layout: Layout) -> Head:
    """Returns the chosen head."""
    scores = found.table[role].to_numpy()
    with layout.summary:
        if np.isnan(scores).all():
            prose.halt(
                say(
                    "These sentences have nothing to measure “{role}” on. Choose another role, or add sentences.",
                    role=ROLES[role],
                )
            )
        best = best_head(card, scores)
        prose.takeaway(_reading(scores, best, role, found.table.attrs["sentences"]))
        sentences.say_if_sampled(found.table)
    head, scale = chosen_head(card, best), UNIT if role in SHARES else Scale.fitting("weights", scores)
    with layout.picture:
        draw_map(card, say("Map of {role}", role=_IN_A_SENTENCE[role]), Values(scores, ROLES[role], scale), head)
    return head


def _reading(scores: np.ndarray, best: Head, role: str, count: int) -> str:
    found = {"head": f"{best[0]}.{best[1]}", "role": _IN_A_SENTENCE[role], "score": number(float(np.nanmax(scores)))}
    if np.nanmax(scores) == 0:
        return say("Every head scores 0 for the role “{role}”.", **found)
    if role in ("duplicate_token", "induction"):
        sentence = say(
            "Over repeated random tokens, head {head} scores highest for the role “{role}”: {score}.", **found
        )
    else:
        sentence = say_count(
            "Over {count:,} sentence, head {head} scores highest for the role “{role}”: {score}.",
            "Over {count:,} sentences, head {head} scores highest for the role “{role}”: {score}.",
            count,
            **found,
        )
    return head_results.with_ties(sentence, scores)
