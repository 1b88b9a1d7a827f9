"""The common mistakes, each made on purpose beside the right result."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from attention_core import masks
from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace, attend, softmax
from attention_core.phrases import phrase


@dataclass(frozen=True, eq=False)
class Outcome:
    wrong_title: str
    wrong: Floats
    right_title: str
    right: Floats
    finding: str


def _names(trace: AttentionTrace) -> Outcome:
    title, wrong = phrase("Q and K swapped"), attend(trace.k, trace.q, trace.v).weights
    if np.allclose(wrong, trace.weights):  # symmetric scores hide a swap
        title, wrong = phrase("Q used as K too"), attend(trace.q, trace.q, trace.v).weights
    moved = np.abs(wrong - trace.weights).max()
    if moved > 5e-4:
        finding = phrase(
            "The query looks and the key is looked at. Using one in place of the other changes a weight by as "
            "much as {moved}.",
            moved=f"{moved:.3f}",
        )
    else:
        finding = phrase(
            "Here Q and K give the same weights either way, so mixing them up goes unnoticed. Change Wq or Wk."
        )
    return Outcome(title, wrong, phrase("Q asks, K answers"), trace.weights, finding)


def _shapes(trace: AttentionTrace) -> Outcome:
    wrong = trace.q.T @ trace.k
    finding = phrase(
        "Transposing the wrong matrix raises no error, but gives {width} × {width}: dimensions against dimensions. "
        "Scores are {queries} × {keys}: tokens against tokens.",
        width=len(wrong),
        queries=len(trace.q),
        keys=len(trace.k),
    )
    return Outcome("Qᵀ K", wrong, "Q Kᵀ", trace.scores, finding)


def _no_mask(trace: AttentionTrace) -> Outcome:
    finding = phrase(
        "With no mask, the first token gives {share} of its weight to tokens that have not been written yet. "
        "The model learns to copy answers that it will not have when it generates.",
        share=f"{trace.weights[0, 1:].sum():.0%}",
    )
    right = attend(trace.q, trace.k, trace.v, masks.causal()).weights
    return Outcome(phrase("No mask"), trace.weights, phrase("Causal mask"), right, finding)


def _wrong_axis(trace: AttentionTrace) -> Outcome:
    wrong = softmax(trace.scaled, axis=0)
    totals = wrong.sum(axis=1)
    sums = ", ".join(f"{total:.2f}" for total in totals[:6]) + (", …" if len(totals) > 6 else "")
    if np.allclose(totals, 1, rtol=0, atol=5e-3):
        finding = phrase(
            "With these scores the rows still sum to 1, so the wrong axis goes unnoticed. Change Wq or Wk."
        )
    else:
        finding = phrase(
            "Down the columns, the rows sum to {sums} instead of 1, so an output is no longer an average of values.",
            sums=sums,
        )
    return Outcome(phrase("Softmax down columns"), wrong, phrase("Softmax along rows"), trace.weights, finding)


def _no_shift(trace: AttentionTrace) -> Outcome:
    large = trace.scaled + 1000
    with np.errstate(over="ignore", invalid="ignore"):
        wrong = np.exp(large) / np.exp(large).sum(axis=1, keepdims=True)
    finding = phrase(
        "Add 1000 to every score and no weight should change. But exp overflows, and {count} of {total} weights "
        "become NaN. Subtracting each row's largest score first prevents that.",
        count=np.isnan(wrong).sum(),
        total=wrong.size,
    )
    return Outcome(phrase("exp(x) ÷ sum"), wrong, phrase("exp(x − max) ÷ sum"), softmax(large), finding)


def _weight_as_cause(trace: AttentionTrace) -> Outcome:
    favourite = int(trace.weights[0].argmax())
    values = trace.v * np.where(np.arange(len(trace.v)) == favourite, 0.01, 1)[:, None]
    contributions = trace.weights * np.linalg.norm(values, axis=1)
    finding = phrase(
        "Shrink one value to a hundredth and no weight changes. The first query still gives that token {weight}, "
        "and gets a vector of length {length} for it.",
        weight=f"{trace.weights[0, favourite]:.3f}",
        length=f"{contributions[0, favourite]:.3f}",
    )
    return Outcome(
        phrase("Weight as importance"), trace.weights, phrase("Weight × length of value"), contributions, finding
    )


MISTAKES: dict[str, Callable[[AttentionTrace], Outcome]] = {
    "names": _names,
    "shapes": _shapes,
    "mask": _no_mask,
    "axis": _wrong_axis,
    "shift": _no_shift,
    "cause": _weight_as_cause,
}


def titles() -> dict[str, str]:
    return {
        "names": phrase("Mixing up Q and K"),
        "shapes": phrase("Losing track of shapes"),
        "mask": phrase("No mask in generation"),
        "axis": phrase("Softmax on the wrong axis"),
        "shift": phrase("Overflow in softmax"),
        "cause": phrase("Taking weight for importance"),
    }
