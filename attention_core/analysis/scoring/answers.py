"""The answers that a model can give, by number and by name: classes, spans of a passage, or any text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from attention_core.errors import InputError
from attention_core.phrases import phrase
from attention_core.text.labels import label_ids, spell

if TYPE_CHECKING:
    from attention_core.models.inputs.answers import Vocabulary
    from attention_core.models.inputs.base import Encoded
    from attention_core.models.model import Model

LONGEST_SPAN = 30  # tokens in an answer to a question, as in BERT's own SQuAD script


@dataclass(frozen=True)
class Answer:
    id: int  # its place among the logits; of a text, its first token's
    label: str
    later: tuple[int, ...] = field(default=(), repr=False)  # the text's other tokens

    @property
    def ids(self) -> tuple[int, ...]:
        return (self.id, *self.later)


@dataclass(frozen=True)
class Stretch:
    """Some tokens of an answer, from `start` to before `stop`, or just one. Those before them join the prompt."""

    answer: str | Sequence[int]
    start: int
    stop: int | None = None

    def within(self, count: int) -> range:
        """`count` is the length of the whole answer. Negative numbers count from its end."""
        if isinstance(self.start, int) and -count <= self.start < count:
            start = self.start % count
            stop = start + 1 if self.stop is None else self.stop
            if isinstance(stop, int) and stop <= count and (chosen := range(count)[start:stop]):
                return chosen
        raise InputError(
            phrase(
                "The answer has {count} tokens, so the chosen part must lie within 0 to {last}.",
                count=count,
                last=count - 1,
            )
        )


Named: TypeAlias = "str | int | Sequence[int] | Stretch | None"  # an answer: its text, its id or its tokens' ids
Finder = Callable[[str | int], Answer]  # one of the logits, from its name or its number


def label_of(model: Model, *ids: int) -> str:
    """Of a class, or of tokens."""
    return model.card.classes[ids[0]] if model.card.classes else spell(model.text.tokenizer, *ids)


def answer_labels(model: Model, ids: Sequence[int]) -> tuple[str, ...]:
    """One for each token, readable even where a character is split over several. A leading space is shown."""
    labels = label_ids(model.text.tokenizer, ids).labels
    lack_space = [label_of(model, id)[0] == "␣" != label[0] for id, label in zip(ids, labels, strict=True)]
    return tuple("␣" * lacks + label for lacks, label in zip(lack_space, labels, strict=True))


def answer_of(model: Model, ids: Sequence[int]) -> Answer:
    size = len(model.card.classes) or model.network.config.vocab_size
    first, *later = (checked_number(each, size) for each in ids)
    return Answer(first, label_of(model, first, *later), tuple(later))


@dataclass(frozen=True)
class Names:
    """Finds one of a list of classes."""

    names: Sequence[str]

    def __call__(self, target: str | int) -> Answer:
        if isinstance(target, str):
            target = self._number_of(target)
        index = checked_number(target, len(self.names))
        return Answer(index, self.names[index])

    def _number_of(self, target: str) -> int:
        """ViT's classes are lists such as "pool table, billiard table", and a page shows their spaces as `␣`."""
        if target in self.names:
            return self.names.index(target)
        wanted = target.replace("␣", " ").strip().casefold()
        for names_of in (lambda name: [name.strip()], lambda name: name.split(", ")):
            if found := [index for index, name in enumerate(self.names) if wanted in names_of(name.casefold())]:
                return found[0]
        if wanted.isdecimal():  # as a file may give it
            return int(wanted)
        raise InputError(
            phrase(
                "“{target}” is not one of the classes: {classes}. Type one.",
                target=target,
                classes=in_a_row(self.names),
            )
        )


@dataclass(frozen=True, eq=False)
class NextTokens:
    """Finds one token that could follow a prompt, or fill its blank. It keeps the tokenizer, but not the weights."""

    vocabulary: Vocabulary
    prompt: Encoded
    has_blank: bool

    def __call__(self, target: str | int) -> Answer:
        tokenizer = self.vocabulary.tokenizer
        if not isinstance(target, str):
            return Answer(index := checked_number(target, self.vocabulary.size), spell(tokenizer, index))
        own = () if self.has_blank else self.prompt.tokens.ids
        ids = (self.vocabulary.in_blank if self.has_blank else self.vocabulary.joined)(self.prompt, target)
        if tuple(ids[:-1]) != own:
            raise InputError(
                phrase(
                    "“{target}” is not one token after this prompt. `analysis.score` takes an answer of any length.",
                    target=target,
                )
            )
        return Answer(ids[-1], spell(tokenizer, ids[-1]))


@dataclass(frozen=True, eq=False)
class Spans:
    """Finds an answer by its text, where that first occurs in the passage."""

    passage: str
    characters: Sequence[tuple[int, int]]  # of each answer

    def __call__(self, target: str | int) -> Answer:
        if isinstance(target, str):
            texts = [self._text(index) for index in range(len(self.characters))]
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


def checked_number(target: int, size: int) -> int:
    if target not in range(size):
        raise InputError(
            phrase("There is no answer number {target}. They run from 0 to {last}.", target=target, last=size - 1)
        )
    return int(target)


def in_a_row(labels: Sequence[str]) -> str:
    return " | ".join(labels if len(labels) <= 40 else [*labels[:20], "…", *labels[-19:]])
