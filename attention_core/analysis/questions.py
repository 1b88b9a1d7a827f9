"""An input put to a model: its tokens, where the answer is read, and what the answers are called."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.answers import Answer, Finder, checked_number, finder_for, in_a_row
from attention_core.analysis.scores import log_softmax
from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.models.card import Card
from attention_core.phrases import phrase
from attention_core.text.tokens import Tokens

if TYPE_CHECKING:
    from attention_core.models.hooks.answering import Place
    from attention_core.models.hooks.capture import Probe
    from attention_core.models.inputs.base import Encoded
    from attention_core.models.model import Model

LONGEST_SPAN = 30  # tokens in an answer, as in BERT's own SQuAD script
OUTSIDE = "O"  # what taggers call a token that belongs to nothing


@dataclass(frozen=True, eq=False)
class Question:
    encoded: Encoded
    place: Place
    find: Finder


def ask(
    model: Model, source: Any, pair: str | None = None, position: int | None = None, max_tokens: int | None = None
) -> Question:
    """`position` chooses the token of a tagger. Left out, it is the one most surely not "O"."""
    from attention_core.models.hooks.answering import Place

    card = model.card
    require_answers(card)
    if position is not None and card.task != "tag_tokens":
        raise InputError(phrase("{model} does not give each token a class, so it takes no position.", model=card.name))
    if card.task == "answer_span":
        return _about_a_passage(model, source, pair, max_tokens)
    encoded = model.encode(source, max_tokens=max_tokens, pair=pair)
    if card.task == "fill_mask":
        position = _blank(model, encoded.tokens)
    elif card.task == "tag_tokens":
        position = _tagged_token(model, encoded, position)
    else:
        position = len(encoded.tokens) - 1 if card.causal else 0
    return Question(encoded, Place(position), finder_for(model))


def require_answers(card: Card) -> None:
    if card.task is None:
        raise InputError(
            phrase(
                "{model} has no trained prediction head, so there is no prediction to move. "
                "Choose a model that predicts words or classes, such as GPT-2, BERT or DistilBERT SST-2.",
                model=card.name,
            )
        )


def logits_of_every_token(model: Model, encoded: Encoded, probe: Probe | None = None) -> Floats:
    """(tokens, classes), from a tagger."""
    from attention_core.models.hooks.capture import Call, probing
    from attention_core.models.hooks.passes import forward

    with probing(probe or Call.output):
        return forward(model.network, encoded.tensors, with_head=True).logits[0].cpu().numpy()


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


def _tagged_token(model: Model, encoded: Encoded, position: int | None) -> int:
    last = len(encoded.tokens) - 1
    if position is None:
        is_something = [name != OUTSIDE for name in model.card.classes]
        surest = log_softmax(logits_of_every_token(model, encoded))[:, is_something].max(axis=1)
        return int(np.where(encoded.tokens.special, -np.inf, surest).argmax())
    if position not in range(last + 1):
        raise InputError(
            phrase("There is no position {position}. They run from 0 to {last}.", position=position, last=last)
        )
    return int(position)


def _about_a_passage(model: Model, question: str, passage: str | None, max_tokens: int | None) -> Question:
    from attention_core.models.hooks.answering import Place

    if not (isinstance(passage, str) and passage.strip()):
        raise InputError(
            phrase(
                "{model} finds an answer in a passage. Give the question, then the passage as a second sentence.",
                model=model.card.name,
            )
        )
    encoded, offsets = model.text.tokenize(question, passage, max_tokens)
    tokens = encoded.tokens
    inside = [i for i in range(tokens.boundary or len(tokens), len(tokens)) if not tokens.special[i]]
    if not inside or offsets is None or not model.card.takes_pairs:
        raise InputError(phrase("The tokenizer does not say where the passage is. Choose another passage or model."))
    spans = [(first, last) for i, first in enumerate(inside) for last in inside[i : i + LONGEST_SPAN]]
    characters = [(offsets[first][0], offsets[last][1]) for first, last in spans]
    # A model says that the passage holds no answer by pointing at the first token.
    return Question(encoded, Place(0, np.array([(0, 0), *spans])), _Spans(passage, np.array([(0, 0), *characters])))


@dataclass(frozen=True, eq=False)
class _Spans:
    """Finds an answer by its text, where that first occurs in the passage."""

    passage: str
    characters: np.ndarray  # (answers, 2)

    def __call__(self, target: str | int) -> Answer:
        if isinstance(target, str):
            texts: Sequence[str] = [self._text(index) for index in range(len(self.characters))]
            if target.strip() not in texts:
                raise InputError(
                    phrase(
                        "“{target}” is not a run of at most {limit} whole tokens of the passage. Copy it from there.",
                        target=target,
                        limit=LONGEST_SPAN,
                    )
                )
            target = texts.index(target.strip())
        index = checked_number(target, len(self.characters))
        return Answer(index, self._text(index))

    def _text(self, index: int) -> str:
        return self.passage[slice(*self.characters[index])].strip() if index else phrase("(no answer)")
