"""Which tokens drove an answer, by five methods that often disagree. Each method is a job of its own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from attention_core.analysis.public import public
from attention_core.analysis.scoring.answers import Named
from attention_core.analysis.scoring.cases import Case, Term
from attention_core.analysis.scoring.scores import Measure
from attention_core.analysis.weights.measures import rollout
from attention_core.analysis.words.integrals import MOST_STEPS, USUAL_STEPS, AdaptiveIntegral, FixedIntegral
from attention_core.analysis.words.masked_prompt import MaskedPrompt
from attention_core.arrays import Floats, as_count
from attention_core.errors import InputError, TooLongError
from attention_core.jobs import Job
from attention_core.models.card import Card
from attention_core.models.prompt import as_prompt
from attention_core.models.run import Run
from attention_core.phrases import phrase
from attention_core.settings import settings
from attention_core.text.tokens import Tokens

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model

Method = Literal["attention", "rollout", "relevance", "integrated_gradients", "occlusion"]
METHODS: tuple[Method, ...] = get_args(Method)
SIGNED: tuple[Method, ...] = ("integrated_gradients", "occlusion")  # the others cannot speak against an answer
WITH_GRADIENTS: tuple[Method, ...] = ("relevance", "integrated_gradients")


@public
def token_effects(
    model: Model,
    prompt: Any,
    method: Method = "occlusion",
    *,
    target: Named = None,
    versus: Named = None,
    score: Measure | None = None,
    pair: str | None = None,
    position: int | None = None,
    steps: int | None = None,
    max_tokens: int | None = None,
) -> Job[pd.DataFrame]:
    """A row for each token of the prompt: position, label, effect, word, special. Positive supports the answer.

    The score is that of `analysis.score`, but with neither `versus` nor `score`, a class is set against the runner-up.
    `.attrs` holds the score and, for integrated gradients, the change that they should add up to and their gap from it.
    """
    masked = MaskedPrompt(model, as_prompt(prompt, pair, max_tokens), target, versus, score, position)
    return job_of(model, masked, method, steps)


def job_of(model: Model, masked: MaskedPrompt, method: Method, steps: int | None) -> Job[pd.DataFrame]:
    if problem := obstacle(model.card, method):
        raise problem
    if steps is not None and as_count(phrase("The number of steps"), steps) > MOST_STEPS:
        raise InputError(phrase("{steps} steps are too many. The limit is {limit}.", steps=steps, limit=MOST_STEPS))
    for too_long in gradient_obstacle(model, masked) if method in WITH_GRADIENTS else ():
        raise too_long
    if method == "occlusion":
        return Occlusion(masked)
    if method == "integrated_gradients":
        return IntegratedGradients(masked, steps, _gradients_at_once(model, masked), model.card.causal)
    return OnePass(masked, {"attention": attention, "rollout": attention_rollout, "relevance": relevance}[method])


def obstacle(card: Card, method: Method) -> InputError | None:
    """Why a method cannot run on this model, if it cannot."""
    if method not in METHODS:
        return InputError(
            phrase("There is no method “{method}”. Choose from: {names}.", method=method, names=", ".join(METHODS))
        )
    if method == "relevance" and card.limitation:
        return InputError(phrase("Relevance needs the gradient of each weight, which {model} hides.", model=card.name))
    return InputError(card.chain_limitation) if method in ("rollout", "relevance") and card.empty_layers else None


class Occlusion(Job["pd.DataFrame"]):
    """Mask one token at a time. Its effect is the fall in the score."""

    def __init__(self, masked: MaskedPrompt) -> None:
        super().__init__(len(masked.movable))
        self._masked, self.tokens = masked, self.total * masked.tokens_a_row
        self._falls = np.zeros(masked.length)
        self._falls[masked.movable] = np.nan

    def _step(self, model: Model) -> int:
        masked = self._masked
        positions = masked.movable[self.done : self.done + masked.rows_at_once]
        after, _ = masked.outcomes(model, masked.without(positions[:, None].tolist()))
        self._falls[positions] = masked.before - after
        return len(positions)

    def _result(self) -> pd.DataFrame:
        return self._masked.table(self._falls)


class IntegratedGradients(Job["pd.DataFrame"]):
    """Bring all the tokens in together, and add up each one's slope on the way.

    With `steps` left out, more are added until the effects add up to the change in the score.
    """

    def __init__(self, masked: MaskedPrompt, steps: int | None, points_at_once: int, is_causal: bool = False) -> None:
        self._integral = AdaptiveIntegral(masked.length) if steps is None else FixedIntegral(steps, masked.length)
        super().__init__(len(self._integral.wants))
        self._masked, self._points_at_once, self._change = masked, points_at_once, np.nan
        # A causal model's score swings more on the way the longer its prompt is, and so needs more steps.
        usual = min(max(5 * masked.length * is_causal, USUAL_STEPS), MOST_STEPS)
        self.tokens = 2 * (steps or usual) * masked.tokens_a_row  # forward and back

    def _step(self, model: Model) -> int:
        masked, integral = self._masked, self._integral
        points, is_movable = integral.wants[: self._points_at_once], np.isin(np.arange(masked.length), masked.movable)
        scores, slopes = masked.slopes(model, np.where(is_movable, points[:, None], 1))
        integral.takes(scores, np.where(is_movable, slopes, 0))
        self.total = self.done + len(points) + len(integral.wants)
        if not len(integral.wants):
            self._change = masked.before - float(
                masked.outcomes(model, masked.without([masked.movable.tolist()]))[0][0]
            )
        return len(points)

    def _result(self) -> pd.DataFrame:
        effects = self._integral.total if self.is_finished else np.full(self._masked.length, np.nan)
        gap = float(effects.sum() - self._change)
        return self._masked.table(effects, change=self._change, gap=gap, steps=self._integral.steps)


class OnePass(Job["pd.DataFrame"]):
    def __init__(self, masked: MaskedPrompt, method: Callable[[Model, Case], Floats]) -> None:
        super().__init__(1)
        self._masked, self._method, self._effects = masked, method, np.full(masked.length, np.nan)
        self.tokens = masked.tokens_a_row

    def _step(self, model: Model) -> int:
        self._effects = self._method(model, self._masked.case)
        return 1

    def _result(self) -> pd.DataFrame:
        return self._masked.table(self._effects)


def attention(model: Model, case: Case) -> Floats:
    """Where the tokens that predict the answer look, in the mean of the last layer's heads."""
    return _mean_row(model, case, lambda run: run.weights(model.card.layers()[-1]))


