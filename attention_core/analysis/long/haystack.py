"""A needle in a haystack: one fact hidden in other text, and a question that asks for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.long.passages import find
from attention_core.arrays import as_count
from attention_core.errors import InputError
from attention_core.io.corpus import sample_corpus
from attention_core.models.prompt import Prompt
from attention_core.phrases import phrase
from attention_core.text.passages import opening_of, spans_of
from attention_core.text.words import word_spans

if TYPE_CHECKING:
    from attention_core.models.model import Model

DEPTHS = (0.1, 0.25, 0.4, 0.55, 0.7, 0.85)
CODE = "{code}"
_CHARACTERS_PER_TOKEN = 12  # more than most texts need, so that a huge one is never tokenised whole
_SENTENCES_NEEDED = 8  # with fewer, a needle goes between words


@dataclass(frozen=True)
class Needle:
    """`answer` is a part of `sentence`. In both, `{code}` stands for five digits that differ in each trial."""

    sentence: str = f"The secret code is {CODE}."
    question: str = "What is the secret code?"
    answer: str = CODE

    def __post_init__(self) -> None:
        if not all(isinstance(each, str) and each.strip() for each in (self.sentence, self.question, self.answer)):
            raise InputError(phrase("A needle has a sentence, a question and an answer. Fill in all three."))
        if self.answer.strip() not in self.sentence:
            raise InputError(
                phrase(
                    "The answer “{answer}” is not in the needle's sentence. Copy it from there exactly.",
                    answer=opening_of(self.answer, 40),
                )
            )


@dataclass(frozen=True)
class Hidden:
    """One trial. The model's reply is begun for it, with the needle's sentence up to the answer."""

    length: int
    depth: float
    answer: str
    prompt: tuple[int, ...]
    opening: tuple[int, ...]
    wanted: tuple[int, ...]  # the answer's tokens, after the opening
    sources: range  # where the last of those stand in the prompt

    @property
    def given(self) -> tuple[int, ...]:
        return self.opening + self.wanted[:-1]


def hide(
    model: Model, lengths: Sequence[int], depths: Sequence[float], needle: Needle | None, text: str | None, seed: int
) -> list[Hidden]:
    """A trial for each length and depth. A code depends on the seed and the depth alone."""
    if needle is not None and not isinstance(needle, Needle):
        raise InputError(phrase("Give the needle as Needle(sentence, question, answer)."))
    if not (np.ndim(lengths) == np.ndim(depths) == 1 and len(lengths) and len(depths)):
        raise InputError(phrase("Give the lengths and the depths as lists, with at least one of each."))
    if not all(isinstance(depth, Real) and 0 <= float(depth) <= 1 for depth in depths):
        raise InputError(phrase("A depth runs from 0, the start of the text, to 1, its end."))
    seed, trials = as_count("seed", seed, least=0), []
    for length in lengths:
        hay = haystack(model, text, length)
        for depth in depths:
            code = str(np.random.default_rng([seed, round(depth * 10_000)]).integers(10_000, 100_000))
            trials.append(_hidden(model, hay, int(length), float(depth), needle or Needle(), code))
    return trials


def haystack(model: Model, text: str | None, length: int) -> str:
    """The first `length` tokens of the text, which is repeated if it is too short."""
    model.text.check_length(length := as_count(phrase("The length"), length))
    text = sample_text() if text is None else text
    text = model.text.checked(text.strip()[: _CHARACTERS_PER_TOKEN * length] if isinstance(text, str) else text)
    if not (ids := model.text.ids_of(text)):
        raise InputError(phrase("The tokenizer keeps none of these characters. Type a word or a sentence."))
    if len(ids) < length:
        ids = model.text.ids_of(" ".join([text] * (2 * length // len(ids) + 1)))
    return model.text.vocabulary.written(ids[:length]).strip().rstrip("\ufffd")


@cache
def sample_text() -> str:
    return " ".join(each.text for each in sample_corpus("varied").sentences)


def _hidden(model: Model, hay: str, length: int, depth: float, needle: Needle, code: str) -> Hidden:
    from attention_core.models.inputs.answers import shared_start

    sentence, answer = (each.strip().replace(CODE, code) for each in (needle.sentence, needle.answer))
    spans = spans_of(hay, "sentences")
    starts = [start for start, _ in (spans if len(spans) >= _SENTENCES_NEEDED else word_spans(hay))]
    at = min([*starts, len(hay)], key=lambda start: abs(start - depth * len(hay)))
    before, lead = hay[:at].rstrip(), sentence[: sentence.rindex(answer)]
    text = f"{before} {sentence} {hay[at:]}".strip() + f"\n\n{needle.question.strip()}"
    prompt = Prompt(text, chat=model.card.has_chat_template)
    encoded, gap = model.encode(prompt), "" if prompt.chat else " "
    whole = model.text.vocabulary.joined(encoded, gap + lead + answer)
    opened = model.text.vocabulary.joined(encoded, gap + lead.rstrip()) if lead.strip() else encoded.tokens.ids
    model.text.check_length(len(whole), added=len(whole) - len(encoded.tokens))
    start, reply = shared_start(opened, whole), shared_start(encoded.tokens.ids, whole)
    sources = find(model, prompt, [each for each in (before, lead, answer) if each.strip()])[-1]
    asked, opening, wanted = (tuple(each) for each in (whole[:reply], whole[reply:start], whole[start:]))
    return Hidden(length, depth, answer, asked, opening, wanted, sources[-len(wanted) :])
