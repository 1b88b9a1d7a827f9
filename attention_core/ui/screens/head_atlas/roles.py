"""The atlas's map of roles."""

from collections.abc import Sequence

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core.analysis.atlas.roles import ROLES, SHARES, Roles, RolesJob
from attention_core.figures.grid import GridFigure, Values
from attention_core.figures.head_points import HeadPoints
from attention_core.figures.scale import UNIT, Scale
from attention_core.models.card import Card, Head
from attention_core.phrases import listed, phrase, said, say, say_count, together
from attention_core.server import known_roles
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.head_atlas.layout import Layout
from attention_core.ui.screens.head_atlas.profile import profile
from attention_core.ui.visit import serving, state
from attention_core.ui.widgets import controls, corpus_picker, head_results, show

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


def roles(card: Card, picked: corpus_picker.Picked, layout: Layout) -> str:
    """Draws the roles, and returns the expression that computes them."""
    with layout.question:
        role = controls.menu("role", say("Role"), ROLES, "previous_token", resets=("layer", "head"), width=220)
    about_the_head = st.container()
    points, detail = st.columns([5, 4], gap="medium")
    with points, st.container(horizontal=True):
        other = controls.menu("against", say("Plot it against"), ROLES, "entropy", width=220)
        seed = controls.seed(
            0, help=say("For the repeated random tokens behind the duplicate-token and induction scores.")
        )

    def preview(so_far: Roles) -> None:
        best = so_far.table.nlargest(3, role)
        prose.small(
            say(
                "Strongest so far: {heads}",
                heads=listed(f"{row.layer}.{row.head} ({getattr(row, role):.2f})" for row in best.itertuples()),
            )
        )

    key = ("roles", card.name, picked.key, seed)
    job = serving.remembered(key, lambda: RolesJob(card, picked.corpus, seed))
    with layout.summary:
        found = serving.run_job(key, job, card.name, say("sentences"), preview)
    corpus_picker.list_skipped(job.skipped)
    if found is not None:
        if job.is_finished and picked.key in (
            "english",
            "varied",
        ):  # never a visitor's own: badges are seen by everyone
            known_roles.keep(card.name, found.table)
        head = _draw_roles(card, found, role, other, job.measured, [layout.summary, layout.picture, points, detail])
        with about_the_head:
            profile(card, found, head, offers_more=picked.key == "english")
    return f"analysis.head_roles(model, {picked.source}, seed={seed})"


def _draw_roles(
    card: Card, found: Roles, role: str, other: str, sentences: int, slots: Sequence[DeltaGenerator]
) -> Head:
    """Returns the chosen head."""
    summary, picture, points, detail = slots
    (layers, heads), scores = card.shape(), found.table[role].to_numpy()
    if np.isnan(scores).all():
        prose.halt(
            say(
                "These sentences give no chance to measure “{role}”. Choose another role, or add sentences.",
                role=ROLES[role],
            )
        )
    best = divmod(int(np.nanargmax(scores)), heads)
    head = (state.integer("layer", best[0], 0, layers - 1), state.integer("head", best[1], 0, heads - 1))
    head = best if head[0] in card.empty_layers else head
    index = head[0] * heads + head[1]
    with summary:
        prose.takeaway(_reading(scores, best, role, sentences))
    strongest = found.examples(head, role)
    text = strongest[0][0] if strongest else found.corpus.sentences[0].text
    linked = head_results.with_links(found.table, card, text)

    with picture:
        scale = UNIT if role in SHARES else Scale.fitting("weights", scores)
        figure = GridFigure.of_heads(
            "map",
            say("Map of {role}", role=_IN_A_SENTENCE[role]),
            (layers, heads),
            Values(scores, ROLES[role], scale),
            selected=index,
            without=card.empty_layers,
        )
        show.figure(figure, lambda index: state.update(layer=index // heads, head=index % heads), lead=True)
    with points:
        show.figure(
            HeadPoints(
                "two_roles",
                say("Two roles"),
                linked,
                (role, said(ROLES[role])),
                (other, said(ROLES[other])),
                head_results.is_among(linked, [head]),
            )
        )
    with detail:
        spread = found.table[f"{role}_sd"].iloc[index]
        prose.takeaway(
            say(
                "Head {layer}.{head}: {score:.3f} ± {spread:.3f} (standard deviation)",
                layer=head[0],
                head=head[1],
                score=scores[index],
                spread=spread,
            )
        )
        for title, examples in (
            (say("Strongest"), strongest),
            (say("Weakest"), found.examples(head, role, strongest=False)),
        ):
            if examples:
                prose.listing(
                    title,
                    [
                        (f"{score:.2f}", sentence if len(sentence) < 140 else f"{sentence[:140]}…")
                        for sentence, score in examples
                    ],
                )
        head_results.open_button(card, text, head)
    columns = {name: show.decimals(title) for name, title in ROLES.items()} | {
        f"{role}_sd": show.decimals(together("± ", ROLES[role]))
    }
    head_results.folded_table("roles", say("Roles of every head"), linked, columns)
    return head


def _reading(scores: np.ndarray, best: tuple[int, int], role: str, sentences: int) -> str:
    found = {"head": f"{best[0]}.{best[1]}", "role": _IN_A_SENTENCE[role], "score": number(float(np.nanmax(scores)))}
    if np.nanmax(scores) == 0:
        return say("Every head scores 0 for {role}.", **found)
    if role in ("duplicate_token", "induction"):
        sentence = say("Over repeated random tokens, head {head} scores highest for {role}: {score}.", **found)
    else:
        sentence = say_count(
            "Over {count:,} sentence, head {head} scores highest for {role}: {score}.",
            "Over {count:,} sentences, head {head} scores highest for {role}: {score}.",
            sentences,
            **found,
        )
    return head_results.with_ties(sentence, scores)
