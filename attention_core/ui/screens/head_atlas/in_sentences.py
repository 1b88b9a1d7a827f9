"""A head at work on the corpus: its strongest pairs, and its queries and keys in one plane."""

from typing import Any, cast

import streamlit as st

from attention_core import analysis
from attention_core.analysis.atlas.examples import examples_table
from attention_core.analysis.atlas.roles import Roles, badges
from attention_core.figures.lit_pairs import LitPair, LitPairsFigure
from attention_core.figures.token_plane import Colouring, TokenPlane
from attention_core.phrases import say, say_count, sentences
from attention_core.ui import prose
from attention_core.ui.screens.head_atlas.sentences import say_if_sampled
from attention_core.ui.screens.head_atlas.subject import Subject
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show, writing

_SHOWN_PAIRS, _EXPORTED_PAIRS, _SHOWN_TOKENS = 8, 20, 6


def strongest_pairs(subject: Subject) -> list[Call[Any]]:
    found = subject.roles
    if found is None:
        found = serving.follow(
            subject.measuring, say("sentences"), ask_first=say("Find the word pairs with the most attention")
        ).result
        if found is None:
            return []
        say_if_sampled(found.table)
    if not (pairs := found.pairs.examples(subject.head)):
        prose.small(say("In these sentences the head has nothing to look at but the first token. Add longer ones."))
        return []
    title = say("Strongest pairs of head {head}", head=subject.name)
    exports().add_table("examples", title, examples_table(found, subject.head, _EXPORTED_PAIRS))
    lit = [
        LitPair(each.tokens, each.query, each.key, each.weight, found.corpus.sentences[each.sentence].text, each.spans)
        for each in pairs[:_SHOWN_PAIRS]
    ]
    left, right = st.columns([5, 4], gap="medium")
    with left:
        show.figure(LitPairsFigure("examples", title, lit))
        prose.small(
            say(
                "Each line shows the query and key with the largest weight in one sentence, not counting the "
                "first token and separators. These extremes suggest what the head looks for. They do not show "
                "what the model uses it for."
            )
        )
    with right:
        _summary(subject, found, lit[0])
    return [call(examples_table, subject.measuring, subject.head, _EXPORTED_PAIRS)]


def plane(subject: Subject) -> list[Call[Any]]:
    placing = call(analysis.query_key_plane, subject.model, *subject.head, subject.corpus)
    points = serving.answer(placing)
    if points.empty:
        prose.small(say("In these sentences the head has nothing to look at but the first token. Add longer ones."))
        return []
    left, right = st.columns([5, 4], gap="medium")
    with right:
        colourings = {"position": say("Position"), "token": say("Token"), "side": say("Query or key")}
        colouring = cast(Colouring, controls.segments("colour", say("Colour by"), colourings, "position"))
        prose.takeaway(
            say(
                "This picture flattens the queries and keys of head {head} to two dimensions, which keeps "
                "{share:.0%} of their variation.",
                share=points.attrs["kept"],
                head=subject.name,
            )
        )
        count = points.attrs["sentences"]
        source = say_count("They come from {count:,} sentence.", "They come from {count:,} sentences.", count)
        if points.attrs["unread"]:
            source = say("The points come from {count:,} sentences drawn at random.", count=count)
            exports().add_note(source)
        guide = say(
            "A query favours the keys that lie in its own direction from the centre. If the points are ordered by "
            "position, the head works by position; if equal tokens gather, by content. The first token and separators "
            "are left out."
        )
        prose.small(sentences(source, guide))
    with left:
        show.figure(TokenPlane("plane", say("Queries and keys of head {head}", head=subject.name), points, colouring))
    return [placing]


def _summary(subject: Subject, found: Roles, best: LitPair) -> None:
    head = subject.head
    roles = [(f"{score:.2f}", role) for role, score in badges(found.table, head).items()]
    prose.listing(say("Its roles"), roles or [("", say("No simple role"))])

    def counted(tokens: list[tuple[str, int]]) -> str:
        return ", ".join(f"{prose.quoted(token)} {count}" for token, count in tokens[:_SHOWN_TOKENS])

    prose.listing(
        say("Commonest tokens in its strong pairs"),
        [
            (say("queries"), counted(found.pairs.commonest(head, "query"))),
            (say("keys"), counted(found.pairs.commonest(head, "key"))),
        ],
    )
    writing.what_it_writes(subject.card, best.text, head, best.query, best.tokens.labels[best.query])
    if subject.offers_more:
        values = {"corpus": "varied", "layer": head[0], "head": head[1]}
        controls.action(say("Look at 309 varied sentences"), values, type="tertiary", icon=":material/library_books:")
