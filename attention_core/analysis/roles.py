"""What each head does, measured over many sentences."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.corpus_job import CorpusJob, Item
from attention_core.arrays import Floats, Ints
from attention_core.io.corpus import Corpus, as_corpus
from attention_core.jobs import OnProgress
from attention_core.models import patterns
from attention_core.models.card import Card, Head
from attention_core.models.run import head_table

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.inputs.base import Encoded
    from attention_core.models.model import Model

ROLES = {
    "previous_token": "Previous token",
    "next_token": "Next token",
    "self": "Self",
    "special": "First token or separator",
    "punctuation": "Punctuation",
    "duplicate_token": "Duplicate token",
    "induction": "Induction",
    "distance": "Mean distance",
    "entropy": "Entropy",
}
SHARES = tuple(ROLES)[:-2]  # the roles that are a share of the weight
BADGE_FROM = 0.5

# Ordinary text repeats too little, and too predictably, to tell copying from grammar.
_FROM_RANDOM_TEXT = ("duplicate_token", "induction")
_RANDOM_TEXTS, _RANDOM_LENGTH = 12, 25
_EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Roles:
    table: pd.DataFrame  # a row for each head: every role's mean, and its standard deviation as `<role>_sd`
    corpus: Corpus
    extreme_scores: Floats  # (2, examples, layers, heads, roles): the strongest, then the weakest
    extreme_sentences: Ints

    def examples(self, head: Head, role: str, strongest: bool = True) -> list[tuple[str, float]]:
        """The corpus's sentences where this head shows the role most, or least."""
        where = (int(not strongest), slice(None), *head, list(ROLES).index(role))
        found = zip(self.extreme_sentences[where], self.extreme_scores[where].tolist(), strict=True)
        return [(self.corpus.sentences[index].text, score) for index, score in found if np.isfinite(score)]


def badges(table: pd.DataFrame, head: Head) -> dict[str, float]:
    """The roles that take at least half of this head's weight."""
    row = table[(table["layer"] == head[0]) & (table["head"] == head[1])].iloc[0]
    return {ROLES[role]: float(row[role]) for role in SHARES if row[role] >= BADGE_FROM}


class RolesJob(CorpusJob[Roles]):
    def __init__(self, card: Card, corpus: Corpus, seed: int = 0) -> None:
        super().__init__(card, corpus, "The atlas")
        shape = (*card.shape(), len(ROLES))
        self._seed = seed
        self._sums = np.zeros((3, *shape))  # of 1, of the score and of its square
        self._on_random_text: Floats | None = None
        self._best = np.full((2, _EXAMPLES, *shape), -np.inf)  # the weakest are kept negated
        self._best_sentences = np.zeros(self._best.shape, int)

    def _absorb(self, model: Model, batch: Sequence[Item]) -> None:
        if self._on_random_text is None:
            texts = model.text.repeated_random_texts(_RANDOM_TEXTS, _RANDOM_LENGTH, self._seed)
            self._on_random_text = role_scores(model, texts)
        found = role_scores(model, [item.encoded for item in batch]).astype(np.float64)
        self._sums += [np.isfinite(found).sum(axis=0), np.nansum(found, axis=0), np.nansum(found**2, axis=0)]

        candidates = np.concatenate([self._best, np.nan_to_num([found, -found], nan=-np.inf)], axis=1)
        indices = np.array([item.index for item in batch]).reshape(-1, 1, 1, 1)
        sentences = np.concatenate([self._best_sentences, np.broadcast_to(indices, (2, *found.shape))], axis=1)
        keep = np.argsort(-candidates, axis=1, kind="stable")[:, :_EXAMPLES]
        self._best, self._best_sentences = (np.take_along_axis(each, keep, axis=1) for each in (candidates, sentences))

    def _result(self) -> Roles:
        self._require_results()
        assert self._on_random_text is not None
        counts = np.where(self._sums[0] > 0, self._sums[0], np.nan)
        means = self._sums[1] / counts
        spreads = np.sqrt(np.maximum(self._sums[2] / counts - means**2, 0))
        for index in map(list(ROLES).index, _FROM_RANDOM_TEXT):
            scores = self._on_random_text[..., index]
            means[..., index], spreads[..., index] = scores.mean(axis=0), scores.std(axis=0)
        columns = {role: means[..., i] for i, role in enumerate(ROLES)}
        table = head_table(columns | {f"{role}_sd": spreads[..., i] for i, role in enumerate(ROLES)})
        return Roles(table, self.corpus, np.stack([self._best[0], -self._best[1]]), self._best_sentences)


def role_scores(model: Model, texts: Sequence[Encoded]) -> Floats:
    """(texts, layers, heads, roles). NaN where a text gives no chance to show the role."""
    from attention_core.models import batches

    stacks = []
    for tokens in (text.tokens for text in texts):
        named = patterns.layout_patterns(tokens, tokens, model.card.causal) | patterns.repetition_patterns(tokens)
        named["punctuation"] = patterns.punctuation_pattern(tokens)
        stacks.append(np.stack([named[role] for role in list(ROLES)[:-1]]))
    applies = np.array([np.append(stack.any(axis=(1, 2)), True) for stack in stacks])
    return np.where(applies[:, None, None], batches.scores(model, texts, stacks), np.nan)


def head_roles(
    model: Model,
    corpus: Corpus | str | Path | Iterable[str] | None = None,
    *,
    seed: int = 0,
    progress: OnProgress | None = None,
) -> pd.DataFrame:
    """A row for each head, with each role's mean over the sentences and its spread (`<role>_sd`).

    `corpus` is a file or a list of sentences; left out, the built-in English one. Duplicate-token and
    induction scores come from random tokens, drawn from `seed` and repeated once.
    """
    job = RolesJob(model.card, as_corpus(corpus), seed)
    table = job.finish(model, progress).table
    table.attrs["skipped"] = job.skipped
    job.warn_of_skipped()
    return table
