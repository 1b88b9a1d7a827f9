"""What a mask does: the examples of the masks lab, and the leak test."""

from collections.abc import Mapping

import numpy as np
import regex

from attention_core.arrays import Floats
from attention_core.attention import attend
from attention_core.errors import InputError
from attention_core.masks import Mask, from_array
from attention_core.phrases import phrase
from attention_core.text.words import word_spans

SENTENCE = "I love deep learning !"
SCORES = np.array([[2, 1, 0.5], [1.2, 2.1, 0.7], [0.8, 1.3, 2.2]])
MOST_WORDS, MOST_CHARACTERS = 16, 2000

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")


def words_of(text: str) -> list[str]:
    """Cut at the spaces, and further only in scripts that put none between their words."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(phrase("This text is too long. Type at most {most:,} characters.", most=MOST_CHARACTERS))
    words = []
    for piece in text.split():
        words += [piece[start:end] for start, end in word_spans(piece)] if _UNSPACED.search(piece) else [piece]
    return words


def random_qkv(n: int, seed: int = 42) -> tuple[Floats, Floats, Floats]:
    q, k, v = np.random.RandomState(seed).randn(3, n, 8)
    return q, k, v


def qkv_with_scores(scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Inputs whose Q K^T is exactly these scores."""
    return scores, np.eye(scores.shape[1]), np.eye(scores.shape[1])


def with_cells_painted(mask: Mask, n: int, painted: Mapping[tuple[int, int], bool]) -> Mask:
    """A painted cell is allowed or not, whatever the mask says."""
    allowed = mask.matrix(n).copy()
    for cell, is_allowed in painted.items():
        allowed[cell] = is_allowed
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


def leaks(q: Floats, k: Floats, v: Floats, mask: Mask | None, scale: float | None = None) -> list[tuple[int, int]]:
    """Replace each token in turn. Every (query, later token) where that moves the query's output is a leak."""
    moved = np.stack([leak(q, k, v, mask, token, scale) for token in range(len(k))], axis=1)  # (query, token)
    return [(int(query), int(token)) for query, token in np.argwhere(np.triu(moved > 0, k=1))]
