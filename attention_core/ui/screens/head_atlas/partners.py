"""The heads that one head composes with, by query, key and value, against what chance gives."""

from typing import Any

import pandas as pd
import streamlit as st

from attention_core.analysis.from_weights.composition import SITES, Site
from attention_core.figures.bars import Bar, BarsFigure
from attention_core.models.card import Head
from attention_core.phrases import say, sentences
from attention_core.ui import prose
from attention_core.ui.screens.head_atlas.layout import offer_gpt2
from attention_core.ui.screens.head_atlas.subject import Subject
from attention_core.ui.visit.calls import Call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import composing, show

_SENDERS, _RECEIVERS = 4, 3


def draw(subject: Subject) -> list[Call[Any]]:
    if subject.card.matrices_limitation:
        offer_gpt2(subject.card.matrices_limitation)
        return []
    followed = {site: composing.follow(subject.card, site).result for site in SITES}
    tables = {site: table for site, table in followed.items() if table is not None}
    reach = max(
        (score for table in tables.values() for rows in of_head(table, subject.head) for score in rows["score"]),
        default=0,
    )
    for column, (site, table) in zip(st.columns(3, gap="medium"), tables.items(), strict=False):
        with column:
            _one_site(subject, site, table, reach)
    notes = dict.fromkeys(note for table in tables.values() for note in table.attrs["notes"])
    prose.small(sentences(composing.caveat(), *notes))
    return [composing.scoring(subject.card, site) for site in tables]


def of_head(table: pd.DataFrame, head: Head) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows in which it receives, and those in which it sends, the strongest first."""
    receives = table[(table["layer"] == head[0]) & (table["head"] == head[1])]
    sends = table[(table["sender_layer"] == head[0]) & (table["sender_head"] == head[1])]
    return receives.sort_values("score", ascending=False), sends.sort_values("score", ascending=False)


def reading(table: pd.DataFrame, head: Head, site: Site) -> str:
    receives, sends = of_head(table, head)
    if receives.empty and sends.empty:
        return say("No other layer has been scored.")
    best = (sends if receives.empty else receives).iloc[0]
    sender, receiver = _names(best)
    values = {"sender": sender, "receiver": receiver, "score": best["score"], "chance": table.attrs["chance"]}
    values["site"] = composing.plural(site)
    if receives.empty:
        return say(
            "The output of head {sender} goes most into the {site} of {receiver}: a composition score of "
            "{score:.3f}, where unrelated heads get {chance:.3f}.",
            **values,
        )
    return say(
        "The {site} of {receiver} read most from head {sender}: a composition score of {score:.3f}, "
        "where unrelated heads get {chance:.3f}.",
        **values,
    )


def _one_site(subject: Subject, site: Site, table: pd.DataFrame, reach: float) -> None:
    receives, sends = of_head(table, subject.head)
    shown = pd.concat([receives.head(_SENDERS), sends.head(_RECEIVERS)])
    bars = [Bar(" → ".join(_names(row)), row["score"], [table.attrs["chance"]]) for _, row in shown.iterrows()]
    title = say("Composition of head {head} by {site}", head=subject.name, site=composing.plural(site))
    prose.takeaway(reading(table, subject.head, site))
    show.figure(BarsFigure(f"partners_{site}", title, bars, say("composition"), say("chance"), reach))
    exports().add_table(f"partners_{site}", title, pd.concat([receives, sends]))


def _names(row: pd.Series) -> tuple[str, str]:
    return f"{row['sender_layer']:.0f}.{row['sender_head']:.0f}", f"{row['layer']:.0f}.{row['head']:.0f}"
