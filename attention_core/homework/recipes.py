"""Attention with its usual slips built in. The recipe that gives a function's numbers names that function's slips."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from attention_core.arrays import Floats
from attention_core.homework.cases import Case


@dataclass(frozen=True, eq=False)
class Way:
    """One way to do one step."""

    slip: str  # a key of advice.ADVICE, or "" for the right way
    do: Callable[..., Floats]


Recipe = Mapping[str, Way]  # by step


def _softmax(x: Floats, axis: int | None = -1, max_keeps: bool = True, sum_keeps: bool = True) -> Floats:
    exponentials = np.exp(x - x.max(axis, keepdims=max_keeps))
    return exponentials / exponentials.sum(axis, keepdims=sum_keeps)


def _divided(x: Floats, case: Case, by: float) -> Floats:
    return x / by


def _masked_late(x: Floats, mask: Floats, softmax: Callable[[Floats], Floats], fill: float) -> Floats:
    return np.where(mask, softmax(x), fill)


# The first way of each step is the right one.
STEPS = {
    "score": [
        Way("", lambda q, k: q @ k.T),
        Way("k_not_transposed", lambda q, k: q @ k),
        Way("q_transposed", lambda q, k: q.T @ k),
        Way("q_and_k_swapped", lambda q, k: k @ q.T),
        Way("elementwise", lambda q, k: q * k),
        Way("elementwise", lambda q, k: q * k.T),
    ],
    "scale": [
        Way("", lambda x, case: x / np.sqrt(case.k.shape[1])),
        Way("no_scaling", lambda x, case: x),
        Way("scaled_by_d", lambda x, case: x / case.k.shape[1]),
        Way("scaled_by_v_width", lambda x, case: x / np.sqrt(case.v.shape[1])),
        Way("scaled_by_length", lambda x, case: x / np.sqrt(len(case.q))),
        Way("scaled_by_length", lambda x, case: x / np.sqrt(len(case.k))),
        Way("multiplied", lambda x, case: x * np.sqrt(case.k.shape[1])),
        *(Way("fixed_scale", partial(_divided, by=np.sqrt(d_k))) for d_k in (2, 4, 8, 64)),
    ],
    "softmax": [
        Way("", _softmax),
        Way("softmax_axis", partial(_softmax, axis=0)),
        Way("softmax_of_all", partial(_softmax, axis=None)),
        Way("no_softmax", lambda x: x),
        Way("no_softmax", lambda x: x / x.sum(-1, keepdims=True)),
        Way("keepdims", partial(_softmax, max_keeps=False)),
        Way("keepdims", partial(_softmax, max_keeps=False, sum_keeps=False)),
        Way("keepdims", partial(_softmax, sum_keeps=False)),
        Way("keepdims", lambda x: np.exp(x) / np.exp(x).sum(-1)),
        Way("always_causal", lambda x: _softmax(np.where(np.tri(*x.shape), x, -np.inf))),
    ],
    "mix": [
        Way("", lambda weights, case: weights @ case.v),
        Way("weights_returned", lambda weights, case: weights),
        Way("weights_transposed", lambda weights, case: weights.T @ case.v),
        Way("keys_mixed", lambda weights, case: weights @ case.k),
        Way("scaled_late", lambda weights, case: weights @ case.v / np.sqrt(case.k.shape[1])),
    ],
    "read_mask": [
        Way("", lambda mask: mask),
        Way("mask_inverted", lambda mask: ~mask),
        Way("mask_transposed", lambda mask: mask.T),
    ],
    "apply_mask": [
        Way("", lambda x, mask, softmax: softmax(np.where(mask, x, -np.inf))),
        Way("", lambda x, mask, softmax: softmax(np.where(mask, x, -1e9))),
        # PyTorch's kernel gives zeros to a query with no key, and an inverted mask can leave one.
        Way("", lambda x, mask, softmax: softmax(np.where(mask, x, -1e9)) * mask.any(-1, keepdims=True)),
        Way("mask_ignored", lambda x, mask, softmax: softmax(x)),
        Way("mask_as_zero", lambda x, mask, softmax: softmax(x * mask)),
        Way("mask_added", lambda x, mask, softmax: softmax(x + mask)),
        *(Way("mask_after_softmax", partial(_masked_late, fill=fill)) for fill in (0, -1e9, -np.inf)),
    ],
}
PLAIN_STEPS, MASK_STEPS = ("score", "scale", "softmax", "mix"), ("read_mask", "apply_mask")
RIGHT: Recipe = {step: ways[0] for step, ways in STEPS.items()}


def follow(recipe: Recipe, case: Case) -> Floats | None:
    """The recipe's output, or None if its shapes do not fit."""
    softmax = recipe["softmax"].do
    try:
        with np.errstate(all="ignore"):
            x = recipe["scale"].do(recipe["score"].do(case.q, case.k), case)
            if case.mask is None:
                weights = softmax(x)
            else:
                weights = recipe["apply_mask"].do(x, recipe["read_mask"].do(case.mask), softmax)
            return recipe["mix"].do(weights, case)
    except ValueError:
        return None


def variations(recipe: Recipe, steps: Sequence[str]) -> Iterator[Recipe]:
    """The recipe with these steps done in every way."""
    for ways in product(*(STEPS[step] for step in steps)):
        yield {**recipe, **dict(zip(steps, ways, strict=True))}