def attention_rollout(model: Model, case: Case) -> Floats:
    """The same, through every layer."""
    return _mean_row(model, case, rollout)


def relevance(model: Model, case: Case) -> Floats:
    """The weights times their gradients, through every layer."""
    from attention_core.models.hooks.gradients.relevance import relevance as of_one_pass

    rows = [
        (term, of_one_pass(model.network, term.tensors, term.place, term.score, _read_at(term))) for term in case.terms
    ]
    return np.sum([row[term.place.prompt_positions(len(row))] for term, row in rows], axis=0)


def _mean_row(model: Model, case: Case, matrix_of: Callable[[Run], Floats]) -> Floats:
    rows = []
    for term in (each for each in case.terms if each.score.target):
        length = len(case.encoded.tokens) + len(term.place.added)
        tokens = Tokens.plain([""] * length) if term.place.added else case.encoded.tokens
        matrix = matrix_of(model.record(replace(case.encoded, tensors=term.tensors, tokens=tokens)))
        rows.append(matrix[_read_at(term)].mean(axis=0)[term.place.prompt_positions(length)])
    return np.mean(rows, axis=0)


def _read_at(term: Term) -> list[int]:
    place, score = term.place, term.score
    if place.spans:
        return list(place.spans[score.target[0]])
    return list(range(place.position, place.position + (len(score.target) or place.count)))


def gradient_obstacle(model: Model, masked: MaskedPrompt) -> list[TooLongError]:
    """Empty if one pass with gradients fits in the memory for a job."""
    from attention_core.models.gradient_memory import longest_with_gradients

    length, added = masked.longest_pass, masked.longest_pass - masked.length
    longest = longest_with_gradients(model, _logits_bytes(model, masked) // length)
    whose = phrase("a gradient within the memory budget")
    return [TooLongError(masked.length, max(longest - added, 0), whose)] if length > longest else []


def _gradients_at_once(model: Model, masked: MaskedPrompt) -> int:
    from attention_core.models.gradient_memory import gradient_bytes

    each = gradient_bytes(model, masked.longest_pass) + _logits_bytes(model, masked)
    return max(1, min(masked.rows_at_once, settings().work_bytes // each))


def _logits_bytes(model: Model, masked: MaskedPrompt) -> int:
    """What an answer of several tokens adds: its logits, with their copies and gradients."""
    return 16 * (masked.positions_read - 1) * getattr(model.network.config, "vocab_size", 0)
