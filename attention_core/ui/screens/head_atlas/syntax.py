"""The atlas's search for syntax heads."""

from typing import Any

import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.analysis.atlas import syntax
from attention_core.analysis.atlas.roles import measure_roles
from attention_core.figures.arcs import ArcsFigure
from attention_core.io.corpus import Corpus
from attention_core.models.card import Card, Head
from attention_core.models.catalogue import CAT
from attention_core.phrases import listed, phrase, say, say_count, sentences
from attention_core.ui import prose
from attention_core.ui.screens.head_atlas import profile
from attention_core.ui.screens.head_atlas.layout import Layout
from attention_core.ui.screens.head_atlas.sentences import pick_treebank, say_if_sampled
from attention_core.ui.screens.head_atlas.subject import Subject
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call, call, loaded
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, corpus_picker, head_results, show

DIRECTIONS = {
    "either": phrase("Either way"),
    "dependent_to_head": phrase("Dependent → head"),
    "head_to_dependent": phrase("Head → dependent"),
}
_TIES_NAMED = 6


def draw(card: Card, layout: Layout) -> list[Call[Any]]:
    with layout.choices:
        choice, treebank = pick_treebank()
        direction = controls.segments("direction", say("Direction of the attention"), DIRECTIONS, "either")
        if choice == "treebank":
            prose.small(
                say(
                    "This sample is small and model-labelled, so the best of many heads is partly luck. For numbers "
                    "to rely on, upload a treebank: sentences with their grammar marked."
                )
            )
    searching = call(analysis.syntax_heads, loaded(card.name), treebank, direction=direction)
    with layout.summary:
        start = say("Measure every head on these sentences")
        table = serving.follow(searching, say("sentences"), _preview, ask_first=start).result
    if table is None or table.empty:
        return [searching]
    with layout.choices:
        corpus_picker.list_skipped(table.attrs["skipped"])
    head, text = _relation(card, treebank, table, layout)
    about_the_head = st.container()
    _every_relation(card, table, text)
    with about_the_head:
        measuring = call(measure_roles, loaded(card.name), treebank, 0).named("found")
        return [searching, *profile.draw(Subject(card, head, treebank, measuring))]


def _preview(so_far: pd.DataFrame) -> None:
    rows = so_far.head(4).itertuples()
    heads = listed(f"{row.relation} {row.layer}.{row.head} ({row.accuracy:.2f})" for row in rows)
    prose.small(say("So far: {heads}", heads=heads))


def _relation(card: Card, treebank: Call[Corpus], table: pd.DataFrame, layout: Layout) -> tuple[Head, str]:
    """Returns the chosen relation's best head, and a sentence that has the relation."""
    with layout.question:
        names = {name: name for name in table["relation"]}
        relation = controls.menu("relation", say("Grammatical relation"), names, table["relation"].iloc[0], width=220)
    row = table[table["relation"] == relation].iloc[0]
    head = (int(row["layer"]), int(row["head"]))
    with layout.summary:
        prose.takeaway(_reading(row, table.attrs["ties"][relation]))
        say_if_sampled(table)
    with layout.picture:
        examples = serving.answer(call(syntax.examples, loaded(card.name), treebank, relation, head, row["direction"]))
        for number, (words, arcs) in enumerate(examples, 1):
            figure = ArcsFigure(f"example_{number}", say("Example {number}", number=number), words, arcs)
            show.figure(figure, lead=number == 1)
    return head, " ".join(examples[0][0]) if examples else CAT


def _reading(row: pd.Series, ties: list[Head]) -> str:
    found = say(
        "Head {head} finds {accuracy:.1%} of the {count:,} word pairs with the relation {relation}. "
        "Always guessing the word at offset {offset:+d} finds {baseline:.1%}.",
        head=head_results.name_of(row),
        relation=prose.quoted(row["relation"]),
        **row[["accuracy", "count", "offset", "baseline"]],
    )
    names = [f"{layer}.{head}" for layer, head in ties[:_TIES_NAMED]] + ["…"] * (len(ties) > _TIES_NAMED)
    tie = say_count(
        "{count} other head does as well: {heads}.",
        "{count} other heads do as well: {heads}.",
        len(ties),
        heads=", ".join(names),
    )
    return sentences(found, tie) if ties else found


def _every_relation(card: Card, table: pd.DataFrame, text: str) -> None:
    st.subheader(say("The best head for each relation"), anchor=False)
    table = table.assign(ties=[len(table.attrs["ties"][relation]) for relation in table["relation"]])
    linked = head_results.with_links(table, card, text)
    columns = {
        "ties": say("Heads that tie"),
        "way": say("Direction"),
        "accuracy": show.decimals(say("Accuracy")),
        "baseline": show.decimals(say("Baseline")),
    }
    head_results.table(
        "syntax",
        say("Syntax heads"),
        linked.assign(way=linked["direction"].map(DIRECTIONS)),
        columns,
        {"relation": say("Grammatical relation"), "count": say("Count")},
        worded=["way"],
        height=460,
    )
    exports().add_table("syntax", say("Syntax heads"), table)
