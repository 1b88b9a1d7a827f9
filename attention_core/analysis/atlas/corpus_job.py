"""Going through a corpus in batches of similar length, in memory that does not grow with it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from attention_core.arrays import Floats
from attention_core.errors import InputError, TooLongError
from attention_core.io.conllu import Sentence, Skipped
from attention_core.io.corpus import Corpus
from attention_core.jobs import Job
from attention_core.models.card import Card
from attention_core.phrases import phrase
from attention_core.text.words import Span, require_spans

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.inputs.base import Encoded
    from attention_core.models.model import Model

T = TypeVar("T")

_WINDOW = 512  # sentences that are tokenised and sorted together
_BATCH_TOKENS = 1024  # enough to keep the matrix products efficient, and under a second of work


@dataclass(frozen=True, eq=False)
class Item:
    index: int  # in the corpus
    sentence: Sentence
    encoded: Encoded
    spans: Sequence[Span] | None

    def members(self, words: Sequence[Span]) -> Floats:
        """(words, tokens): 1 where the token starts in that word. Special tokens belong to none."""
        starts = [start for start, _ in require_spans(self.spans)]
        word_of_token = np.searchsorted([end for _, end in words], starts, "right")
        is_member = (np.arange(len(words))[:, None] == word_of_token) & ~np.array(self.encoded.tokens.special)
        return is_member.astype(np.float32)


class CorpusJob(Job[T]):
    def __init__(self, card: Card, corpus: Corpus, what: str) -> None:
        card.require_text(what)
        super().__init__(len(corpus.sentences))
        self.card, self.corpus = card, corpus
        self.skipped: list[Skipped] = list(corpus.skipped)
        self.measured = 0
        self._read = 0
        self._waiting: list[Item] = []  # the longest is last

    @abstractmethod
    def _absorb(self, model: Model, batch: Sequence[Item]) -> None: ...

    def _text_of(self, sentence: Sentence) -> str:
        return sentence.text

    def _step(self, model: Model) -> int:
        refused = 0 if self._waiting else self._read_window(model)
        size = max(1, _BATCH_TOKENS // len(self._waiting[-1].encoded.tokens)) if self._waiting else 0
        batch = self._waiting[len(self._waiting) - min(size, len(self._waiting)) :]
        if batch:
            self._absorb(model, batch)
            del self._waiting[-len(batch) :]
        self.measured += len(batch)
        return refused + len(batch)

    def _read_window(self, model: Model) -> int:
        refused, tokens = 0, 0
        end = min(self._read + _WINDOW, self.total)
        while self._read < end and tokens < 32 * _BATCH_TOKENS:
            sentence = self.corpus.sentences[self._read]
            try:
                self._waiting.append(Item(self._read, sentence, *model.text.tokenize(self._text_of(sentence))))
                tokens += len(self._waiting[-1].encoded.tokens)
            except InputError as problem:
                reason = str(problem)
                if isinstance(problem, TooLongError):
                    reason = phrase(
                        "it has {count:,} tokens and the limit is {limit:,}", count=problem.count, limit=problem.limit
                    )
                self.skipped.append(Skipped(sentence.line, reason, sentence.text[:200]))
                refused += 1
                tokens += len(sentence.text) // 4
            self._read += 1
        self._waiting.sort(key=lambda item: len(item.encoded.tokens))
        return refused

    def _require_results(self) -> None:
        if not self.measured:
            first = self.skipped[-1]
            raise InputError(
                phrase(
                    "No sentence could be measured. Line {line}, for one: {reason}.",
                    line=first.line,
                    reason=first.reason,
                )
            )

    def noted(self, table: pd.DataFrame) -> pd.DataFrame:
        table.attrs["skipped"] = list(self.skipped)
        return table


def spans_when_joined(words: Sequence[str]) -> list[Span]:
    """Where each word lies in `" ".join(words)`."""
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    return [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]
