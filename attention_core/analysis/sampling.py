"""From logits to a choice: temperature, then top-k, then top-p. views/web/journey/sampling.js previews the same."""

from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Floats, as_count
from attention_core.attention import softmax
from attention_core.errors import InputError
from attention_core.phrases import phrase


@dataclass(frozen=True)
class Sampler:
    temperature: float = 1.0
    top_k: int = 0  # keep so many of the likeliest; 0 keeps all
    top_p: float = 1.0  # keep the fewest of the likeliest that together have this probability

    def __post_init__(self) -> None:
        as_count("top_k", self.top_k, least=0)
        if not (0 < self.temperature < np.inf and 0 < self.top_p <= 1):
            raise InputError(phrase("The temperature must be above 0, and top_p above 0 and at most 1."))

    def probabilities(self, logits: Floats) -> Floats:
        scaled = logits.astype(np.float64) / self.temperature
        if not self.top_k and self.top_p == 1:
            return softmax(scaled)
        kept = np.argsort(-scaled, kind="stable")[: self.top_k or None]
        chances = softmax(scaled[kept])
        kept = kept[np.cumsum(chances) - chances < self.top_p]
        probabilities = np.zeros_like(scaled)
        probabilities[kept] = softmax(scaled[kept])
        return probabilities

    def draw(self, logits: Floats, seed: int, position: int) -> int:
        """The same seed gives the same text, with a fresh draw at each position."""
        return int(np.random.default_rng([seed, position]).choice(len(logits), p=self.probabilities(logits)))
