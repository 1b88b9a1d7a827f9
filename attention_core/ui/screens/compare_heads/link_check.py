"""Checking a link between two words on many marked sentences."""

from typing import Any

import numpy as np
import streamlit as st

from attention_core import analysis
from attention_core.figures.grid import GridFigure, Values
from attention_core.figures.scale import UNIT
from attention_core.phrases import say, sentences
from attention_core.settings import SAMPLES
from attention_core.ui import prose
from attention_core.ui.screens.compare_heads.panels import Panel
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show

_MOST_LINES = 200


def does_it_hold(a: Panel, b: Panel) -> Call[Any]:
    summary = st.container()
    inputs, picture = st.columns(2, gap="medium")
    with inputs, prose.errors_in(inputs):
        sample = (SAMPLES / "pronouns.txt").read_text(encoding="utf-8").strip()
        label = prose.literal(
            say(
                "Write one sentence on each line. Put the word that looks (the query) in {{braces}}, and the "
                "word that it should find (the key) in [brackets]."
            )
        )
        lines = controls.text("examples", label, sample, lines=5).splitlines()
        if len(lines) > _MOST_LINES:
            prose.halt(
                say("There are {lines:,} lines, and this page takes {limit}.", lines=len(lines), limit=_MOST_LINES),
                is_error=True,
            )
        checking = call(analysis.check_link, a.model, lines)
        found = serving.follow(checking, say("sentences")).result
    if found is not None:
        by_head, heads = found.groupby(["layer", "head"])["hit"], a.card.shape()[1]
        hits, count = by_head.sum(), found["line"].nunique()
        best = a.card.heads()[hits.argmax()]
        rival = (
            say("No head does better.")
            if hits[best] == hits[a.head]
            else say("Head {layer}.{head} finds it in {hits}.", layer=best[0], head=best[1], hits=hits[best])
        )
        with summary:
            prose.takeaway(
                sentences(
                    say(
                        "Head {layer}.{head} of panel A finds the key in {hits} of {count} sentences.",
                        layer=a.head[0],
                        head=a.head[1],
                        hits=hits[a.head],
                        count=count,
                    ),
                    rival,
                )
            )
        with picture:
            shares = Values(
                by_head.mean().reindex(list(np.ndindex(a.card.shape()))).to_numpy(), say("share found"), UNIT
            )
            figure = GridFigure.of_heads(
                "check",
                say("Share of keys found"),
                a.card.shape(),
                shares,
                selected=a.head[0] * heads + a.head[1],
                without=a.card.empty_layers,
            )
            show.figure(figure, lambda index: state.update(layer=index // heads, head=index % heads))
        with inputs:
            own = found[(found["layer"] == a.head[0]) & (found["head"] == a.head[1])]
            columns = {
                "hit": say("Found"),
                "weight": show.decimals(say("Weight")),
                "looks_at": say("Looks at"),
                "sentence": say("Sentence"),
            }
            show.csv_table("check_one", say("This head on each sentence"), own, columns, height=220)
        exports().add_table("check_all", say("Every head on each sentence"), found)
    return checking
