"""Going through a corpus in batches of similar length, in memory that does not grow with it.

The sentences come in a seeded, shuffled order, a window at a time. Only whole windows count towards a result, as a
window's long sentences go first. So a job that is stopped has measured a fair sample.
"""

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

_BATCH_TOKENS = 1024  # enough to keep the matrix products efficient, and under a second of work
_WIDEST_WINDOW = 16 * _BATCH_TOKENS  # tokens that are sorted together; the first window is one batch, and each doubles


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
    def __init__(self, card: Card, corpus: Corpus, what: str, most_tokens: int | None = None) -> None:
        """With `most_tokens`, it measures only a sample of about that size."""
        card.require_text(what)
        super().__init__(len(corpus.sentences))
        self.card, self.corpus = card, corpus
        self._is_sample = most_tokens is not None
        self.tokens = most_tokens or sum(len(each.text) for each in corpus.sentences) // 4
        self._skipped: list[Skipped] = list(corpus.skipped)
        self._order = np.random.default_rng(0).permutation(self.total)
        self._read, self._measured, self._window = 0, 0, most_tokens or _BATCH_TOKENS
        self._waiting: list[Item] = []  # the longest is last
        self._latest: T | None = None  # as of the last whole window

    @abstractmethod
    def _absorb(self, model: Model, batch: Sequence[Item]) -> None: ...

    @abstractmethod
    def _summary(self) -> T:
        """Of all the batches so far."""

    def _text_of(self, sentence: Sentence) -> str:
        return sentence.text

    def _step(self, model: Model) -> int:
        is_first = self._latest is None
        if not self._waiting:
            self._read_window(model)
        while self._waiting:
            batch = self._waiting[-max(1, _BATCH_TOKENS // len(self._waiting[-1].encoded.tokens)) :]
            self._absorb(model, batch)
            del self._waiting[-len(batch) :]
            self._measured += len(batch)
            if not is_first:  # the first window is one step, so that there is always a result
                break
        if self._measured and not self._waiting:
            self._latest = self._summary()
            self.total = self._read if self._is_sample else self.total
        return self._read - len(self._waiting) - self.done

    def _read_window(self, model: Model) -> None:
        tokens = 0
        while self._read < self.total and tokens < self._window:
            index = int(self._order[self._read])
            sentence = self.corpus.sentences[index]
            try:
                self._waiting.append(Item(index, sentence, *model.text.tokenize(self._text_of(sentence))))
                tokens += len(self._waiting[-1].encoded.tokens)
            except InputError as problem:
                reason = str(problem)
                if isinstance(problem, TooLongError):
                    reason = phrase(
                        "it has {count:,} tokens and the limit is {limit:,}", count=problem.count, limit=problem.limit
                    )
                self._skipped.append(Skipped(sentence.line, reason, sentence.text[:200]))
                tokens += min(len(sentence.text) // 4, _BATCH_TOKENS // 16)
            self._read += 1
        self._waiting.sort(key=lambda item: (len(item.encoded.tokens), item.index))
        if self._measured or self._waiting:
            self._window = min(2 * self._window, _WIDEST_WINDOW)

    def _result(self) -> T:
        if self._latest is None:
            last = self._skipped[-1]
            raise InputError(
                phrase(
                    "No sentence could be measured. For example, line {line}: {reason}.",
                    line=last.line,
                    reason=last.reason,
                )
            )
        return self._latest

    def noted(self, table: pd.DataFrame) -> pd.DataFrame:
        """`.attrs` gets the `skipped` sentences, how many `sentences` were measured, and how many are `unread`."""
        table.attrs["skipped"] = sorted(self._skipped, key=lambda each: each.line)
        table.attrs |= {"sentences": self._measured, "unread": len(self.corpus.sentences) - self._read}
        return table


def spans_when_joined(words: Sequence[str]) -> list[Span]:
    """Where each word lies in `" ".join(words)`."""
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    return [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]
