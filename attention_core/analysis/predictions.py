"""What a model predicts, with or without changes to its attention."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.scores import log_softmax as log_softmax
from attention_core.arrays import Floats, as_count
from attention_core.errors import InputError
from attention_core.models.card import Card
from attention_core.models.hooks import interventions as changes
from attention_core.models.hooks.interventions import Ablate, Intervention
from attention_core.settings import MAX_GENERATED
from attention_core.text.labels import spell

if TYPE_CHECKING:
    from attention_core.models.inputs.base import Encoded
    from attention_core.models.model import Model

_TOP = 10


@dataclass(frozen=True)
class Answer:
    id: int  # a token or a class
    label: str


@dataclass(frozen=True, eq=False)
class Prediction:
    position: int  # the token that the prediction is read from
    logits: Floats
    top: tuple[Answer, ...]  # the likeliest first

    @property
    def log_probabilities(self) -> Floats:
        return log_softmax(self.logits)

    def probability(self, answer: Answer) -> float:
        return float(np.exp(self.log_probabilities[answer.id]))

    def __repr__(self) -> str:
        return f"<Prediction {', '.join(f'{each.label} {self.probability(each):.3f}' for each in self.top[:5])}>"


def predict(
    model: Model, text: str, interventions: Sequence[Intervention] = (), *, max_tokens: int | None = None
) -> Prediction:
    """The next token, the filler of the mask token, or the class: whichever the model was trained for."""
    from attention_core.models.hooks import intervening

    encoded, position = question(model, text, max_tokens)
    changes.check(interventions, model.card, len(encoded.tokens))
    logits = intervening.logits_at(
        model.network, encoded.tensors, position, intervening.probe_for(interventions, model.card)
    )[0]
    return Prediction(position, logits, tuple(_answer(model, int(i)) for i in np.argsort(-logits)[:_TOP]))


def perplexity(
    model: Model, text: str, interventions: Sequence[Intervention] = (), *, max_tokens: int | None = None
) -> float:
    """exp of the mean surprise at each next token. Lower is better."""
    from attention_core.models.hooks import intervening

    encoded = _prompt(model, text, interventions, max_tokens)
    if len(encoded.tokens) < 2:
        raise InputError("Perplexity needs at least two tokens. Type a longer text.")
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
    max_tokens: int | None = None,
) -> str:
    """What the model writes next, taking the likeliest token each time. It stops at the model's length."""
    from attention_core.models.hooks import intervening

    encoded = _prompt(model, text, interventions, max_tokens)
    if as_count("The number of tokens", count) > MAX_GENERATED:
        raise InputError(f"{count} tokens are too many to generate. The limit is {MAX_GENERATED}.")
    count = min(count, model.card.max_tokens - len(encoded.tokens))
    probe = intervening.probe_for(interventions, model.card)
    return (
        model.text.tokenizer.decode(intervening.continuation(model.network, encoded.tensors, probe, count))
        if count
        else ""
    )


def require_prediction_head(card: Card) -> None:
    card.require_text("Testing a head")
    if card.task is None:
        raise InputError(
            f"{card.name} has no trained prediction head, so there is no prediction to move. "
            "Choose a model that predicts words or classes, such as GPT-2, BERT or DistilBERT SST-2."
        )


def question(model: Model, text: str, max_tokens: int | None = None) -> tuple[Encoded, int]:
    """The tokens, and the position that the prediction is read from."""
    require_prediction_head(model.card)
    encoded = model.encode(text, max_tokens=max_tokens)
    ids = encoded.tokens.ids
    if model.card.task != "fill_mask":
        return encoded, len(ids) - 1 if model.card.causal else 0
    tokenizer = model.text.tokenizer
    blanks = [position for position, token in enumerate(ids) if token == tokenizer.mask_token_id]
    if len(blanks) != 1:
        raise InputError(
            f"{model.card.name} fills in one {tokenizer.mask_token}, and the text has {len(blanks)}: "
            f"{listed(encoded.tokens.labels)}. Put {tokenizer.mask_token} where the one word to predict goes."
        )
    return encoded, blanks[0]


def find_answer(model: Model, target: str | int) -> Answer:
    """A class by name, or one token by its text or id. `␣` stands for a space, and `##` starts a word's ending."""
    config, is_class = model.network.config, model.card.task == "classify"
    if not isinstance(target, str):
        size = config.num_labels if is_class else config.vocab_size
        if target not in range(size):
            raise InputError(f"There is no answer number {target}. They run from 0 to {size - 1}.")
        return _answer(model, int(target))
    if is_class:
        classes = {name.casefold(): index for index, name in config.id2label.items()}
        if target.strip().casefold() not in classes:
            raise InputError(
                f"“{target}” is not one of the classes: {listed(list(config.id2label.values()))}. Type one."
            )
        return _answer(model, classes[target.strip().casefold()])
    return _answer(model, _one_token(model, target.replace("␣", " ").replace("↵", "\n")))


def listed(labels: Sequence[str]) -> str:
    return " | ".join(labels if len(labels) <= 40 else [*labels[:20], "…", *labels[-19:]])


def _one_token(model: Model, target: str) -> int:
    reader, tokenizer = model.text, model.text.tokenizer
    is_ending = target.startswith("##") and len(target) > 2
    if is_ending and (token := tokenizer.convert_tokens_to_ids(target)) not in (None, tokenizer.unk_token_id):
        return token
    ids = reader.ids_of(target[2:] if is_ending else target)
    spelled = listed([spell(tokenizer, token) for token in ids])
    spaced = reader.ids_of(f" {target}")
    if target[:1].isalpha() and spaced != ids and len(spaced) == 1:
        raise InputError(
            f"“{target}” with no space before it is {spelled}, but as a word it is {spell(tokenizer, spaced[0])}. "
            f"Type a space first, or ##{target} if you mean the end of a word."
        )
    if ids == [tokenizer.unk_token_id] and target.strip() != tokenizer.unk_token:
        raise InputError(f"“{target}” is not in the model's vocabulary. Choose a more common word.")
    if len(ids) != 1:
        raise InputError(
            f"“{target}” is {len(ids)} tokens ({spelled}), and a prediction is one. Use the first, or another word."
        )
    return ids[0]


def _answer(model: Model, index: int) -> Answer:
    is_class = model.card.task == "classify"
    return Answer(index, model.network.config.id2label[index] if is_class else spell(model.text.tokenizer, index))


def _prompt(model: Model, text: str, interventions: Sequence[Intervention], max_tokens: int | None) -> Encoded:
    if model.card.task != "next_token":
        raise InputError(
            f"Perplexity and continuations need a model that predicts the next token, and {model.card.name} does not."
        )
    encoded = model.encode(text, max_tokens=max_tokens)
    changes.check(interventions, model.card, len(encoded.tokens))
    if any(isinstance(change, Ablate) and change.mode == "mean" for change in interventions):
        raise InputError("A mean over the text would let tokens see their future. Ablate to zero here.")
    return encoded
