"""The one number that stands for a prediction, as a small function of the logits."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeVar

import numpy as np

from attention_core.arrays import Floats
from attention_core.models.card import Card

if TYPE_CHECKING:
    from torch import Tensor

Logits = TypeVar("Logits", Floats, "Tensor")
Measure = Literal["difference", "log_probability", "logit"]


@dataclass(frozen=True)
class Score:
    """Call it on logits (..., answers), in NumPy or PyTorch. It gives (...) in float64, and passes gradients on."""

    measure: Measure
    target: int
    versus: int | None = None  # for a difference

    def __call__(self, logits: Logits) -> Logits:
        if self.measure == "log_probability":
            return log_softmax(logits)[..., self.target]
        chosen = _precise(logits[..., self.target])
        return chosen if self.versus is None else chosen - logits[..., self.versus]


def score_for(card: Card, target: int, versus: int | None = None) -> Score:
    """logit(target) - logit(versus). With no `versus`, the target's log-probability under a softmax.

    A reranker's one output, or a label with a sigmoid of its own, has no rivals: its score is its logit.
    """
    if versus is not None:
        return Score("difference", target, versus)
    return Score("log_probability" if card.readout == "softmax" else "logit", target)


def log_softmax(logits: Logits) -> Logits:
    if not isinstance(logits, np.ndarray):
        return _precise(logits).log_softmax(dim=-1)
    shifted = _precise(logits) - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def _precise(values: Logits) -> Logits:
    if isinstance(values, np.ndarray | np.generic):
        return values.astype(np.float64)
    return values if values.is_mps else values.double()  # Apple's GPUs have no float64
