"""The model and sentence that the page follows, and what the visitor has chosen to look at."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

import streamlit as st

from attention_core.analysis.journey import Journey, follow
from attention_core.analysis.sampling import Sampler
from attention_core.analysis.sentence import MAX_UNFINISHED, WINDOW, Sentence
from attention_core.errors import TooLongError
from attention_core.figures.grid import head_names
from attention_core.figures.journey import MAX_TOP_K
from attention_core.models.card import Card
from attention_core.models.catalogue import DRINK, GPT2
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.widgets import controls, model_picker, snippets

if TYPE_CHECKING:
    from attention_core.models.model import Model

T = TypeVar("T")
ABOUT_THE_TEXT = ("first", "unfinished", "blank", "token", "from", "target", "versus")
_LONGEST_LINE = 160  # characters; a longer text gets a taller box


@dataclass(frozen=True)
class Subject:
    card: Card
    sentence: Sentence
    journey: Journey
    layer: int
    head: int
    token: int  # the position that is followed
    sampler: Sampler

    def ask(self, question: tuple[object, ...], work: Callable[[Model], T]) -> T:
        return serving.with_model((self.card.name, self.sentence, *question), self.card.name, work)

    def label(self, position: int) -> str:
        return self.journey.tokens.labels[position]


def require_answer(card: Card) -> None:
    """End the page, with a way on, if this model gives no answer to follow."""
    reason = card.stream_limitation
    if not reason and (card.task not in ("next_token", "fill_mask", "classify") or card.readout != "softmax"):
        reason = say("{model} does not choose one word or one class, so there is no answer to follow.", model=card.name)
    if reason:
        st.info(prose.literal(reason))
        controls.action(say("Follow it through GPT-2"), {"model": GPT2}, type="primary")
        raise prose.Halt


def pick_sentence(card: Card) -> Sentence:
    text = state.text("text", _example(card))
    is_short = len(text) <= _LONGEST_LINE and "\n" not in text
    controls.text(
        "text", say("Text"), text, lines=1 if is_short else 2, resets=ABOUT_THE_TEXT, label_visibility="collapsed"
    )
    return sentence_in_state(card)


def sentence_in_state(card: Card) -> Sentence:
    names = head_names(card.shape())
    off = state.several("off", names, [], say("heads of this model, such as 0.1,2.3"))
    unfinished = state.read("unfinished", "", _checked_ids, say("a few token ids, such as 163,234"))
    return Sentence(
        state.text("text", _example(card)),
        unfinished=_ids(unfinished),
        off=tuple(sorted(divmod(names.index(name), card.shape()[1]) for name in off)),
        start=state.integer("from", 0, 0, card.max_tokens) if state.is_chosen("from") else None,
        max_tokens=state.integer("first", 0, 0, 10**6) or None,
        blank=state.integer("blank", 0, 0, card.max_tokens) if card.task == "fill_mask" else 0,
    )


def followed(card: Card, sentence: Sentence) -> Subject:
    if not sentence.text.strip():
        prose.halt(say("Type a sentence above to follow it through the model."))
    try:
        journey = journey_of(card.name, sentence)
    except TooLongError as problem:
        st.error(prose.literal(str(problem)))
        controls.action(say("Use the first {count:,} tokens", count=problem.limit), {"first": problem.limit})
        raise prose.Halt from problem
    (layers, heads), (layer, head), window = card.shape(), model_picker.default_head(card.name), journey.window
    return Subject(
        card,
        sentence,
        journey,
        state.integer("layer", layer, 0, layers - 1),
        state.integer("head", head, 0, heads - 1),
        state.integer("token", journey.answer_at if journey.answer_at in window else window[-1], window[0], window[-1]),
        sampler_in_state(card),
    )


def sampler_in_state(card: Card) -> Sampler:
    if card.task == "classify":
        return Sampler()
    return Sampler(
        state.number("temperature", 1.0, 0.1, 3),
        state.integer("top_k", 0, 0, MAX_TOP_K),
        state.number("top_p", 1.0, 0.05, 1),
    )


def journey_of(name: str, sentence: Sentence) -> Journey:
    return serving.with_model(("journey", name, sentence), name, lambda model: follow(model, sentence))


def with_all_heads(subject: Subject) -> Journey:
    return journey_of(subject.card.name, replace(subject.sentence, off=()))


def say_what_is_left_out(subject: Subject) -> None:
    """The window of a long text, a cut, and a missing blank."""
    card, journey, length = subject.card, subject.journey, len(subject.journey.tokens)
    if length > WINDOW:
        label = say(
            "The model read all {count:,} tokens. The picture shows {window} of them, from position:",
            count=length,
            window=WINDOW,
        )
        controls.slider("from", label, 0, length - WINDOW, journey.window.start, resets=("token",))
    if subject.sentence.max_tokens:
        prose.small(say("Only the first {count:,} tokens are used.", count=subject.sentence.max_tokens))
    if card.task == "fill_mask" and not journey.has_blank:
        prose.small(
            say(
                "The text has no {mask}, so the model is asked about {token}, which it can see. "
                "Type {mask}, or choose a token and hide it.",
                mask=card.mask_token,
                token=prose.quoted(subject.label(journey.answer_at)),
            )
        )


def snippet(subject: Subject) -> str:
    return snippets.script(
        "from attention_core import models\n"
        "from attention_core.analysis.journey import follow\n"
        "from attention_core.analysis.sampling import Sampler\n"
        "from attention_core.analysis.sentence import Sentence",
        snippets.load(subject.card.name),
        f"journey = follow(model, {subject.sentence!r})",
        f"sampler = {subject.sampler!r}",
        result="sampler.probabilities(journey.logits)",
    )


def _example(card: Card) -> str:
    if card.task == "next_token":
        return DRINK
    text = model_picker.default_text(card.name)
    if card.task != "fill_mask" or card.modality != "text":
        return text
    blanked = "The cat sat on the {} because it was tired." if text.isascii() else "日本の首都は東{}です。"
    return blanked.format(card.mask_token)


def _ids(listed: str) -> tuple[int, ...]:
    return tuple(int(each) for each in listed.split(",") if each)


def _checked_ids(listed: str) -> str:
    if len(_ids(listed)) > MAX_UNFINISHED:
        raise ValueError(listed)
    return listed
