"""The model and sentence that the page follows, and what the visitor has chosen to look at."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

import streamlit as st

from attention_core.analysis.sampling import Sampler
from attention_core.analysis.stream.journey import Journey, follow
from attention_core.analysis.stream.sentence import MAX_UNFINISHED, WINDOW, Sentence
from attention_core.arrays import Floats
from attention_core.figures.grid import head_names
from attention_core.figures.journey import MAX_TOP_K
from attention_core.models.card import Card
from attention_core.models.catalogue import DRINK, GPT2
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call, loaded
from attention_core.ui.widgets import answer_picker, controls, model_picker, prompt_input
from attention_core.ui.widgets.prompt_input import Asked, plainly

ABOUT_THE_PICTURE = ("unfinished", "blank", "token", "key", "trail", "from", "target", "versus")


@dataclass(frozen=True)
class Subject:
    card: Card
    sentence: Sentence
    journey: Journey
    layer: int
    head: int
    token: int  # the position that is followed
    key: int  # whose score is explained: the chosen one, or that with most weight in the picture
    sampler: Sampler

    @property
    def model(self) -> Call[Any]:
        return loaded(self.card.name)

    @property
    def following(self) -> Call[Journey]:
        return replace(following(self.card, self.sentence), result=self.journey)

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


def ask(card: Card) -> Asked:
    return prompt_input.ask(card, _example(card), ABOUT_THE_PICTURE, reply="" if card.task == "next_token" else None)


def pick_sentence(asked: Asked) -> Sentence:
    asked.require_text(say("Type a sentence above to follow it through the model."))
    card, picked = asked.card, answer_picker.pick(asked, say("Pick a word to follow how the model chose it."))
    names = head_names(card.shape())
    off = state.several("off", names, [], say("heads of this model, such as 0.1,2.3"))
    unfinished = state.read("unfinished", "", _checked_ids, say("a few token ids, such as 163,234"))
    sentence = Sentence(
        plainly(replace(asked.prompt, max_tokens=None)),
        unfinished=_ids(unfinished),
        off=tuple(sorted(divmod(names.index(name), card.shape()[1]) for name in off)),
        start=state.integer("from", 0, 0, card.max_tokens) if state.is_chosen("from") else None,
        max_tokens=asked.prompt.max_tokens,
        blank=state.integer("blank", 0, 0, card.max_tokens) if card.task == "fill_mask" else 0,
        answer=picked.text,
        token=picked.first_word if picked.labels and state.latest("part") != answer_picker.END else None,
    )
    return _about_the_followed_blank(card, sentence) if card.task == "fill_mask" else sentence


def _about_the_followed_blank(card: Card, sentence: Sentence) -> Sentence:
    """Of several blanks, the answer on show and the one that a bar fills are those of the followed one."""
    with prompt_input.offering_a_cut():
        journey = serving.answer(following(card, sentence))
    ids, token = journey.tokens.ids, state.latest("token")
    blanks = [str(at) for at, each in enumerate(ids) if journey.has_blank and each == ids[journey.answer_at]]
    if token not in blanks or int(token) == journey.answer_at:
        return sentence
    return replace(sentence, blank=blanks.index(token), start=journey.window.start)


def followed(card: Card, sentence: Sentence) -> Subject:
    with prompt_input.offering_a_cut():
        journey = serving.answer(following(card, sentence))
    (layers, heads), (layer, head), window = card.shape(), model_picker.default_head(card.name), journey.window
    layer, head = state.integer("layer", layer, 0, layers - 1), state.integer("head", head, 0, heads - 1)
    last = journey.answer_at if journey.answer_at in window else window[-1]
    token = state.integer("token", last, window[0], window[-1])
    strongest = window[int(journey.weights[layer, head, window.index(token), :-1].argmax())]
    key = state.integer("key", strongest, 0, len(journey.tokens) - 1)
    return Subject(card, sentence, journey, layer, head, token, key, sampler_in_state(card))


def sampler_in_state(card: Card) -> Sampler:
    if card.task == "classify":
        return Sampler()
    return Sampler(
        state.number("temperature", 1.0, 0.1, 3),
        state.integer("top_k", 0, 0, MAX_TOP_K),
        state.number("top_p", 1.0, 0.05, 1),
    )


def following(card: Card, sentence: Sentence) -> Call[Journey]:
    return call(follow, loaded(card.name), sentence).named("journey")


def with_all_heads(subject: Subject) -> Journey:
    return serving.answer(following(subject.card, replace(subject.sentence, off=())))


def say_what_is_left_out(subject: Subject) -> None:
    """The window of a long text, and a missing blank."""
    card, journey, length = subject.card, subject.journey, len(subject.journey.tokens)
    if length > WINDOW:
        label = say(
            "The model read all {count:,} tokens, but the picture has room for {window}. First position to show:",
            count=length,
            window=WINDOW,
        )
        controls.slider("from", label, 0, length - WINDOW, journey.window.start, resets=("token",))
    if card.task == "fill_mask" and not journey.has_blank:
        prose.small(
            say(
                "The text has no {mask}, so the model is asked about {token}, which it can see. "
                "Type {mask}, or choose a token and hide it.",
                mask=card.mask_token,
                token=prose.quoted(subject.label(journey.answer_at)),
            )
        )


def probabilities(subject: Subject) -> Call[Floats]:
    sampler = call(Sampler, **asdict(subject.sampler)).run_in("each time").named("sampler")
    return call(Sampler.probabilities, sampler, subject.following.attribute("logits")).run_in("each time")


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
