"""The words that a head promotes and suppresses."""

from typing import Any

from attention_core import analysis
from attention_core.models.card import Card, Head
from attention_core.phrases import say, say_as, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import call, loaded
from attention_core.ui.visit.exports import exports

_WORDS = 5


def what_it_writes(card: Card, prompt: Any, head: Head, position: int, token: str) -> None:
    """`token` is the label at that position."""
    if card.parts_limitation:
        prose.small(sentences(say("What this head writes cannot be read as words."), card.parts_limitation))
        return
    written = serving.answer(call(analysis.head_writes, loaded(card.name), prompt, *head, position, top=_WORDS))
    exports().add_table("writes", say("What the head writes"), written)
    sides = {
        say_as("words that a head promotes", "raises"): written[written["effect"] > 0],
        say_as("words that a head suppresses", "lowers"): written[written["effect"] < 0][::-1],
    }
    prose.listing(
        say("What it writes at {token}", token=prose.quoted(token)),
        [
            (
                title,
                ", ".join(f"{row['label']} {number(row['effect'], 2)}" for row in rows.head(_WORDS).to_dict("records")),
            )
            for title, rows in sides.items()
        ],
    )
