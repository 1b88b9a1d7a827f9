"""What a model predicts, with or without changes to its attention."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.answers import Answer as Answer
from attention_core.analysis.answers import Finder, checked_number
from attention_core.analysis.answers import find_answer as find_answer
from attention_core.analysis.questions import Question, ask, logits_of_every_token, require_answers
from attention_core.analysis.scores import log_softmax as log_softmax
from attention_core.arrays import Floats, as_count
from attention_core.errors import InputError
from attention_core.models.card import Card, Readout
from attention_core.models.hooks import interventions as changes
from attention_core.models.hooks.interventions import Ablate, Intervention
from attention_core.phrases import phrase

if TYPE_CHECKING:
    from attention_core.models.inputs.base import Encoded
    from attention_core.models.model import Model

_TOP = 10


@dataclass(frozen=True)
class Tag:
    """A tagger's class for one token."""

    position: int
    token: str
    label: str
    probability: float


@dataclass(frozen=True, eq=False)
class Prediction:
    position: int  # the token that the prediction is read from
    logits: Floats
    top: tuple[Answer, ...]  # the likeliest first
    readout: Readout = "softmax"
    tags: tuple[Tag, ...] = ()  # from a tagger, for every token of the text
    span: range | None = None  # the tokens of the likeliest answer to a question
    find: Finder | None = field(default=None, repr=False)

    @property
    def log_probabilities(self) -> Floats:
        if self.readout == "raw":
            raise InputError(phrase("This model gives a score, which is not a probability. Read `score` or `logits`."))
        return log_softmax(self.logits) if self.readout == "softmax" else -np.logaddexp(0, -self.logits.astype(float))

    @property
    def score(self) -> float:
        """The highest logit: the result of a reranker or a regressor."""
        return float(self.logits[self.top[0].id])

    def probability(self, answer: Answer | str | int) -> float:
        """Of one of `top`, or of any answer by its name or number."""
        if isinstance(answer, str):
            if self.find is None:
                raise InputError(phrase("This prediction has lost its vocabulary. Give the answer's number."))
            answer = self.find(answer)
        index = answer.id if isinstance(answer, Answer) else checked_number(answer, len(self.logits))
        return float(np.exp(self.log_probabilities[index]))

    def value(self, answer: Answer) -> float:
        """The number to show beside an answer: its probability, or its score where there are none."""
        return float(self.logits[answer.id]) if self.readout == "raw" else self.probability(answer)

    def without_vocabulary(self) -> Prediction:
        """For keeping after the model has gone: a tokenizer takes tens of megabytes."""
        return replace(self, find=None)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.without_vocabulary())

    def __repr__(self) -> str:
        return f"<Prediction {', '.join(f'{each.label} {self.value(each):.3f}' for each in self.top[:5])}>"


def predict(
    model: Model,
    text: Any,
    interventions: Sequence[Intervention] = (),
    *,
    pair: str | None = None,
    position: int | None = None,
    max_tokens: int | None = None,
) -> Prediction:
    """Whatever the model was trained for: the next token, a mask's filler, classes, a score, tags or an answer span.

    `text` is a picture for a vision model. `pair` is a second sentence, or the passage that holds a question's answer.
    `position` chooses the token of a tagger whose classes are in `top`.
    """
    return prediction_of(model, ask(model, text, pair, position, max_tokens), interventions)


def prediction_of(model: Model, asked: Question, interventions: Sequence[Intervention] = ()) -> Prediction:
    from attention_core.models.hooks import intervening
    from attention_core.models.hooks.capture import probing

    card, tokens, place = model.card, asked.encoded.tokens, asked.place
    changes.check(interventions, card, len(tokens))
    probe, tags = intervening.probe_for(interventions, card), []
    if card.task == "tag_tokens":
        every = logits_of_every_token(model, asked.encoded, probe)
        logits = every[place.position]
        for i, chances in enumerate(np.exp(log_softmax(every))):
            if not tokens.special[i]:
                tags.append(Tag(i, tokens.labels[i], card.classes[chances.argmax()], float(chances.max())))
    else:
        with probing(probe):
            logits = place.logits(model.network, asked.encoded.tensors)[0].cpu().numpy()
    top = tuple(asked.find(int(index)) for index in np.argsort(-logits)[:_TOP])
    if place.spans is None:
        return Prediction(place.position, logits, top, card.readout, tuple(tags), find=asked.find)
    first, last = place.spans[top[0].id].tolist()
    return Prediction(first, logits, top, span=range(first, last + 1), find=asked.find)


def perplexity(
    model: Model,
    text: str,
    interventions: Sequence[Intervention] = (),
    *,
    pair: str | None = None,
    max_tokens: int | None = None,
) -> float:
    """exp of the mean surprise at each next token. Lower is better."""
    from attention_core.models.hooks import intervening

    encoded = _prompt(model, text, pair, interventions, max_tokens)
    if len(encoded.tokens) < 2:
        raise InputError(phrase("Perplexity needs at least two tokens. Type a longer text."))
    return float(
        np.exp(
            intervening.mean_surprise(model.network, encoded.tensors, intervening.probe_for(interventions, model.card))
        )
    )


def continuation(
    model: Model,
    text: str,
    interventions: Sequence[Intervention] = (),
    count: int = 16,
    *,
    pair: str | None = None,
    max_tokens: int | None = None,
) -> str:
    """What the model writes next, taking the likeliest token each time. It stops at the model's length."""
    from attention_core.models.hooks import intervening
    from attention_core.models.inputs.text import check_generated

    encoded = _prompt(model, text, pair, interventions, max_tokens)
    check_generated(as_count(phrase("The number of tokens"), count))
    count = min(count, model.card.max_tokens - len(encoded.tokens))
    probe = intervening.probe_for(interventions, model.card)
    return (
        model.text.tokenizer.decode(intervening.continuation(model.network, encoded.tensors, probe, count))
        if count
        else ""
    )


def require_prediction_head(card: Card) -> None:
    """For what reads a text's logits at one position."""
    card.require_text(phrase("Testing a head"))
    require_answers(card)
    if card.task == "answer_span":
        raise InputError(
            phrase(
                "{model} answers with a span of a passage, and this needs a word or a class. Open it in Word effects.",
                model=card.name,
            )
        )


def question(model: Model, text: str, max_tokens: int | None = None, pair: str | None = None) -> tuple[Encoded, int]:
    """The tokens, and the position that the prediction is read from."""
    require_prediction_head(model.card)
    asked = ask(model, text, pair, max_tokens=max_tokens)
    return asked.encoded, asked.place.position


def _prompt(
    model: Model, text: str, pair: str | None, interventions: Sequence[Intervention], max_tokens: int | None
) -> Encoded:
    if model.card.task != "next_token":
        raise InputError(
            phrase(
                "Perplexity and continuations need a model that predicts the next token, and {name} does not.",
                name=model.card.name,
            )
        )
    encoded = model.encode(text, max_tokens=max_tokens, pair=pair)
    changes.check(interventions, model.card, len(encoded.tokens))
    if any(isinstance(change, Ablate) and change.mode == "mean" for change in interventions):
        raise InputError(phrase("A mean over the text would let tokens see their future. Ablate to zero here."))
    return encoded
