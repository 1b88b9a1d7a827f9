"""What each head does, measured over many sentences."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.atlas.corpus_job import CorpusJob, Item
from attention_core.analysis.atlas.strongest_pairs import PairFinder, Pairs
from attention_core.analysis.public import public
from attention_core.arrays import Floats, Ints
from attention_core.io.corpus import Corpus, as_corpus
from attention_core.jobs import Job
from attention_core.models import patterns
from attention_core.models.card import Card, Head
from attention_core.models.run import head_table, real_heads
from attention_core.phrases import phrase
from attention_core.text.tokens import Tokens

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.inputs.base import Encoded
    from attention_core.models.model import Model

ROLES = {
    "previous_token": phrase("Previous token"),
    "next_token": phrase("Next token"),
    "self": phrase("Self"),
    "special": phrase("First token or separator"),
    "punctuation": phrase("Punctuation"),
    "duplicate_token": phrase("Duplicate token"),
    "induction": phrase("Induction"),
    "distance": phrase("Mean distance"),
    "entropy": phrase("Entropy"),
}
SHARES = tuple(role for role in ROLES if role not in ("distance", "entropy"))  # each is a share of the weight
_ROLE_INDEX = {role: index for index, role in enumerate(ROLES)}  # along the `roles` axis of the arrays below
BADGE_FROM = 0.5

# Ordinary text repeats too little, and too predictably, to tell copying from grammar.
_FROM_RANDOM_TEXT = ("duplicate_token", "induction")
_RANDOM_TEXTS, _RANDOM_LENGTH = 12, 25
_EXAMPLES = 3
_LINKS = 5  # a head's strongest pairs, whose mean weight is its `strongest_links`


@dataclass(frozen=True, eq=False)
class Ranking:
    """For each head and role, the few sentences with the highest scores, or the lowest, in that order."""

    highest: bool
    scores: Floats  # (examples, layers, heads, roles); NaN where too few sentences could show the role
    sentences: Ints  # the same shape: indices into the corpus

    @classmethod
    def empty(cls, shape: tuple[int, ...], highest: bool) -> Ranking:
        return cls(highest, np.full((_EXAMPLES, *shape), np.nan), np.zeros((_EXAMPLES, *shape), int))

    def including(self, scores: Floats, sentences: Ints) -> Ranking:
        """The ranking after more scores (sentences, layers, heads, roles). A tie goes to the earlier one."""
        sentence_of_score = np.broadcast_to(sentences[:, None, None, None], scores.shape)
        all_scores = np.concatenate([self.scores, scores])
        all_sentences = np.concatenate([self.sentences, sentence_of_score])
        order = np.argsort(-all_scores if self.highest else all_scores, axis=0, kind="stable")  # NaN comes last
        kept = order[:_EXAMPLES]
        return Ranking(
            self.highest, np.take_along_axis(all_scores, kept, 0), np.take_along_axis(all_sentences, kept, 0)
        )


class Moments:
    """Running sums that give a mean and a standard deviation without keeping the scores. NaN is passed over."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._count, self._total, self._total_of_squares = np.zeros(shape), np.zeros(shape), np.zeros(shape)

    def add(self, scores: Floats) -> None:
        """Take in scores whose first axis is the sentences."""
        self._count += np.isfinite(scores).sum(axis=0)
        self._total += np.nansum(scores, axis=0)
        self._total_of_squares += np.nansum(scores**2, axis=0)

    def mean_and_spread(self) -> tuple[Floats, Floats]:
        count = np.where(self._count > 0, self._count, np.nan)
        mean = self._total / count
        variance = self._total_of_squares / count - mean**2
        return mean, np.sqrt(np.maximum(variance, 0))


@dataclass(frozen=True, eq=False)
class Roles:
    table: pd.DataFrame  # a row for each head: every role's mean, and its standard deviation as `<role>_sd`
    corpus: Corpus
    strongest: Ranking
    weakest: Ranking
    pairs: Pairs

    def examples(self, head: Head, role: str, strongest: bool = True) -> list[tuple[str, float]]:
        """The corpus's sentences where this head shows the role most, or least."""
        ranking = self.strongest if strongest else self.weakest
        layer, head_in_layer = head
        sentences = ranking.sentences[:, layer, head_in_layer, _ROLE_INDEX[role]]
        scores = ranking.scores[:, layer, head_in_layer, _ROLE_INDEX[role]]
        return [
            (self.corpus.sentences[sentence].text, float(score))
            for sentence, score in zip(sentences, scores, strict=True)
            if np.isfinite(score)
        ]


