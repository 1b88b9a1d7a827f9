"""Each head's strongest pairs of query and key over a corpus: the quickest way to see what it looks for.

A head with nothing to do rests on the first token or on a separator, so those keys are set aside.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from attention_core.analysis.atlas.corpus_job import Item
from attention_core.arrays import Floats, Ints
from attention_core.models.card import Head
from attention_core.text.tokens import Tokens
from attention_core.text.words import Span

if TYPE_CHECKING:
    from torch import Tensor

KEPT = 100  # pairs for each head; a query gives at most one, with its strongest key


@dataclass(frozen=True)
class Pair:
    sentence: int  # in the corpus
    tokens: Tokens
    query: int
    key: int
    weight: float
    spans: Sequence[Span] | None  # where each token lies in the sentence


@dataclass(frozen=True, eq=False)
class Pairs:
    weights: Floats  # (layers, heads, pairs), the strongest first; 0 where there are too few
    places: Ints  # (3, layers, heads, pairs): the sentence, the query and the key
    tokens: Mapping[int, tuple[Tokens, Sequence[Span] | None]]  # of the sentences that are named there

    @classmethod
    def empty(cls, shape: tuple[int, int]) -> Pairs:
        return cls(np.zeros((*shape, 0), np.float32), np.zeros((3, *shape, 0), int), {})

    def of(self, head: Head) -> list[Pair]:
        found = zip(*self.places[:, head[0], head[1]].tolist(), self.weights[head].tolist(), strict=True)
        return [
            Pair(at, self.tokens[at][0], query, key, weight, self.tokens[at][1])
            for at, query, key, weight in found
            if weight > 0
        ]

    def examples(self, head: Head) -> list[Pair]:
        """The strongest pair of each sentence."""
        first: dict[int, Pair] = {}
        for pair in self.of(head):
            first.setdefault(pair.sentence, pair)
        return list(first.values())

    def commonest(self, head: Head, side: Literal["query", "key"]) -> list[tuple[str, int]]:
        """Tokens, counted over the pairs that are at least half as strong as the strongest."""
        pairs = self.of(head)
        strong = [pair for pair in pairs if pair.weight >= pairs[0].weight / 2]
        return Counter(pair.tokens.labels[getattr(pair, side)].casefold() for pair in strong).most_common()


class PairFinder:
    """Watches the layers of one padded batch."""

    def __init__(self, batch: Sequence[Item]) -> None:
        self._batch = batch
        length = max(len(item.encoded.tokens) for item in batch)
        self._is_word = np.zeros((len(batch), length), bool)
        for row, item in zip(self._is_word, batch, strict=True):
            row[: len(item.encoded.tokens)] = np.logical_not(item.encoded.tokens.special)
        self._weights: list[Floats] = []  # each (texts, heads, queries)
        self._keys: list[Ints] = []

    def watch(self, weights: Tensor) -> None:
        is_key = weights.new_tensor(self._is_word)
        is_key[:, 0] = 0
        strongest, keys = (weights * is_key[:, None, None]).max(dim=-1)
        self._weights.append(strongest.cpu().numpy() * self._is_word[:, None])
        self._keys.append(keys.cpu().numpy())

    def added_to(self, earlier: Pairs) -> Pairs:
        weights, keys = (np.moveaxis(np.stack(each), 1, 2) for each in (self._weights, self._keys))
        sentences = np.array([item.index for item in self._batch])[:, None]
        places = np.stack(
            np.broadcast_arrays(sentences, np.arange(keys.shape[-1]), keys)
        )  # (3, layers, heads, texts, n)
        joined: Floats = np.concatenate([earlier.weights, weights.reshape(*weights.shape[:2], -1)], axis=-1)
        places = np.concatenate([earlier.places, places.reshape(*places.shape[:3], -1)], axis=-1)
        order = np.argsort(-joined, axis=-1)[..., :KEPT]
        places = np.take_along_axis(places, order[None], axis=-1)
        tokens = {**earlier.tokens, **{item.index: (item.encoded.tokens, item.spans) for item in self._batch}}
        named = {sentence: tokens[sentence] for sentence in np.unique(places[0]).tolist()}
        return Pairs(np.take_along_axis(joined, order, axis=-1), places, named)
