"""A sentence to follow: how a model reads it, and how it grows when an answer is written into it."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from attention_core.analysis.scoring.answers import answer_of, label_of
from attention_core.analysis.scoring.places import answer_position
from attention_core.errors import InputError
from attention_core.models.card import Head
from attention_core.models.prompt import Prompt, as_prompt, as_text
from attention_core.phrases import phrase, together
from attention_core.text.labels import label_ids
from attention_core.text.typed_answers import as_typed

if TYPE_CHECKING:
    from attention_core.models.inputs.base import Encoded
    from attention_core.models.model import Model

WINDOW = 32  # tokens in the picture
MAX_UNFINISHED = 8

# A phone's keyboard may give full-width or small letters, and not everyone knows the model's own mask token.
_BLANK = re.compile("[\\[\uff3b<](?:mask|\uff4d\uff41\uff53\uff4b)[\\]\uff3d>]", re.IGNORECASE)
_BYTES = re.compile("(?:<0x[0-9A-F]{2}>)+")  # how a label shows bytes that make no whole character


@dataclass(frozen=True)
class Sentence:
    text: str | Prompt
    unfinished: tuple[int, ...] = ()  # ids after the text whose bytes do not yet make a whole character
    off: tuple[Head, ...] = ()
    start: int | None = None  # of the window. None: where it shows the token that the answer is read from
    max_tokens: int | None = None
    blank: int = 0  # which of several blanks a masked model is asked about
    answer: str = ""  # what is written after the prompt
    token: int | None = None  # of the answer: the one to predict, with those before it read. None: the next one

    @property
    def prompt(self) -> Prompt:
        return as_prompt(self.text, max_tokens=self.max_tokens)


@dataclass(frozen=True)
class Reading:
    encoded: Encoded
    answer_at: int
    window: range
    has_blank: bool
    expected: int | None  # the answer's token that comes next, if it has one


def read(model: Model, sentence: Sentence) -> Reading:
    """A masked model is asked about a blank, or with none about its last word."""
    encoded, expected = _with_written(model, model.encode(_with_own_mask(model, sentence.prompt)), sentence)
    if sentence.unfinished:
        encoded = _lengthened(model, encoded, sentence.unfinished)
    tokens, mask = encoded.tokens, model.text.tokenizer.mask_token_id
    length, has_blank = len(tokens), model.card.task == "fill_mask" and mask in tokens.ids
    if has_blank:
        answer_at = [i for i in range(length) if tokens.ids[i] == mask][: sentence.blank + 1][-1]
    elif model.card.task == "fill_mask":
        answer_at = max((i for i in range(length) if not tokens.special[i]), default=0)
    else:
        answer_at = answer_position(model, encoded)
    start = answer_at - WINDOW // 2 if sentence.start is None else sentence.start
    start = max(0, min(start, length - WINDOW))
    return Reading(encoded, answer_at, range(start, min(length, start + WINDOW)), has_blank, expected)


def with_answer(model: Model, sentence: Sentence, answer: int) -> Sentence:
    """The sentence with this token where it was asked for: after the text or its answer, or in the blank."""
    vocabulary, prompt = model.text.vocabulary, _with_own_mask(model, sentence.prompt)
    answer_of(model, [answer])  # refuses an id that the model lacks
    if model.card.task == "fill_mask":
        mask = model.card.mask_token
        pieces = prompt.source.split(mask)
        if len(pieces) == 1:
            return sentence
        cut = min(sentence.blank + 1, len(pieces) - 1)
        before, word = mask.join(pieces[:cut]), vocabulary.tokenizer.decode([answer]).strip()
        joined = before.rstrip() + word[2:] if re.match("##.", word) else before + word
        return replace(_with_text(sentence, joined + mask.join(pieces[cut:])), blank=0)
    waiting = (*sentence.unfinished, answer)
    if vocabulary.written(waiting).endswith("\ufffd") and len(waiting) < MAX_UNFINISHED:
        return replace(sentence, unfinished=waiting, start=None)
    sentence, own = replace(sentence, unfinished=(), start=None), model.encode(prompt)
    if not (sentence.answer or prompt.is_chat or prompt.pair):
        return _with_text(sentence, as_text(prompt) + vocabulary.written(waiting))
    so_far = _with_written(model, own, sentence)[0].tokens.ids[len(own.tokens) :]
    return replace(sentence, answer=as_typed(own.text, vocabulary.written([*so_far, *waiting])), token=None)


def with_blank(model: Model, sentence: Sentence, position: int) -> Sentence:
    """The sentence with the mask token in place of one token."""
    prompt = _with_own_mask(model, sentence.prompt)
    (encoded, spans), text, mask = model.text.tokenize(prompt), prompt.source, model.card.mask_token
    if (
        spans is None
        or position not in range(encoded.tokens.boundary or len(spans))
        or encoded.tokens.special[position]
    ):
        return sentence
    start, end = spans[position]
    start += len(text[start:end]) - len(text[start:end].lstrip())  # some tokens include the space before them
    return replace(_with_text(sentence, text[:start] + mask + text[end:]), blank=text[:start].count(mask))


def readable(model: Model, answer: int, unfinished: tuple[int, ...] = ()) -> str:
    """An answer's label. A part of a character is named by the characters that it could become."""
    label = label_of(model, answer)
    if model.card.task == "classify" or not _BYTES.search(label):
        return label
    whole = "".join(label_of(model, each) for each in unfinished) + label
    parts = re.split(f"({_BYTES.pattern})", whole)  # text and bytes by turns
    parts[1::2] = [_describe(bytes.fromhex(re.sub("<0x|>", "", part))) for part in parts[1::2]]
    return together(*parts)


