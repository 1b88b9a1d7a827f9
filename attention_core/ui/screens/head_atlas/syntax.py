"""The atlas's search for syntax heads."""

from collections.abc import Hashable

import pandas as pd

from attention_core.analysis.atlas import syntax
from attention_core.figures.arcs import ArcsFigure
from attention_core.models.card import Card
from attention_core.models.catalogue import CAT
from attention_core.phrases import listed, phrase, say
from attention_core.ui import prose
from attention_core.ui.screens.head_atlas.layout import Layout
from attention_core.ui.visit import serving
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, corpus_picker, head_results, show

DIRECTIONS = {
    "either": phrase("Either way"),
    "dependent_to_head": phrase("Dependent → head"),
    "head_to_dependent": phrase("Head → dependent"),
}


def syntax_heads(card: Card, picked: corpus_picker.Picked, layout: Layout) -> str:
    """Draws the syntax heads, and returns the expression that computes them."""
    with layout.choices:
        direction = controls.segments("direction", say("The head's attention may run"), DIRECTIONS, "either")
        if picked.key == "treebank":
            prose.small(
                say(
                    "This sample is small and model-labelled, so the best of many heads is partly luck. "
                    "Upload a treebank for figures to rely on."
                )
            )

    def preview(so_far: pd.DataFrame) -> None:
        rows = so_far.head(4).itertuples()
        prose.small(
            say(
                "So far: {heads}",
                heads=listed(f"{row.relation} {row.layer}.{row.head} ({row.accuracy:.2f})" for row in rows),
            )
        )

    key = ("syntax", card.name, picked.key, direction)
    job = serving.remembered(key, lambda: syntax.SyntaxJob(card, picked.corpus, direction))
    with layout.summary:
        table = serving.run_job(key, job, card.name, say("sentences"), preview)
    corpus_picker.list_skipped(job.skipped)
    if table is not None and len(table):
        _draw_syntax(card, picked, key, table, layout)
    return f"analysis.syntax_heads(model, {picked.source}, direction={direction!r})"


def _draw_syntax(card: Card, picked: corpus_picker.Picked, key: Hashable, table: pd.DataFrame, layout: Layout) -> None:
    with layout.question:
        relation = controls.menu(
            "relation",
            say("Relation"),
            {name: name for name in table["relation"]},
            table["relation"].iloc[0],
            width=220,
        )
    row = table[table["relation"] == relation].iloc[0]
    head = (int(row["layer"]), int(row["head"]))
    with layout.summary:
        prose.takeaway(
            say(
                "Head {head} finds {accuracy:.1%} of the {count:,} {relation} links. "
                "Always guessing the word at {offset:+d} finds {baseline:.1%}.",
                head=head_results.name_of(row),
                relation=prose.quoted(relation),
                **row[["accuracy", "count", "offset", "baseline"]],
            )
        )
    with layout.picture:
        examples = serving.with_model(
            (key, relation, head, row["direction"]),
            card.name,
            lambda model: syntax.examples(model, picked.corpus, relation, head, row["direction"]),
        )
        for number, (words, arcs) in enumerate(examples, 1):
            figure = ArcsFigure(f"example_{number}", say("Example {number}", number=number), words, arcs)
            show.figure(figure, lead=number == 1)
    linked = head_results.with_links(table, card, " ".join(examples[0][0]) if examples else CAT)
    columns = {
        "way": say("Attention runs"),
        "accuracy": show.decimals(say("Accuracy")),
        "baseline": show.decimals(say("Baseline")),
    }
    head_results.table(
        "syntax",
        say("Syntax heads"),
        linked.assign(way=linked["direction"].map(DIRECTIONS)),
        columns,
        {"relation": say("Relation"), "count": say("Count")},
        worded=["way"],
        height=460,
    )
    exports().add_table("syntax", say("Syntax heads"), table)
