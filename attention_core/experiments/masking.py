"""What a mask does: the examples of the masks lab, and the leak test."""

import numpy as np

from attention_core.arrays import Floats
from attention_core.attention import attend
from attention_core.masks import Mask, from_array

SENTENCE = "I love deep learning !"
SCORES = np.array([[2, 1, 0.5], [1.2, 2.1, 0.7], [0.8, 1.3, 2.2]])


def random_qkv(n: int, seed: int = 42) -> tuple[Floats, Floats, Floats]:
    q, k, v = np.random.RandomState(seed).randn(3, n, 8)
    return q, k, v


def qkv_with_scores(scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Inputs whose Q K^T is exactly these scores."""
    return scores, np.eye(scores.shape[1]), np.eye(scores.shape[1])


def with_cells_flipped(mask: Mask, n: int, m: int, cells: list[tuple[int, int]]) -> Mask:
    allowed = mask.matrix(n, m).copy()
    for cell in cells:
        allowed[cell] = not allowed[cell]
    return from_array(allowed)


def leak(
    q: Floats, k: Floats, v: Floats, mask: Mask | None, token: int, scale: float | None = None, seed: int = 0
) -> Floats:
    """How far each query's output moves when one token's key and value are replaced by random ones."""
    random = np.random.default_rng(seed)
    other_k, other_v = k.copy(), v.copy()
    other_k[token], other_v[token] = random.standard_normal(k.shape[1]), random.standard_normal(v.shape[1])
    moved = attend(q, other_k, other_v, mask, scale).output - attend(q, k, v, mask, scale).output
    return np.linalg.norm(moved, axis=-1)
