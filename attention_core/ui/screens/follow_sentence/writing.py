"""Adding a word, sampling one and hiding one. They need the model, so the page does them and not their handler."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field

import streamlit as st

from attention_core.analysis.stream.sentence import Sentence, with_answer, with_blank
from attention_core.errors import InputError
from attention_core.models.card import Card
from attention_core.models.prompt import as_text
from attention_core.ui.screens.follow_sentence import subject
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import call, loaded
from attention_core.ui.visit.session import Event
from attention_core.ui.widgets import controls
from attention_core.ui.widgets.answer_picker import END


@dataclass
class _Waiting:
    acts: list[tuple[Event, int]] = field(default_factory=list)  # each with the date of the picture it was made on


def seed() -> int:
    return state.integer("seed", 42, 0, controls.MAX_SEED)


def note_act(event: Event) -> None:
    state.current().memory(_Waiting).acts.append((event, state.date_of_picture()))


def catch_up(card: Card, sentence: Sentence) -> None:
    """Do the waiting acts in order, and draw the page again. A newer run may cut in, so each stays until done."""
    waiting, has_changed = state.current().memory(_Waiting).acts, False
    while waiting:
        (event, date), changed = waiting[0], None
        with suppress(InputError):  # the text is unusable as it is, which the page goes on to say
            if event["act"] == "sample" or date >= state.current().resets:  # a bar or a token is of one text alone
                changed = _after(event, card, sentence)
        waiting.pop(0)
        if changed:
            _store(sentence, changed)
            sentence, has_changed = changed, True
    if has_changed:
        st.rerun()


def _store(before: Sentence, after: Sentence) -> None:
    values: dict[str, object] = {
        "unfinished": ",".join(map(str, after.unfinished)) or None,
        "blank": after.blank or None,
    }
    if (after.answer, after.token) != (before.answer, before.token):
        values |= {"reply": after.answer, "part": END}
    elif after.text != before.text:
        values["text"] = as_text(after.prompt)
    with state.act():
        state.update(dict.fromkeys(subject.ABOUT_THE_PICTURE))
        (state.update if before.token is None else state.replace)(values)  # the rest of the answer goes


def _after(event: Event, card: Card, sentence: Sentence) -> Sentence:
    if event["act"] == "sample":
        journey = serving.answer(subject.following(card, sentence))
        number = subject.sampler_in_state(card).draw(journey.logits, seed(), journey.answer_at)
    else:
        number = int(event["position" if event["act"] == "blank" else "id"])
    return serving.answer(
        call(with_blank if event["act"] == "blank" else with_answer, loaded(card.name), sentence, number)
    )
