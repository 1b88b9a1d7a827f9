"""The labels along one side of a map: tokens or words, with or without the special ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Bools
from attention_core.errors import InputError
from attention_core.phrases import phrase
from attention_core.text.tokens import Tokens


def resting_places(tokens: Tokens, causal: bool) -> Bools:
    """Where heads park the weight that they do not need: special tokens, and a causal model's first."""
    places = np.array(tokens.special)
    places[0] |= causal
    return places


@dataclass(frozen=True)
class Axis:
    labels: tuple[str, ...]
    positions: tuple[range, ...]  # the tokens behind each label
    spaced: tuple[bool, ...]
    resting: tuple[bool, ...]  # special, or the first token of a causal model
    length: int  # tokens, before any were merged or hidden
    boundary: int | None = None

    @classmethod
    def of(cls, tokens: Tokens, causal: bool = False, merge_words: bool = False, hide: bool = False) -> Axis:
        resting = resting_places(tokens, causal).tolist()
        units = zip(tokens.words, tokens.word_positions, strict=True)
        if not merge_words:
            units = zip(tokens.labels, [range(i, i + 1) for i in range(len(tokens))], strict=True)
        # A word that begins with a hidden token keeps the rest of its tokens.
        kept = [(label, span[hide and resting[span.start] :]) for label, span in units]
        kept = [(label, span) for label, span in kept if span]
        if not kept:
            raise InputError(phrase("Hiding the special tokens leaves nothing to show. Show them, or type more."))
        starts = [span.start for _, span in kept]
        return cls(
            tuple(label for label, _ in kept),
            tuple(span for _, span in kept),
            tuple(tokens.spaced[start] for start in starts),
            tuple(resting[start] for start in starts),
            len(tokens),
            None if tokens.boundary is None else sum(start < tokens.boundary for start in starts),
        )

    def index_of(self, token: int) -> int | None:
        return next((index for index, span in enumerate(self.positions) if token in span), None)

    def summed(self, values: np.ndarray, axis: int) -> np.ndarray:
        if len(self.positions) == self.length:
            return values
        kept = np.take(values, [token for span in self.positions for token in span], axis=axis)
        return np.add.reduceat(kept, np.cumsum(self.sizes) - self.sizes, axis=axis)

    @property
    def sizes(self) -> np.ndarray:
        return np.array([len(span) for span in self.positions])