def _describe(part: bytes) -> str:
    finished = part.decode(errors="ignore")
    tail = re.search(b"[\xc2-\xf4][\x80-\xbf]*$", part)
    if tail is None or tail[0].decode(errors="ignore"):
        return finished or phrase("(the end of a character)")
    size = 2 + (tail[0][0] >= 0xE0) + (tail[0][0] >= 0xF0)
    missing = size - len(tail[0])
    endings = (bytes([byte]) * missing for byte in range(0x80, 0xC0))
    options = [each for ending in endings if (each := (tail[0] + ending).decode(errors="ignore")).strip()]
    options = [each for each in options if each.isprintable()]
    if not options:
        return together(finished, phrase("(the start of a character)"))
    return together(finished, phrase("(start of {first}…{last})", first=options[0], last=options[-1]))


def _with_own_mask(model: Model, prompt: Prompt) -> Prompt:
    if model.card.task != "fill_mask" or not isinstance(prompt.source, str):
        return prompt
    return replace(prompt, source=_BLANK.sub(lambda _: model.card.mask_token, prompt.source))


def _with_text(sentence: Sentence, text: str) -> Sentence:
    return replace(sentence, text=text if isinstance(sentence.text, str) else replace(sentence.text, source=text))


def _with_written(model: Model, prompt: Encoded, sentence: Sentence) -> tuple[Encoded, int | None]:
    """The prompt with the answer's tokens before the chosen one, and that one's id."""
    from attention_core.models.inputs.answers import continued, shared_start

    if not sentence.answer or model.card.task != "next_token":
        return prompt, None
    ids = model.text.vocabulary.joined(prompt, sentence.answer)
    length = (
        len(ids) if sentence.token is None else min(shared_start(prompt.tokens.ids, ids) + sentence.token, len(ids))
    )
    model.text.check_length(length, added=max(length - len(prompt.tokens), 0))
    return continued(model.text.tokenizer, prompt, ids, length), ids[length] if length < len(ids) else None


def _lengthened(model: Model, encoded: Encoded, more: tuple[int, ...]) -> Encoded:
    from attention_core.models.inputs.answers import spliced

    ids = [*encoded.tokens.ids, *answer_of(model, more).ids]
    if model.card.task != "next_token" or len(more) > MAX_UNFINISHED or len(ids) > model.card.max_tokens:
        raise InputError(phrase("There is no room for more tokens after this text. Edit it to start again."))
    labels = tuple(readable(model, each, more[:i]) for i, each in enumerate(more))
    tokens = encoded.tokens.followed_by(replace(label_ids(model.text.tokenizer, more), labels=labels))
    return replace(
        encoded, tensors=spliced(encoded.tensors, len(encoded.tokens), len(encoded.tokens), more), tokens=tokens
    )
