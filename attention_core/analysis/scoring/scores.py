"""The one number that stands for an answer, as a small function of the logits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from attention_core.errors import InputError
from attention_core.models.card import Card
from attention_core.phrases import phrase

if TYPE_CHECKING:
    from torch import Tensor

Measure = Literal["log_probability", "logit", "centred_logit"]
MEASURES: tuple[Measure, ...] = get_args(Measure)


@dataclass(frozen=True)
class Score:
    """The measure summed over the target's tokens, less the same over those of `versus`.

    Call it on logits (..., positions, answers). It gives (...), in float64 on the CPU, and passes gradients on.
    """

    measure: Measure
    target: Sequence[int]  # the token that is read at each position, or the one class
    versus: Sequence[int] = ()

    def __call__(self, logits: Tensor) -> Tensor:
        rows = logits.unbind(-2)  # one at a time, since a long answer's logits are large
        terms = [self._value(row, token) for row, token in zip(rows, self.target, strict=False)]
        terms += [-self._value(row, token) for row, token in zip(rows, self.versus, strict=False)]
        return sum(terms[1:], terms[0])

    @property
    def needs(self) -> set[int] | None:
        """The logits that it reads. None: all of them."""
        return {*self.target, *self.versus} if self.measure == "logit" else None

    def _value(self, logits: Tensor, token: int) -> Tensor:
        if self.measure == "logit":
            return _precise(logits[..., token])
        logits = _precise(logits)
        return logits[..., token] - (logits.logsumexp(-1) if self.measure == "log_probability" else logits.mean(-1))


def checked_measure(card: Card, asked: Measure | None) -> Measure:
    """A reranker's one output, or a label with a sigmoid of its own, has no rivals: its score is its logit."""
    if asked is None:
        return "log_probability" if card.readout == "softmax" else "logit"
    if asked not in MEASURES:
        raise InputError(phrase("The score is {score!r}. Use one of {names}.", score=asked, names=", ".join(MEASURES)))
    if asked != "logit" and card.readout != "softmax":
        raise InputError(
            phrase("The outputs of {model} do not compete, so its only score is 'logit'.", model=card.name)
        )
    return asked


def _precise(values: Tensor) -> Tensor:
    return values.double() if values.is_cpu else values  # on a GPU float64 is slow, and Apple's have none
