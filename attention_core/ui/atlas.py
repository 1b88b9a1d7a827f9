"""The two halves of the head atlas: roles, and syntax."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
import streamlit as st

from attention_core.analysis import syntax
from attention_core.analysis.roles import ROLES, SHARES, Roles, RolesJob
from attention_core.models.catalogue import CAT
from attention_core.models.run import Card
from attention_core.ui import controls, corpus_picker, head_results, prose, serving, show, state
from attention_core.ui.charts import heads as head_charts
from attention_core.ui.figures import UNIT, GridFigure, Scale

DIRECTIONS = {"either": "Either way", "dependent_to_head": "Dependent → head", "head_to_dependent": "Head → dependent"}


def roles(card: Card, picked: corpus_picker.Picked) -> str:
    """Draws the roles, and returns the expression that computes them."""
    with st.container(horizontal=True):
        role = controls.menu("role", "Role", ROLES, "previous_token", resets=("layer", "head"), width=220)
        other = controls.menu("against", "Plot it against", ROLES, "entropy", width=220)
        seed = controls.seed(0, help="For the repeated random tokens behind the duplicate-token and induction scores.")

    def preview(so_far: Roles) -> None:
        best = so_far.table.nlargest(3, role)
        prose.small(
            "Strongest so far: "
            + ", ".join(f"{row.layer}.{row.head} ({getattr(row, role):.2f})" for row in best.itertuples())
        )

    key = ("roles", card.name, picked.key, seed)
    job = serving.remembered(key, lambda: RolesJob(card, picked.corpus, seed))
    found = serving.run_job(key, job, card.name, "sentences", preview)
    corpus_picker.list_skipped(job.skipped)
    if found is not None:
        if job.is_finished and picked.key == "english":  # never a visitor's own: badges are seen by everyone
            serving.publish(("badges", card.name), found.table)
        _draw_roles(card, found, role, other, job.measured)
    return f"analysis.head_roles(model, {picked.source}, seed={seed})"


def _draw_roles(card: Card, found: Roles, role: str, other: str, sentences: int) -> None:
    (layers, heads), scores = card.shape(), found.table[role].to_numpy()
    if np.isnan(scores).all():
        prose.halt(f"These sentences give no chance to measure “{ROLES[role]}”. Choose another role, or add sentences.")
    best = divmod(int(np.nanargmax(scores)), heads)
    head = (state.integer("layer", best[0], 0, layers - 1), state.integer("head", best[1], 0, heads - 1))
    index = head[0] * heads + head[1]
    basis = "repeated random tokens" if role in ("duplicate_token", "induction") else f"{sentences:,} sentences"
    prose.takeaway(
        f"Over {basis}, head {best[0]}.{best[1]} scores highest for {ROLES[role].lower()}: {np.nanmax(scores):.3f}."
    )
    strongest = found.examples(head, role)
    text = strongest[0][0] if strongest else found.corpus.sentences[0].text
    linked = head_results.with_links(found.table, card, text)

    picture, points, detail = st.columns([5, 4, 4], gap="medium")
    with picture:
        scale = UNIT if role in SHARES else Scale.fitting("weights", scores)
        figure = GridFigure.of_heads(
            f"Map of {ROLES[role].lower()}",
            (layers, heads),
            values=scores,
            value_title=ROLES[role],
            scale=scale,
            selected=index,
        )
        show.grid("map", figure, lambda index: state.update(layer=index // heads, head=index % heads))
    with points:
        head_results.scatter(
            "Two roles", linked, (role, ROLES[role]), (other, ROLES[other]), head_results.is_among(linked, [head])
        )
    with detail:
        prose.takeaway(
            f"Head {head[0]}.{head[1]}: {scores[index]:.3f} ± {found.table[f'{role}_sd'].iloc[index]:.3f} (standard deviation)"
        )
        for title, examples in (("Strongest", strongest), ("Weakest", found.examples(head, role, strongest=False))):
            if examples:
                prose.listing(
                    title,
                    [
                        (f"{score:.2f}", sentence if len(sentence) < 140 else f"{sentence[:140]}…")
                        for sentence, score in examples
                    ],
                )
        head_results.open_button(card, text, head)
    columns = {name: show.figures(title) for name, title in ROLES.items()} | {
        f"{role}_sd": show.figures(f"± {ROLES[role]}")
    }
    head_results.table("Roles of every head", linked, columns, height=300)


def syntax_heads(card: Card, picked: corpus_picker.Picked) -> str:
    """Draws the syntax heads, and returns the expression that computes them."""
    if picked.key == "treebank":
        prose.small(
            "This sample is small and model-labelled, so the best of many heads is partly luck. Upload a treebank for figures to rely on."
        )
    direction = controls.segments("direction", "The head's attention may run", DIRECTIONS, "either")

    def preview(so_far: pd.DataFrame) -> None:
        rows = so_far.head(4).itertuples()
        prose.small(
            "So far: " + ", ".join(f"{row.relation} {row.layer}.{row.head} ({row.accuracy:.2f})" for row in rows)
        )

    key = ("syntax", card.name, picked.key, direction)
    job = serving.remembered(key, lambda: syntax.SyntaxJob(card, picked.corpus, direction))
    table = serving.run_job(key, job, card.name, "sentences", preview)
    corpus_picker.list_skipped(job.skipped)
    if table is not None and len(table):
        _draw_syntax(card, picked, key, table)
    return f"analysis.syntax_heads(model, {picked.source}, direction={direction!r})"


def _draw_syntax(card: Card, picked: corpus_picker.Picked, key: Hashable, table: pd.DataFrame) -> None:
    numbers, pictures = st.columns(2, gap="medium")
    with pictures:
        relation = controls.menu(
            "relation", "Relation", {name: name for name in table["relation"]}, table["relation"].iloc[0], width=220
        )
        row = table[table["relation"] == relation].iloc[0]
        head = (int(row["layer"]), int(row["head"]))
        prose.takeaway(
            f"Head {head[0]}.{head[1]} finds {row['accuracy']:.1%} of the {row['count']:,} {prose.quoted(relation)} links. "
            f"Always guessing the word at {row['offset']:+d} finds {row['baseline']:.1%}."
        )
        examples = serving.with_model(
            (key, relation, head),
            card.name,
            lambda model: syntax.examples(model, picked.corpus, relation, head, row["direction"]),
        )
        for number, (words, arcs) in enumerate(examples, 1):
            hits = sum(arc.chosen == arc.wanted for arc in arcs)
            show.chart(
                f"Example {number}",
                head_charts.arcs(words, arcs),
                f"{' '.join(words)}: {hits} of {len(arcs)} right",
                "content",
            )
    with numbers:
        linked = head_results.with_links(table, card, " ".join(examples[0][0]) if examples else CAT)
        columns = {"way": "Attention runs", "accuracy": show.figures("Accuracy"), "baseline": show.figures("Baseline")}
        head_results.table(
            "Syntax heads",
            linked.assign(way=linked["direction"].map(DIRECTIONS)),
            columns,
            {"relation": "Relation", "count": "Count"},
            height=460,
        )
        show.exports().tables["Syntax heads"] = lambda: table
