"""The common mistakes, each made on purpose beside the right result."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from attention_core import masks
from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace, attend, softmax


@dataclass(frozen=True, eq=False)
class Outcome:
    wrong_title: str
    wrong: Floats
    right_title: str
    right: Floats
    finding: str


def _names(trace: AttentionTrace) -> Outcome:
    title, wrong = "Q and K swapped", attend(trace.k, trace.q, trace.v).weights
    if np.allclose(wrong, trace.weights):  # symmetric scores hide a swap
        title, wrong = "Q used as K too", attend(trace.q, trace.q, trace.v).weights
    moved = np.abs(wrong - trace.weights).max()
    finding = (
        f"Q and K are roles, not labels. Putting one in the other's place moves a weight by as much as {moved:.3f}."
        if moved > 5e-4
        else "Here Q and K are the same, so mixing them up goes unnoticed. Make Wq differ from Wk."
    )
    return Outcome(title, wrong, "Q asks, K answers", trace.weights, finding)


def _shapes(trace: AttentionTrace) -> Outcome:
    wrong = trace.q.T @ trace.k
    finding = (
        f"Transposing the wrong matrix raises no error, but gives {len(wrong)} × {len(wrong)}: dimensions "
        f"against dimensions. Scores are {len(trace.q)} × {len(trace.k)}: tokens against tokens."
    )
    return Outcome("Qᵀ K", wrong, "Q Kᵀ", trace.scores, finding)


def _no_mask(trace: AttentionTrace) -> Outcome:
    finding = (
        f"With no mask, the first token gives {trace.weights[0, 1:].sum():.0%} of its weight to tokens that "
        "have not been written yet. The model learns to copy answers that it will not have when it generates."
    )
    return Outcome(
        "No mask", trace.weights, "Causal mask", attend(trace.q, trace.k, trace.v, masks.causal()).weights, finding
    )


def _wrong_axis(trace: AttentionTrace) -> Outcome:
    wrong = softmax(trace.scaled, axis=0)
    sums = ", ".join(f"{total:.2f}" for total in wrong.sum(axis=1)[:6])
    finding = f"Down the columns, the rows sum to {sums} instead of 1, so an output is no longer an average of values."
    return Outcome("Softmax down columns", wrong, "Softmax along rows", trace.weights, finding)


def _no_shift(trace: AttentionTrace) -> Outcome:
    large = trace.scaled + 1000
    with np.errstate(over="ignore", invalid="ignore"):
        wrong = np.exp(large) / np.exp(large).sum(axis=1, keepdims=True)
    finding = (
        f"Add 1000 to every score and no weight should change. But exp overflows, and {np.isnan(wrong).sum()} of "
        f"{wrong.size} weights become NaN. Subtracting each row's largest score first prevents that."
    )
    return Outcome("exp(x) ÷ sum", wrong, "exp(x − max) ÷ sum", softmax(large), finding)


def _weight_as_cause(trace: AttentionTrace) -> Outcome:
    favourite = int(trace.weights[0].argmax())
    values = trace.v * np.where(np.arange(len(trace.v)) == favourite, 0.01, 1)[:, None]
    contributions = trace.weights * np.linalg.norm(values, axis=1)
    finding = (
        f"Shrink one value to a hundredth and no weight changes. The first query still gives that token "
        f"{trace.weights[0, favourite]:.3f}, and gets a vector of length {contributions[0, favourite]:.3f} for it."
    )
    return Outcome("Weight as importance", trace.weights, "Weight × length of value", contributions, finding)


MISTAKES: dict[str, tuple[str, Callable[[AttentionTrace], Outcome]]] = {
    "names": ("Q, K, V as mere names", _names),
    "shapes": ("Losing track of shapes", _shapes),
    "mask": ("No mask in generation", _no_mask),
    "axis": ("Softmax on the wrong axis", _wrong_axis),
    "shift": ("No max subtraction", _no_shift),
    "cause": ("A weight read as a cause", _weight_as_cause),
}
