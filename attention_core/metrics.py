"""Numbers that describe rows of attention weights."""

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Floats, as_floats
from attention_core.errors import InputError
from attention_core.phrases import phrase


def entropy(weights: ArrayLike) -> Floats:
    """How spread out each row is, in nats: 0 for one key, ln(m) for m equal ones."""
    p = as_floats(phrase("The weights"), weights)
    if p.ndim == 0 or not (np.isfinite(p) & (p >= 0)).all():
        raise InputError(phrase("Entropy needs rows of finite weights, 0 or more. Apply softmax to scores first."))
    return 0.0 - (p * np.log(np.where(p > 0, p, 1))).sum(axis=-1)


def softmax_gradient_norm(weights: Floats) -> Floats:
    """The Frobenius norm of each row's softmax Jacobian, diag(p) - p p^T, without building it."""
    squares = weights**2
    others = np.maximum(squares.sum(axis=-1, keepdims=True) - squares, 0)
    return np.sqrt((squares * ((1 - weights) ** 2 + others)).sum(axis=-1))
