"""One query and four keys: as the vectors grow, and as the query finds less and less to look at."""

from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace, attend
from attention_core.modern import gated_output, qk_norm_attention
from attention_core.modern.steady import sigmoid

WORDS = ("the", "cat", "sat", "on")
SIZES = (0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0)
MATCHES = tuple(range(5, -6, -1))
_QUERY = np.array([[1.0, 1.0]])
_KEYS = np.array([[-1, 0.5], [1, 1], [1, 0], [0, -1]])
_VALUES = np.array([[1.0, 0], [0, 1], [1, 1], [1, 0]])
_POOR_MATCH = -4.0


def growing(cap: float) -> dict[float, dict[str, AttentionTrace]]:
    """For each size by which the query and the keys are multiplied."""

    def traces(q: Floats, k: Floats) -> dict[str, AttentionTrace]:
        return {
            "plain": attend(q, k, _VALUES),
            "cap": attend(q, k, _VALUES, softcap=cap),
            "norm": qk_norm_attention(q, k, _VALUES),
        }

    return {size: traces(size * _QUERY, size * _KEYS) for size in SIZES}


@dataclass(frozen=True, eq=False)
class Idling:
    trace: AttentionTrace
    output: Floats  # (1, d_v)
    share: float | None = None  # the sink's weight, or how far the gate is open


def idling(sink: float) -> dict[int, dict[str, Idling]]:
    """For each score of "cat". The other words always match poorly.

    A model learns when to shut its gate. This one is given the score of "cat", which is what it would need to learn.
    """

    def ways(match: int) -> dict[str, Idling]:
        scores = np.where(np.array(WORDS) == "cat", match, _POOR_MATCH)[:, None]  # as keys of one dimension
        plain, sunk = attend([[1.0]], scores, _VALUES), attend([[1.0]], scores, _VALUES, sink=sink)
        return {
            "plain": Idling(plain, plain.output),
            "sink": Idling(sunk, sunk.output, 1 - float(sunk.weights.sum())),
            "gate": Idling(plain, gated_output(plain, match), float(sigmoid(np.array(match)))),
        }

    return {match: ways(match) for match in MATCHES}
