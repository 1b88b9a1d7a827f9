"""The sentences that say what to look at, computed from the numbers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from attention_core.analysis.words.integrals import allowed_gap
from attention_core.analysis.words.masked_prompt import MaskedPrompt
from attention_core.analysis.words.masking_trial import RANDOM
from attention_core.analysis.words.token_effects import SIGNED, Method
from attention_core.arrays import Floats
from attention_core.phrases import listed, say, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.widgets.prompt_input import brief

_NOTHING = 1e-6


def titles() -> dict[str, str]:
    return {
        "attention": say("Attention"),
        "rollout": say("Rollout"),
        "relevance": say("Relevance"),
        "integrated_gradients": say("Integrated gradients"),
        "occlusion": say("Occlusion"),
        RANDOM: say("Random order"),
    }


def score_of(masked: MaskedPrompt, is_bare: bool) -> str:
    """`is_bare`: the model has one output, which needs no name."""
    case = masked.case
    answer, score = brief(case.answer.label), number(masked.before)
    if case.versus and (case.versus.later or case.answer.later):
        rival = brief(case.versus.label)
        return say(
            "The score is the log-probability of {answer} minus that of {rival}: {score}.",
            answer=answer,
            rival=rival,
            score=score,
        )
    if case.versus:
        return say(
            "The score is the logit of {answer} minus that of {rival}: {score}.",
            answer=answer,
            rival=prose.quoted(case.versus.label),
            score=score,
        )
    if case.measure == "log_probability":
        return say("The score is the log-probability of {answer}: {score}.", answer=answer, score=score)
    if is_bare:
        return say("The score is the model's one output: {score}.", score=score)
    return say("The score is the logit of {answer}: {score}.", answer=answer, score=score)


def agreement(labels: Sequence[str], effects: Mapping[Method, Floats]) -> str:
    """Which word each method puts first."""
    if len(labels) == 1:
        return say("There is only one word, so the methods cannot disagree.")
    backers: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for method, values in effects.items():
        is_best = np.isclose(values, values.max(), rtol=1e-6, atol=0) & (values > _NOTHING)
        backers[tuple(np.flatnonzero(is_best))].append(titles()[method])
    parts = []
    for best, names in sorted(backers.items(), key=lambda item: -len(item[1])):
        methods, words = listed(names), listed(prose.quoted(labels[i]) for i in best[:3]) + "…" * (len(best) > 3)
        if not best:
            parts.append(say("By {methods}, no word supports the answer.", methods=methods))
        elif len(best) > 1:
            parts.append(say("{words} tie for first by {methods}.", words=words, methods=methods))
        elif len(backers) == 1 and len(names) > 1:
            return say("All {count} methods put {word} first.", count=len(names), word=words)
        else:
            parts.append(say("{word} comes first by {methods}.", word=words, methods=methods))
    return sentences(say("The methods disagree.") if len(backers) > 1 else "", *parts)


def dissent(labels: Sequence[str], effects: Mapping[Method, Floats]) -> str:
    """The word that speaks most against the answer, if a method gives it a fifth of its largest effect."""
    for method in SIGNED:
        values = effects.get(method)
        if values is not None and -values.min() > max(np.abs(values).max() / 5, _NOTHING):
            word = prose.quoted(labels[int(values.argmin())])
            return say("By {method}, {word} opposes the answer.", method=titles()[method], word=word)
    return ""


def completeness(table: pd.DataFrame) -> str:
    change, gap, steps = (table.attrs[name] for name in ("change", "gap", "steps"))
    sentence = say(
        "Between a fully masked input and the real one, the score changes by {change}. Integrated "
        "gradients should add up to that, and give {total}: a gap of {gap} after {steps} steps.",
        change=number(change),
        total=number(change + gap),
        gap=number(abs(gap)),
        steps=steps,
    )
    if abs(gap) <= allowed_gap(change):
        return sentence
    return sentences(sentence, say("That gap is wide, so read their row with care."))


def verdict(trial: pd.DataFrame) -> str:
    """A method beats chance only if it does better than the best of the random orders."""
    falls, luckiest = _mean_falls(trial), np.mean(trial.attrs[RANDOM]["fall"], axis=1).max()
    by_chance = falls.pop(RANDOM)
    if np.isnan([by_chance, *falls.values()]).any():
        return say("The test was stopped before every method was tried.")
    best = max(falls.values())
    if best <= luckiest + _NOTHING:
        return say(
            "No method is clearly better than masking at random, which lowers the score by {fall} on average.",
            fall=number(by_chance, 2),
        )
    winners = listed(titles()[name] for name, fall in falls.items() if fall >= best - _NOTHING)
    first = say(
        "Masking in the order given by {methods} lowers the score most: by {fall} on average, against "
        "{chance} in a random order.",
        methods=winners,
        fall=number(best, 2),
        chance=number(by_chance, 2),
    )
    if losers := listed(titles()[name] for name, fall in falls.items() if fall <= luckiest + _NOTHING):
        return sentences(first, say("No better than random: {methods}.", methods=losers))
    return sentences(first, say("Every method beats every random order."))


def mean_falls(trial: pd.DataFrame) -> str:
    """Methods that agree draw one line over another, so each has its number too."""
    falls = [f"{titles()[name]} {number(fall, 2)}" for name, fall in _mean_falls(trial).items() if np.isfinite(fall)]
    return say("Mean fall: {falls}.", falls=" · ".join(falls)) if falls else ""


def _mean_falls(trial: pd.DataFrame) -> dict[str, float]:
    """Over all the shares, the largest first."""
    means = trial.groupby("method", sort=False)["fall"].mean(skipna=False).sort_values(ascending=False, kind="stable")
    return {str(name): float(fall) for name, fall in means.items()}