def badges(table: pd.DataFrame, head: Head) -> dict[str, float]:
    """The roles that take at least half of this head's weight.

    Weight on the first token or a separator is no role: it is where a head rests between the few words that it
    answers to. So that badge says so, and a head whose links no other role explains gets a badge for them.
    """
    layer, head_in_layer = head
    row = table[(table["layer"] == layer) & (table["head"] == head_in_layer)].iloc[0]
    found = {ROLES[role]: float(row[role]) for role in SHARES if role != "special" and row[role] >= BADGE_FROM}
    if not found and row["strongest_links"] >= BADGE_FROM:
        found[phrase("Links particular words")] = float(row["strongest_links"])
    if row["special"] >= BADGE_FROM:
        found[phrase("Often idle: looks at the first token or a separator")] = float(row["special"])
    return found


class RolesJob(CorpusJob[Roles]):
    def __init__(self, card: Card, corpus: Corpus, seed: int = 0) -> None:
        super().__init__(card, corpus, phrase("The atlas"))
        layers, heads = card.shape()
        shape = (layers, heads, len(ROLES))
        self._seed = seed
        self._moments = Moments(shape)
        self._strongest, self._weakest = Ranking.empty(shape, highest=True), Ranking.empty(shape, highest=False)
        self._pairs = Pairs.empty((layers, heads))
        self._on_random_text: Floats | None = None  # (texts, layers, heads, roles)

    def _absorb(self, model: Model, batch: Sequence[Item]) -> None:
        if self._on_random_text is None:
            texts = model.text.repeated_random_texts(_RANDOM_TEXTS, _RANDOM_LENGTH, self._seed)
            self._on_random_text = role_scores(model, texts)
        finder = PairFinder(batch)
        scores = role_scores(model, [item.encoded for item in batch], finder).astype(np.float64)
        self._pairs = finder.added_to(self._pairs)
        sentences = np.array([item.index for item in batch])
        self._moments.add(scores)
        self._strongest = self._strongest.including(scores, sentences)
        self._weakest = self._weakest.including(scores, sentences)

    def _summary(self) -> Roles:
        assert self._on_random_text is not None
        corpus_means, corpus_spreads = self._moments.mean_and_spread()  # (layers, heads, roles)
        means, spreads = {}, {}  # a column of the table each: (layers, heads)
        for role, index in _ROLE_INDEX.items():
            if role in _FROM_RANDOM_TEXT:
                by_text = self._on_random_text[..., index]
                mean, spread = by_text.mean(axis=0).astype(np.float64), by_text.std(axis=0).astype(np.float64)
            else:
                mean, spread = corpus_means[..., index], corpus_spreads[..., index]
            means[role], spreads[f"{role}_sd"] = mean, spread
        links = {"strongest_links": self._pairs.weights[..., :_LINKS].mean(axis=-1, dtype=np.float64)}
        table = self.noted(head_table(means | spreads | links))
        return Roles(table, self.corpus, self._strongest, self._weakest, self._pairs)


def role_scores(model: Model, texts: Sequence[Encoded], finder: PairFinder | None = None) -> Floats:
    """(texts, layers, heads, roles). NaN where a text gives no chance to show the role."""
    from attention_core.models import batches

    patterns_of_texts = [_role_patterns(text.tokens, model.card.causal) for text in texts]
    # One score for each pattern, then the entropy.
    scores = batches.scores(model, texts, patterns_of_texts, finder.watch if finder else None)
    for text_scores, text_patterns in zip(scores, patterns_of_texts, strict=True):
        empty_roles = np.flatnonzero(~text_patterns.any(axis=(1, 2)))
        text_scores[..., empty_roles] = np.nan
    scores[:, list(model.card.empty_layers)] = np.nan
    return scores


def _role_patterns(tokens: Tokens, causal: bool) -> Floats:
    """(roles, queries, keys), for every role but the entropy."""
    by_role = patterns.layout_patterns(tokens, tokens, causal) | patterns.repetition_patterns(tokens)
    by_role["punctuation"] = patterns.punctuation_pattern(tokens)
    return np.stack([by_role[role] for role in ROLES if role != "entropy"])


@public
def measure_roles(model: Model, corpus: Corpus, seed: int = 0) -> Job[Roles]:
    """The table of `head_roles` and every head's `head_examples`, from one pass over the corpus."""
    return RolesJob(model.card, corpus, seed)


@public
def head_roles(
    model: Model,
    corpus: Corpus | str | Path | Iterable[str] | None = None,
    *,
    seed: int = 0,
) -> Job[pd.DataFrame]:
    """A row for each head, with each role's mean over the sentences and its spread (`<role>_sd`).

    `corpus` is a file or a list of sentences; left out, the built-in English one. Duplicate-token and
    induction scores come from random tokens, drawn from `seed` and repeated once. `strongest_links` is the mean
    weight of the head's five strongest pairs of words, as `head_examples` finds them.
    """
    card = model.card
    return RolesJob(card, as_corpus(corpus), seed).then(lambda found: real_heads(found.table, card))
