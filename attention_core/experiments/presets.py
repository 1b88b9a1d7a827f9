"""The examples that the labs open on."""

from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.phrases import phrase

TOKENS = ("cat", "sat", "mat")
X = np.array([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]])

# Two French queries over three English keys.
CROSS_QUERIES = ("chat", "tapis")
CROSS_Q = np.array([[2.0, -0.5], [1.5, 2.0]])
CROSS_K = np.array([[1.5, -1.0], [-1.0, 1.0], [0.5, 1.5]])
CROSS_V = np.array([[2.0, 0.0], [0.0, 2.0], [-1.0, -0.5]])

PLANTED_TOKENS = ("The", "cat", "sat", "on", "the", "mat")
PLANTED_PULLS = ((1, 2, 0.7), (2, 1, 0.6), (2, 5, 0.4), (3, 5, 0.8))  # query, key, pull at strength 1
VISIBLE_STRENGTH = 6.0
PLANTED_SEED = 8  # one where no planted key is so short that its pull never shows


@dataclass(frozen=True, eq=False)
class Projection:
    tokens: tuple[str, ...]
    x: Floats  # (n, width)
    wq: Floats  # (width, d_k)
    wk: Floats  # (width, d_k)
    wv: Floats  # (width, d_v)

    def project(self) -> tuple[Floats, Floats, Floats]:
        """Q, K and V: three views of the same tokens."""
        for name, matrix in (("Wq", self.wq), ("Wk", self.wk), ("Wv", self.wv)):
            if len(matrix) != self.x.shape[1]:
                raise InputError(
                    phrase(
                        "X has {columns} columns and {name} has {rows} rows. Give {name} one row for each column of X.",
                        columns=self.x.shape[1],
                        name=name,
                        rows=len(matrix),
                    )
                )
        with np.errstate(over="ignore", invalid="ignore"):  # attend names the cell
            return self.x @ self.wq, self.x @ self.wk, self.x @ self.wv


def worked() -> Projection:
    wq, wk, wv = np.array([[[1, 0.5], [0, 1]], [[0.5, 1], [1, 0]], [[1, -0.5], [0.5, 1]]])
    return Projection(TOKENS, X, wq, wk, wv)


def identity() -> Projection:
    return Projection(TOKENS, X, np.eye(2), np.eye(2), np.eye(2))


def random(seed: int = 42) -> Projection:
    draw = np.random.RandomState(seed).randn
    return Projection(("the", "cat", "sat", "down"), draw(4, 8), *(0.1 * draw(8, 4) for _ in "qkv"))


def planted(strength: float = VISIBLE_STRENGTH, seed: int = PLANTED_SEED) -> Projection:
    """Random Q, K and V, with a few queries pulled toward chosen keys. Strength 1 is the textbook's.

    X is one-hot, so each row of Wq, Wk and Wv is simply one token's query, key or value.
    """
    q, k, v = 0.5 * np.random.RandomState(seed).randn(3, len(PLANTED_TOKENS), 8)
    for query, key, pull in PLANTED_PULLS:
        q[query] += strength * pull * k[key]
    return Projection(PLANTED_TOKENS, np.eye(len(PLANTED_TOKENS)), q, k, v)


def random_sequences(
    batch: int, length: int, width: int, seed: int, other_length: int | None = None
) -> tuple[Floats, Floats | None]:
    """Normal random vectors (batch, length, width), and for cross-attention those of another sequence."""
    draw = np.random.default_rng([seed, 1]).standard_normal
    return draw((batch, length, width)), None if other_length is None else draw((batch, other_length, width))
