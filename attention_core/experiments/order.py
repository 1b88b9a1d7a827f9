"""Whether attention can tell word order, with and without each kind of position signal."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from attention_core import masks, positions
from attention_core.arrays import Floats, Ints
from attention_core.attention import AttentionTrace, attend
from attention_core.errors import InputError
from attention_core.phrases import listed, phrase

TOKENS = ("the", "dog", "bit", "a", "man")
SIGNALS = ("none", "sinusoids", "rope", "alibi")
_WIDTH = 4
_MAN_BITES_DOG = (3, 4, 2, 0, 1)


@dataclass(frozen=True, eq=False)
class Shuffle:
    order: Ints  # which token now stands at each position
    original: AttentionTrace
    shuffled: AttentionTrace

    @property
    def difference(self) -> Floats:
        """Each token's output after the shuffle minus its output before, in the original order."""
        change = self.shuffled.output[np.argsort(self.order)] - self.original.output
        return np.where(np.abs(change) < 1e-12, 0, change)  # summing in another order rounds differently


def with_positions(x: Floats, signal: str) -> AttentionTrace:
    if signal not in SIGNALS:
        raise InputError(
            phrase("The signal is {signal!r}. Choose from {signals}.", signal=signal, signals=listed(SIGNALS))
        )
    x = x + positions.sinusoids(*x.shape) if signal == "sinusoids" else x
    qk = positions.rope(x) if signal == "rope" else x
    return attend(qk, qk, x, bias=positions.alibi(len(x), 8)[0] if signal == "alibi" else None)


def shuffle(signal: str = "none", seed: int = 42) -> Shuffle:
    return shuffles(signal, seed)[1]


def shuffles(signal: str = "none", seed: int = 42) -> list[Shuffle]:
    """The same vectors in several orders: as written, shuffled, with subject and object swapped, then shuffled more."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((len(TOKENS), _WIDTH))
    first, *others = (_another_order(random) for _ in range(6))
    original = with_positions(x, signal)
    orders = [np.arange(len(TOKENS)), first, np.array(_MAN_BITES_DOG), *others]
    return [Shuffle(order, original, with_positions(x[order], signal)) for order in orders]


def _another_order(random: np.random.Generator) -> Ints:
    order = random.permutation(len(TOKENS))
    while len(set(np.diff(order))) == 1:  # as it was, or backwards, which keeps every distance
        order = random.permutation(len(TOKENS))
    return order


def likeness(waves: Floats) -> Floats:
    """The cosine between each two positions' sinusoids. Each pair of dimensions has length 1."""
    return waves @ waves.T / (waves.shape[1] / 2)


def bias_alone(n: int, heads: int) -> AttentionTrace:
    """Causal attention in every ALiBi head, with all scores equal."""
    silent = np.zeros((heads, n, 1))
    return attend(silent, silent, silent, masks.causal(), bias=positions.alibi(n, heads))


def turned_pairs(length: int, width: int = 16) -> Floats:
    """(positions, pairs, 2): a vector whose every pair began as (1, 0), turned by RoPE to each position."""
    return positions.rope(np.tile([1.0, 0.0], (length, width // 2))).reshape(length, -1, 2)


def scores_between(length: int, width: int = 16) -> dict[str, Floats]:
    """The score of two equal vectors at each two positions, under RoPE and with sinusoids added."""
    vectors = np.tile([1.0, 0.0], (length, width // 2))
    encoded = {"RoPE": positions.rope(vectors), "sinusoids added": vectors + positions.sinusoids(length, width)}
    return {name: x @ x.T for name, x in encoded.items()}


def score_by_offset(query_at: int, width: int = 16, reach: int = 24) -> pd.DataFrame:
    """Those scores for one query, as the key moves away."""
    offsets, scores = np.arange(reach + 1), scores_between(query_at + reach + 1, width)
    return pd.DataFrame(
        {
            "offset": np.tile(offsets, len(scores)),
            "signal": np.repeat(list(scores), len(offsets)),
            "score": np.concatenate([each[query_at, query_at:] for each in scores.values()]),
        }
    )
