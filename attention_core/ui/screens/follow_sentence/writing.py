"""Adding a word, sampling one and hiding one. They need the model, so the page does them and not their handler."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from attention_core.analysis.sentence import Sentence, with_answer, with_blank
from attention_core.errors import InputError
from attention_core.models.card import Card
from attention_core.ui.screens.follow_sentence import subject
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.session import Event
from attention_core.ui.widgets import controls

if TYPE_CHECKING:
    from attention_core.models.model import Model


@dataclass
class _Waiting:
    acts: list[tuple[Event, int]] = field(default_factory=list)  # each with the date of the picture it was made on


def seed() -> int:
    return state.integer("seed", 42, 0, controls.MAX_SEED)


def note_act(event: Event) -> None:
    state.current().memory(_Waiting).acts.append((event, state.date_of_picture()))


def catch_up(card: Card) -> None:
    """Do the acts that are waiting, in order. A newer run may cut in, so each stays until it is done."""
    waiting = state.current().memory(_Waiting).acts
    while waiting:
        (event, date), changed = waiting[0], None
        with suppress(InputError):  # the text is unusable as it is, which the page goes on to say
            if event["act"] == "sample" or date >= state.current().resets:  # a bar or a token is of one text alone
                changed = _after(event, card, subject.sentence_in_state(card))
        waiting.pop(0)
        if changed:
            unfinished = ",".join(map(str, changed.unfinished)) or None
            values = {"text": changed.text, "unfinished": unfinished, "blank": changed.blank or None}
            state.update(dict.fromkeys(subject.ABOUT_THE_TEXT) | values | {"first": changed.max_tokens})


def _after(event: Event, card: Card, sentence: Sentence) -> Sentence:
    if event["act"] == "sample":
        journey = subject.journey_of(card.name, sentence)
        number = subject.sampler_in_state(card).draw(journey.logits, seed(), journey.answer_at)
    else:
        number = int(event["position" if event["act"] == "blank" else "id"])
    change = with_blank if event["act"] == "blank" else with_answer

    def work(model: Model) -> Sentence:
        return change(model, sentence, number)

    return serving.with_model((change.__name__, card.name, sentence, number), card.name, work)
