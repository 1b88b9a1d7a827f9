"""The atlas's maps from the weights alone: which heads copy, and which compose."""

from typing import Any, cast

import numpy as np
import pandas as pd

from attention_core import analysis
from attention_core.analysis.atlas.roles import measure_roles
from attention_core.analysis.from_weights.composition import Site
from attention_core.analysis.from_weights.copying import words_out_limitation
from attention_core.figures.grid import Values
from attention_core.figures.scale import Scale
from attention_core.models.card import Card, Head
from attention_core.phrases import say, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.head_atlas import on_words, partners, profile
from attention_core.ui.screens.head_atlas.layout import Layout, best_head, chosen_head, draw_map, offer_gpt2
from attention_core.ui.screens.head_atlas.subject import Subject
from attention_core.ui.visit.calls import Call, call, loaded
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import composing, controls, corpus_picker


def draw(card: Card, layout: Layout) -> list[Call[Any]]:
    measures = {
        "copying": say("Copying"),
        "query": say("Composition into queries"),
        "key": say("Composition into keys"),
        "value": say("Composition into values"),
    }
    with layout.question:
        first = "key" if words_out_limitation(card) else "copying"
        measure = controls.menu("measure", say("Score to show"), measures, first, width=260)
    is_copying = measure == "copying"
    if reason := words_out_limitation(card) if is_copying else card.matrices_limitation:
        with layout.picture:
            offer_gpt2(reason)
        raise prose.Halt
    site = cast(Site, measure)
    scoring = call(analysis.copying, loaded(card.name)) if is_copying else composing.scoring(card, site)
    with layout.summary:
        so_far = on_words.follow_copying(card) if is_copying else composing.follow(card, site)
    if (table := so_far.result) is None or table["score"].isna().all():
        return [scoring]
    exports().add_table("scores", measures[measure], table)
    head = _copying(card, table, layout) if is_copying else _composition(card, table, site, measures[measure], layout)
    if not so_far.is_finished:  # the profile would ask for the same job again
        return [scoring]
    corpus = corpus_picker.built_in()
    subject = Subject(card, head, corpus, call(measure_roles, loaded(card.name), corpus, 0).named("found"))
    return [scoring, *profile.draw(subject, "writes" if is_copying else "partners")]


def _copying(card: Card, table: pd.DataFrame, layout: Layout) -> Head:
    scores = table["score"].to_numpy()
    best = best_head(card, scores)
    head = chosen_head(card, best)
    with layout.summary:
        prose.takeaway(
            say(
                "Judged by their matrices, {count} of {all} heads mostly copy the token that they look at (a "
                "score over 0.5). Head {head} scores {score}.",
                count=int((scores > 0.5).sum()),
                all=int(np.isfinite(scores).sum()),
                head=f"{head[0]}.{head[1]}",
                score=number(scores[head[0] * card.shape()[1] + head[1]], 3),
            )
        )
    with layout.picture:
        draw_map(card, say("Copying"), Values(scores, say("Copying"), Scale("support", -1, 1)), head)
    with layout.choices:
        prose.small(
            say(
                "A head copies if looking at a token makes that token more likely: 1 always raises it, and −1 always "
                "lowers it. The score comes from the eigenvalues of the head's OV matrix. It is a weak summary, so "
                "check it below against what the head does to real words."
            )
        )
    return head


def _composition(card: Card, table: pd.DataFrame, site: Site, title: str, layout: Layout) -> Head:
    strongest = np.full(card.shape(), np.nan)
    np.fmax.at(strongest, (table["layer"].to_numpy(), table["head"].to_numpy()), table["score"].to_numpy())
    head = chosen_head(card, best_head(card, strongest))
    with layout.choices:
        cells = {"chosen": say("The chosen head"), "strongest": say("Its strongest earlier head")}
        shows_pairs = controls.segments("cells", say("Pair each head with"), cells, "chosen") == "chosen"
        prose.small(sentences(composing.caveat(), *table.attrs["notes"]))
    scores, note = strongest, ""
    if shows_pairs:
        (receives, sends), scores = partners.of_head(table, head), np.full(card.shape(), np.nan)
        scores[receives["sender_layer"], receives["sender_head"]] = receives["score"]
        scores[sends["layer"], sends["head"]] = sends["score"]
        note = say("Earlier layers write to the chosen head, and later ones read from it.")
    with layout.summary:
        prose.takeaway(partners.reading(table, head, site))
    with layout.picture:
        chance = table.attrs["chance"]  # the palest colour, so that only what beats it stands out
        scale = Scale("weights", chance, float(np.nanmax([2 * chance, *scores.ravel()])))
        draw_map(card, title, Values(scores.ravel(), say("composition"), scale), head, note)
    return head
