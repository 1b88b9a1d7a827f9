"""The words that a head promotes and suppresses."""

from __future__ import annotations

from typing import TYPE_CHECKING

import streamlit as st

from attention_core import analysis
from attention_core.figures.word_bars import WordBars
from attention_core.models.card import Head
from attention_core.models.run import Run
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import call, loaded
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import show

if TYPE_CHECKING:
    import pandas as pd

TOP = 8
_QUICK = 64  # tokens; a longer text's further pass waits until it is asked for


def of_run(run: Run, head: Head, position: int) -> None:
    """In a fold: what a head writes at one position of a run, or the reason why this model cannot tell."""
    card, tokens = run.card, run.stack().keys
    starts_open = not card.parts_limitation and len(tokens) <= _QUICK
    fold = st.expander(say("What does this head write?"), starts_open, key=f"writes.{starts_open}", on_change="rerun")
    if not fold.open:
        return
    with fold:
        if card.parts_limitation:
            prose.small(card.parts_limitation)
            return
        written = serving.answer(
            call(analysis.head_writes, loaded(card.name), list(tokens.ids), *head, position, top=TOP)
        )
        draw(written, head, tokens.labels[position])


def draw(written: pd.DataFrame, head: Head, token: str) -> None:
    """`written` is as `analysis.head_writes` gives it."""
    name, title = f"{head[0]}.{head[1]}", say("What the head writes")
    rows = list(zip(written["label"], written["effect"].tolist(), strict=True))
    promoted, suppressed = [row for row in rows if row[1] > 0][:TOP], [row for row in rows[::-1] if row[1] < 0][:TOP]
    exports().add_table("head_writes", title, written)
    if not (promoted and suppressed):
        prose.takeaway(say("At {token}, head {head} writes nothing.", head=name, token=prose.quoted(token)))
        return
    prose.takeaway(
        say(
            "At {token}, the output of head {head} raises {up} most and lowers {down} most.",
            token=prose.quoted(token),
            head=name,
            up=prose.quoted(promoted[0][0]),
            down=prose.quoted(suppressed[0][0]),
        )
    )
    show.figure(WordBars("head_writes", title, promoted, suppressed))
