"""Whether a function is right is decided by `attend` alone. Recipes only explain a function that is wrong."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from attention_core import languages
from attention_core.errors import InputError
from attention_core.homework import cases
from attention_core.homework.calling import Attempt, Caller, Function, body_of, caller_for, takes_mask
from attention_core.homework.recipes import MASK_STEPS, PLAIN_STEPS, RIGHT, STEPS, Recipe, follow, variations
from attention_core.homework.report import Finding, Report


def check_attention(function: Function, *, lang: str = languages.ENGLISH) -> Report:
    """Try `function(q, k, v, mask=None)`, in NumPy or PyTorch, and name each slip with the smallest case that shows it.

    The mask is True where a query may see a key. The function returns the output, or (output, weights).
    `lang` is the language of the report.
    """
    if inspect.isclass(function) or not callable(function):
        raise InputError(
            f"check_attention got {'a class' if inspect.isclass(function) else f'a {type(function).__name__}'}. "
            "Pass the function itself without calling it, or an instance of your module."
        )
    if lang not in languages.codes():
        raise InputError(f"lang is {lang!r}. Use one of {', '.join(languages.codes())}.")
    call = caller_for(function)
    batch = call(cases.drawn(3, 4, 2, 5, batch=(2, 3)[: call.batch_axes or 1]))
    findings = [each for each in _findings(call) if each.slip != "unknown"]  # it may go once the others are mended
    if not findings:  # the verdict never rests on the recipes
        wrong = [each for each in map(call, cases.PLAIN + cases.MASKED + cases.LARGE) if not each.is_right]
        findings = [Finding("unknown", each) for each in wrong[:1]]
    if not findings and call.batch_axes and not batch.is_right:  # one that takes single matrices need not take more
        findings.append(Finding("batch", batch))
    if not findings and not call.batch_axes and _has_softmax_over_queries(batch):
        findings.append(Finding("softmax_axis", batch))
    name = getattr(function, "__name__", type(function).__name__)
    return Report(name, tuple(findings), call.uses_torch, call.batch_axes, batch.is_right, _source(function), lang)


def _findings(call: Caller) -> Iterator[Finding]:
    plain = [call(case) for case in cases.PLAIN]
    square = call(cases.SQUARE)
    if square.output is not None and not call(cases.SQUARE).gave(square.output):
        yield Finding("random", square)
        return
    if not square.is_right and call(replace(cases.SQUARE, mask=np.ones((3, 3), bool))).is_right:
        yield Finding("needs_a_mask", _first_wrong(plain))
        return

    recipe = _best_recipe(RIGHT, PLAIN_STEPS, square, plain)
    yield from _explained(recipe, PLAIN_STEPS, plain)
    masked = [call(case) for case in cases.MASKED]
    if recipe:  # without one, nothing says what the mask or large scores should do to this function's numbers
        if takes_mask(call.function):
            # A shape that fails without a mask says nothing about the mask.
            fair = [each for each in masked if _explains(recipe, call(replace(each.case, mask=None)))]
            with_mask = _best_recipe(recipe, MASK_STEPS, call(cases.MASKED_SQUARE), fair)
            yield from _explained(with_mask, MASK_STEPS, fair)
        else:
            yield Finding("no_mask_parameter", masked[0])
        yield from _overflow(call, recipe)
    if changing := [each for each in plain + masked if each.changed]:
        yield Finding("changes_inputs", changing[0])


def _best_recipe(start: Recipe, steps: Sequence[str], square: Attempt, attempts: Sequence[Attempt]) -> Recipe | None:
    """Of those that give the square case's numbers, the one that explains most, with the fewest slips."""
    if square.is_right and all(each.is_right for each in attempts):
        return start
    fitting = [each for each in variations(start, steps) if square.output is not None and _explains(each, square)]

    def merit(recipe: Recipe) -> tuple[int, int]:
        return sum(_explains(recipe, each) for each in attempts), -sum(bool(way.slip) for way in recipe.values())

    return max(fitting, key=merit, default=None)


def _explains(recipe: Recipe, attempt: Attempt) -> bool:
    return attempt.gave(follow(recipe, attempt.case))


def _explained(recipe: Recipe | None, steps: Sequence[str], attempts: Sequence[Attempt]) -> Iterator[Finding]:
    """The recipe's slips in these steps, and then whatever is wrong in a way that it does not explain."""
    wrong = [each for each in attempts if not each.is_right]
    explained = [each for each in wrong if recipe and _explains(recipe, each)]
    slips = {step: recipe[step].slip for step in steps if recipe and recipe[step].slip}
    if slips.get("mix") == "scaled_late" and slips.get("scale") == "no_scaling":
        del slips["scale"]  # one slip: the division has moved
    for step, slip in slips.items():
        showing = [each for each in explained if recipe and not _explains({**recipe, step: RIGHT[step]}, each)]
        if showing:  # wrong numbers teach more than an error about shapes
            yield Finding(slip, min(showing, key=lambda each: not each.has_right_shape))
    if rest := [each for each in wrong if each not in explained]:
        yield Finding(_kind(rest, attempts), rest[0])


def _kind(wrong: Sequence[Attempt], attempts: Sequence[Attempt]) -> str:
    """A name for failures that no recipe explains, from what they have in common."""
    first = wrong[0]
    if isinstance(first.error, NotImplementedError) or first.returned == "ellipsis":
        return "not_written"
    if first.returned:
        return "no_output"
    if len(attempts) / 8 < len(wrong) < len(attempts):  # a few failures share a shape by chance
        if all(len(each.case.q) != len(each.case.k) for each in wrong):
            return "unequal_lengths"
        if all(each.case.k.shape != each.case.v.shape for each in wrong):
            return "unequal_widths"
    return "exception" if first.error else "unknown" if first.has_right_shape else "wrong_shape"


def _overflow(call: Caller, recipe: Recipe) -> Iterator[Finding]:
    for case in cases.LARGE:
        attempt, tame = call(case), call(replace(case, q=np.sign(case.q), k=case.k / abs(case.k).max()))
        if attempt.is_right or tame.output is None or not _explains(recipe, tame):
            continue
        is_finite = attempt.output is not None and np.isfinite(attempt.output).all()
        if np.isfinite(tame.output).all() and not (is_finite and _explains(recipe, attempt)):
            yield Finding("overflow", attempt)
            return


def _has_softmax_over_queries(batch: Attempt) -> bool:
    """`dim=1` is right for one matrix. In a batch it is the queries' axis."""
    recipe, case = {**RIGHT, "softmax": STEPS["softmax"][1]}, batch.case
    outputs = [follow(recipe, cases.Case(*each)) for each in zip(case.q, case.k, case.v, strict=True)]
    return batch.gave(np.array(outputs))


def _first_wrong(attempts: Sequence[Attempt]) -> Attempt:
    return next(each for each in attempts if not each.is_right)


def _source(function: Function) -> str:
    try:
        return inspect.getsource(body_of(function))
    except (OSError, TypeError):  # typed at a bare prompt, or not written in Python
        return ""
