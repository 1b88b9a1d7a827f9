"""What does this head do? Its roles, its strongest pairs, its commonest tokens and what it writes."""

import streamlit as st

from attention_core.analysis.atlas.examples import examples_table
from attention_core.analysis.atlas.roles import Roles, badges
from attention_core.figures.lit_pairs import LitPair, LitPairsFigure
from attention_core.models.card import Card, Head
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show, writing

_SHOWN_PAIRS, _EXPORTED_PAIRS, _SHOWN_TOKENS = 8, 20, 6


def profile(card: Card, found: Roles, head: Head, offers_more: bool) -> None:
    name, pairs = f"{head[0]}.{head[1]}", found.pairs.examples(head)
    st.subheader(say("What does head {head} do?", head=name), anchor=False)
    if not pairs:
        prose.small(say("These sentences give it nothing to look at but their first token. Add longer ones."))
        return
    title = say("Strongest pairs of head {head}", head=name)
    exports().add_table("examples", title, examples_table(found.corpus, pairs[:_EXPORTED_PAIRS]))
    sentences, summary = st.columns([5, 4], gap="medium")
    with sentences:
        lit = [LitPair(each.tokens, each.query, each.key, each.weight) for each in pairs[:_SHOWN_PAIRS]]
        show.figure(LitPairsFigure("examples", title, lit))
        prose.small(
            say(
                "The strongest pair of each sentence, with the first token and separators set aside. "
                "These are the head's extremes: they suggest what it looks for, and do not show what it is used for."
            )
        )
    with summary:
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
        best = pairs[0]
        writing.what_it_writes(
            card, found.corpus.sentences[best.sentence].text, head, best.query, best.tokens.labels[best.query]
        )
        if offers_more:
            values = {"corpus": "varied", "layer": head[0], "head": head[1]}
            controls.action(
                say("Look at 309 varied sentences"), values, type="tertiary", icon=":material/library_books:"
            )
