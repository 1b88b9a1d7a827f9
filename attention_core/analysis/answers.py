"""The answers that a model can give, by number and by name: classes, or the tokens of its vocabulary."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from attention_core.errors import InputError
from attention_core.phrases import phrase
from attention_core.text.labels import spell

if TYPE_CHECKING:
    from attention_core.models.model import Model


@dataclass(frozen=True)
class Answer:
    id: int  # its place among the logits
    label: str


Finder = Callable[[str | int], Answer]  # from a name or a number


def find_answer(model: Model, target: str | int) -> Answer:
    """A class by name, or one token by its text or id. `␣` stands for a space, and `##` starts a word's ending."""
    return finder_for(model)(target)


def finder_for(model: Model) -> Finder:
    """It does not keep the model's weights alive."""
    if model.card.classes:
        return Names(model.card.classes)
    return _Vocabulary(model.text.tokenizer, model.text.ids_of, model.network.config.vocab_size)


@dataclass(frozen=True)
class Names:
    """Finds one of a list of classes."""

    names: Sequence[str]

    def __call__(self, target: str | int) -> Answer:
        if isinstance(target, str):
            exact, folded = list(self.names), [name.casefold() for name in self.names]
            if target.strip().casefold() not in folded:
                raise InputError(
                    phrase(
                        "“{target}” is not one of the classes: {classes}. Type one.",
                        target=target,
                        classes=in_a_row(exact),
                    )
                )
            target = exact.index(target) if target in exact else folded.index(target.strip().casefold())
        index = checked_number(target, len(self.names))
        return Answer(index, self.names[index])


@dataclass(frozen=True)
class _Vocabulary:
    tokenizer: Any
    ids_of: Callable[[str], list[int]]
    size: int

    def __call__(self, target: str | int) -> Answer:
        if isinstance(target, str):
            target = self._one_token(target.replace("␣", " ").replace("↵", "\n"))
        index = checked_number(target, self.size)
        return Answer(index, spell(self.tokenizer, index))

    def _one_token(self, target: str) -> int:
        tokenizer = self.tokenizer
        is_ending = target.startswith("##") and len(target) > 2
        if is_ending and (token := tokenizer.convert_tokens_to_ids(target)) not in (None, tokenizer.unk_token_id):
            return token
        ids = self.ids_of(target[2:] if is_ending else target)
        spelled = in_a_row([spell(tokenizer, token) for token in ids])
        spaced = self.ids_of(f" {target}")
        if target[:1].isalpha() and spaced != ids and len(spaced) == 1:
            raise InputError(
                phrase(
                    "“{target}” with no space before it is {tokens}, but as a word it is {word}. "
                    "Type a space first, or ##{target} if you mean the end of a word.",
                    target=target,
                    tokens=spelled,
                    word=spell(tokenizer, spaced[0]),
                )
            )
        if ids == [tokenizer.unk_token_id] and target.strip() != tokenizer.unk_token:
            raise InputError(
                phrase("“{target}” is not in the model's vocabulary. Choose a more common word.", target=target)
            )
        if len(ids) != 1:
            raise InputError(
                phrase(
                    "“{target}” is {count} tokens ({tokens}), and a prediction is one. Use the first, or another word.",
                    target=target,
                    count=len(ids),
                    tokens=spelled,
                )
            )
        return ids[0]


def checked_number(target: int, size: int) -> int:
    if target not in range(size):
        raise InputError(
            phrase("There is no answer number {target}. They run from 0 to {last}.", target=target, last=size - 1)
        )
    return int(target)


def in_a_row(labels: Sequence[str]) -> str:
    return " | ".join(labels if len(labels) <= 40 else [*labels[:20], "…", *labels[-19:]])
