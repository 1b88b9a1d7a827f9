"""The atlas's search for syntax heads."""

from collections.abc import Hashable

import pandas as pd
import streamlit as st

from attention_core.analysis import syntax
from attention_core.figures.charts import heads as head_charts
from attention_core.models.card import Card
from attention_core.models.catalogue import CAT
from attention_core.ui import prose
from attention_core.ui.visit import serving
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, corpus_picker, head_results, show

DIRECTIONS = {"either": "Either way", "dependent_to_head": "Dependent → head", "head_to_dependent": "Head → dependent"}


def syntax_heads(card: Card, picked: corpus_picker.Picked) -> str:
    """Draws the syntax heads, and returns the expression that computes them."""
    if picked.key == "treebank":
        prose.small(
            "This sample is small and model-labelled, so the best of many heads is partly luck. "
            "Upload a treebank for figures to rely on."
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
            f"Head {head[0]}.{head[1]} finds {row['accuracy']:.1%} of the {row['count']:,} "
            f"{prose.quoted(relation)} links. Always guessing the word at {row['offset']:+d} "
            f"finds {row['baseline']:.1%}."
        )
        examples = serving.with_model(
            (key, relation, head),
            card.name,
            lambda model: syntax.examples(model, picked.corpus, relation, head, row["direction"]),
        )
        for number, (words, arcs) in enumerate(examples, 1):
            hits = sum(arc.chosen == arc.wanted for arc in arcs)
            show.chart(
                f"example_{number}",
                f"Example {number}",
                head_charts.arcs(words, arcs),
                f"{' '.join(words)}: {hits} of {len(arcs)} right",
                "content",
            )
    with numbers:
        linked = head_results.with_links(table, card, " ".join(examples[0][0]) if examples else CAT)
        columns = {
            "way": "Attention runs",
            "accuracy": show.decimals("Accuracy"),
            "baseline": show.decimals("Baseline"),
        }
        head_results.table(
            "syntax",
            "Syntax heads",
            linked.assign(way=linked["direction"].map(DIRECTIONS)),
            columns,
            {"relation": "Relation", "count": "Count"},
            height=460,
        )
        exports().add_table("syntax", "Syntax heads", table)
