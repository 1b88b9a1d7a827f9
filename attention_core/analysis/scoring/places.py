"""Where a model's answer is read: at the last token, at a blank, at a tagged token, or over a passage's spans."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.scoring.answers import LONGEST_SPAN, Spans, in_a_row
from attention_core.errors import InputError
from attention_core.models.card import Card
from attention_core.models.prompt import Prompt
from attention_core.phrases import phrase
from attention_core.text.tokens import Tokens

if TYPE_CHECKING:
    from attention_core.models.hooks.logits import Place
    from attention_core.models.inputs.base import Encoded
    from attention_core.models.model import Model

OUTSIDE = "O"  # what taggers call a token that belongs to nothing


def require_answers(card: Card) -> None:
    if card.task is None:
        raise InputError(
            phrase(
                "{model} has no trained prediction head, so it makes no prediction to study. Choose a model that "
                "predicts words or classes, such as GPT-2, BERT or DistilBERT SST-2.",
                model=card.name,
            )
        )


def require_prediction_head(card: Card) -> None:
    """For what reads a word or a class from a text."""
    card.require_text(phrase("Testing a head"))
    require_answers(card)
    if card.task == "answer_span":
        raise InputError(
            phrase(
                "{model} answers with a span of a passage, and this needs a word or a class. Open it in Word effects.",
                model=card.name,
            )
        )


def answer_position(model: Model, encoded: Encoded, position: int | None = None) -> int:
    """`position` chooses the token of a tagger. Left out, it is the one most surely not "O"."""
    card, tokens = model.card, encoded.tokens
    if position is not None and card.task != "tag_tokens":
        raise InputError(phrase("{model} does not give each token a class, so it takes no position.", model=card.name))
    if card.task == "fill_mask":
        return _blank(model, tokens)
    if card.task == "tag_tokens":
        return _surest_tag(model, encoded) if position is None else checked_position(position, len(tokens), 0)
    if card.task == "classify" and card.causal:  # it reads the last token that is not padding, which may be its EOS
        padding = model.network.config.get_text_config().pad_token_id
        return max((at for at, token in enumerate(tokens.ids) if token != padding), default=0)
    return len(tokens) - 1 if card.causal else 0


def checked_position(position: int, length: int, least: int | None = None) -> int:
    """From 0, or from the end if negative."""
    if not isinstance(position, int | np.integer) or not (-length if least is None else least) <= position < length:
        raise InputError(
            phrase("There is no position {position}. They run from 0 to {last}.", position=position, last=length - 1)
        )
    return int(position) % length


def about_a_passage(model: Model, prompt: Prompt) -> tuple[Encoded, Place, Spans]:
    """The question is the prompt's text, and the passage its second sentence."""
    from attention_core.models.hooks.logits import Place

    if not (isinstance(prompt.pair, str) and prompt.pair.strip()):
        raise InputError(
            phrase(
                "{model} finds an answer in a passage. Give the question, then the passage as a second sentence.",
                model=model.card.name,
            )
        )
    encoded, offsets = model.text.tokenize(prompt)
    tokens = encoded.tokens
    inside = [i for i in range(tokens.boundary or len(tokens), len(tokens)) if not tokens.special[i]]
    if not inside or offsets is None or not model.card.takes_pairs:
        raise InputError(phrase("The tokenizer does not say where the passage is. Choose another passage or model."))
    spans = [(first, last) for i, first in enumerate(inside) for last in inside[i : i + LONGEST_SPAN]]
    characters = [(offsets[first][0], offsets[last][1]) for first, last in spans]
    # A model says that the passage holds no answer by pointing at the first token.
    return encoded, Place(0, spans=((0, 0), *spans)), Spans(prompt.pair, [(0, 0), *characters])


def _blank(model: Model, tokens: Tokens) -> int:
    tokenizer = model.text.tokenizer
    blanks = [position for position, token in enumerate(tokens.ids) if token == tokenizer.mask_token_id]
    if len(blanks) != 1:
        raise InputError(
            phrase(
                "{model} fills in one {mask}, and the text has {count}: {tokens}. "
                "Put {mask} where the one word to predict goes.",
                model=model.card.name,
                mask=tokenizer.mask_token,
                count=len(blanks),
                tokens=in_a_row(tokens.labels),
            )
        )
    return blanks[0]


def _surest_tag(model: Model, encoded: Encoded) -> int:
    from attention_core.models.hooks.logits import Place, read_logits

    chances = read_logits(model.network, encoded.tensors, Place(0, len(encoded.tokens)))[0].log_softmax(-1)
    surest = chances.cpu().numpy()[:, [name != OUTSIDE for name in model.card.classes]].max(axis=1)
    return int(np.where(encoded.tokens.special, -np.inf, surest).argmax())
