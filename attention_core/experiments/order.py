"""Whether attention can tell word order, with and without each kind of position signal."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from attention_core import positions
from attention_core.arrays import Floats, Ints
from attention_core.attention import AttentionTrace, attend
from attention_core.errors import InputError

TOKENS = ("the", "dog", "bit", "a", "man")
SIGNALS = ("none", "sinusoids", "rope", "alibi")
_WIDTH = 4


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
        raise InputError(f"The signal is {signal!r}. Choose from {', '.join(SIGNALS)}.")
    x = x + positions.sinusoids(*x.shape) if signal == "sinusoids" else x
    qk = positions.rope(x) if signal == "rope" else x
    return attend(qk, qk, x, bias=positions.alibi(len(x), 8)[0] if signal == "alibi" else None)


def shuffle(signal: str = "none", seed: int = 42) -> Shuffle:
    random = np.random.default_rng(seed)
    x = random.standard_normal((len(TOKENS), _WIDTH))
    order = random.permutation(len(TOKENS))
    while len(set(np.diff(order))) == 1:  # as it was, or backwards, which keeps every distance
        order = random.permutation(len(TOKENS))
    return Shuffle(order, with_positions(x, signal), with_positions(x[order], signal))


def turned_pair(query_at: int, key_at: int, width: int = 16, pair: int = 1) -> tuple[Floats, Floats]:
    """One pair of dimensions of a query and a key that both began as (1, 0), each turned by RoPE."""
    turned = positions.rope(np.tile([1.0, 0.0], (2, width // 2)), [query_at, key_at])
    q, k = turned[:, 2 * pair : 2 * pair + 2]
    return q, k


def score_by_offset(query_at: int, width: int = 16, reach: int = 24) -> pd.DataFrame:
    """The score between two equal vectors as the key moves away, under RoPE and with sinusoids added."""
    vector = np.tile([1.0, 0.0], width // 2)
    keys = np.arange(query_at, query_at + reach + 1)
    encoded = {
        "RoPE": positions.rope(np.tile(vector, (len(keys), 1)), keys),
        "sinusoids added": vector + positions.sinusoids(keys[-1] + 1, width)[keys],
    }
    return pd.concat(
        [pd.DataFrame({"offset": keys - query_at, "signal": name, "score": x @ x[0]}) for name, x in encoded.items()],
        ignore_index=True,
    )
