"""Ways to score a head, each as a matrix P such that the score is sum(weights * P).

Writing a score as a pattern lets one matrix product take every score of every head in a layer.
"""

import numpy as np
import regex

from attention_core.arrays import Bools, Floats
from attention_core.phrases import phrase
from attention_core.text.axes import resting_places
from attention_core.text.picture import Picture
from attention_core.text.tokens import Tokens

THUMBNAIL_SIDE = 48


def statistic_titles() -> dict[str, str]:
    return {
        "entropy": phrase("Entropy"),
        "distance": phrase("Distance"),
        "previous_token": phrase("Previous token"),
        "next_token": phrase("Next token"),
        "self": phrase("Self"),
        "special": phrase("Special tokens"),
    }


def thumbnail_step(length: int) -> int:
    """How many positions share one pixel of a thumbnail."""
    return -(-length // THUMBNAIL_SIDE)


def layout_patterns(queries: Tokens, keys: Tokens, causal: bool, picture: Picture | None = None) -> dict[str, Floats]:
    """Scores that depend on position alone."""
    n, m = len(queries), len(keys)
    patterns = {"special": _share(np.broadcast_to(resting_places(keys, causal), (n, m)))}
    if queries is not keys:
        return patterns
    patterns["self"] = _share(np.eye(n, dtype=bool))
    if picture is not None and picture.grid[0] > 1:
        return patterns | {"distance": _patch_distance(picture, n)}
    positions = np.arange(n, dtype=np.float32)
    return patterns | {
        "previous_token": _share(np.eye(n, k=-1, dtype=bool)),
        "next_token": _share(np.eye(n, k=1, dtype=bool)),
        "distance": np.abs(positions[:, None] - positions) / n,
    }


def punctuation_pattern(tokens: Tokens) -> Floats:
    is_mark = np.array([bool(regex.fullmatch(r"\p{P}+", label)) for label in tokens.labels])
    return _share(np.broadcast_to(is_mark & ~np.array(tokens.special), (len(tokens), len(tokens))))


def repetition_patterns(tokens: Tokens) -> dict[str, Floats]:
    """For tokens seen before: the weight on the earlier copies, and on what followed those copies."""
    ids = np.array(tokens.ids)
    earlier_copy = np.tril(ids[:, None] == ids, k=-1) & ~np.array(tokens.special)
    after_copy = np.roll(earlier_copy, 1, axis=1)
    return {"duplicate_token": _share(earlier_copy), "induction": _share(after_copy)}


def _share(cells: Bools) -> Floats:
    """The mean weight on these cells, over the queries that have any. All zeros if none has."""
    return cells / np.float32(max(cells.any(axis=1).sum(), 1))


def _patch_distance(picture: Picture, n: int) -> Floats:
    """Pixels between patch centres, averaged over the patches as queries."""
    rows, columns = picture.grid
    y, x = np.divmod(np.arange(rows * columns), columns)
    y, x = y * picture.pixels.shape[0] / rows, x * picture.pixels.shape[1] / columns
    distance = np.zeros((n, n), np.float32)
    distance[picture.first_key :, picture.first_key :] = np.hypot(y[:, None] - y, x[:, None] - x) / len(y)
    return distance
