"""Which tokens drove a prediction, by five methods that often disagree."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from attention_core.analysis.answers import Answer
from attention_core.analysis.attribution import rollout
from attention_core.analysis.integrals import MOST_STEPS, AdaptiveIntegral, FixedIntegral
from attention_core.analysis.predictions import Prediction, prediction_of
from attention_core.analysis.questions import ask
from attention_core.analysis.scores import Score, score_for
from attention_core.arrays import Floats, as_count
from attention_core.errors import InputError, TooLongError
from attention_core.jobs import Job, OnProgress
from attention_core.phrases import phrase
from attention_core.settings import settings

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.hooks.fading import Fading
    from attention_core.models.inputs.base import Encoded
    from attention_core.models.model import Model

Method = Literal["attention", "rollout", "relevance", "integrated_gradients", "occlusion"]
METHODS: tuple[Method, ...] = get_args(Method)
SIGNED: tuple[Method, ...] = ("integrated_gradients", "occlusion")  # the others cannot speak against an answer
WITH_GRADIENTS: tuple[Method, ...] = ("relevance", "integrated_gradients")

TOKENS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Case:
    """One prediction to explain. It holds no part of the model."""

    encoded: Encoded
    prediction: Prediction
    target: Answer
    versus: Answer | None
    score: Score
    fading: Fading
    read_at: tuple[int, ...]  # the positions that the score is read from
    movable: np.ndarray  # the positions that may be masked: all but the special tokens

    @property
    def before(self) -> float:
        return float(self.score(self.prediction.logits))

    @property
    def rows_at_once(self) -> int:
        return max(1, TOKENS_AT_ONCE // len(self.encoded.tokens))

    def without(self, masked: Sequence[Sequence[int]]) -> Floats:
        """A row of presences for each list of positions."""
        presence = np.ones((len(masked), len(self.encoded.tokens)), np.float32)
        for row, positions in zip(presence, masked, strict=True):
            row[list(positions)] = 0
        return presence


def open_case(
    model: Model,
    source: Any,
    target: str | int | None = None,
    versus: str | int | None = None,
    *,
    pair: str | None = None,
    position: int | None = None,
    max_tokens: int | None = None,
) -> Case:
    from attention_core.models.hooks.fading import Fading

    card = model.card
    if card.modality not in ("text", "image"):
        raise InputError(phrase("Word effects need a model for text or pictures, and {model} is not.", model=card.name))
    asked = ask(model, source, pair, position, max_tokens)
    encoded, prediction = asked.encoded, prediction_of(model, asked)
    answer = prediction.top[0] if target is None else asked.find(target)
    rival = None if versus is None else asked.find(versus)
    if rival is None and card.classes and card.readout == "softmax":
        rival = next((each for each in prediction.top if each != answer), None)
    if answer == rival:
        raise InputError(
            phrase("Both answers are {label}, so their difference is always 0. Change one.", label=answer.label)
        )
    is_movable = ~np.array(encoded.tokens.special)
    is_movable[asked.place.position] &= card.task != "fill_mask"
    if not is_movable.any():
        raise InputError(phrase("The text has no word to explain the prediction with. Type some."))
    mask_id = model.text.tokenizer.mask_token_id if card.modality == "text" else None
    spans = asked.place.spans
    return Case(
        encoded,
        prediction.without_vocabulary(),
        answer,
        rival,
        score_for(card, answer.id, rival.id if rival else None),
        Fading(model.network, encoded.tensors, asked.place, mask_id, encoded.picture),
        (asked.place.position,) if spans is None else tuple(spans[answer.id].tolist()),
        np.flatnonzero(is_movable),
    )


@dataclass(frozen=True, eq=False)
class Explanation:
    case: Case
    effects: Mapping[Method, Floats]  # of each token, for the methods that have finished
    change: float = np.nan  # the score, less the score with every word masked
    steps: int = 0  # that integrated gradients took

    @property
    def gap(self) -> float:
        """What integrated gradients miss of the change, which in theory they add up to."""
        return float(self.effects["integrated_gradients"].sum() - self.change)

    def table(self, method: Method) -> pd.DataFrame:
        import pandas as pd

        tokens, case = self.case.encoded.tokens, self.case
        words = np.repeat(np.arange(len(tokens.words)), [len(each) for each in tokens.word_positions])
        columns = {"label": tokens.labels, "effect": self.effects[method], "word": words, "special": tokens.special}
        table = pd.DataFrame({"position": range(len(tokens)), **columns})
        table.attrs = {"target": case.target.label, "versus": case.versus and case.versus.label, "score": case.before}
        if method == "integrated_gradients":
            table.attrs |= {"change": self.change, "gap": self.gap, "steps": self.steps}
        return table


def check_methods(methods: Sequence[Method]) -> list[Method]:
    if unknown := [method for method in methods if method not in METHODS]:
        raise InputError(
            phrase("There is no method “{method}”. Choose from: {names}.", method=unknown[0], names=", ".join(METHODS))
        )
    return list(dict.fromkeys(methods))


def obstacle(model: Model, method: Method, length: int) -> InputError | None:
    """Why a method cannot run on an input of so many tokens, if it cannot."""
    from attention_core.models.gradient_memory import longest_with_gradients

    if method == "relevance" and model.card.limitation:
        return InputError(
            phrase("Relevance needs the gradient of each weight, which {model} hides.", model=model.card.name)
        )
    if method in ("rollout", "relevance") and model.card.empty_layers:
        return InputError(model.card.chain_limitation)
    if method in WITH_GRADIENTS and length > (longest := longest_with_gradients(model)):
        return TooLongError(length, longest, phrase("a gradient within the memory budget"))
    return None


class WordsJob(Job[Explanation]):
    """With `steps` left out, integrated gradients add more until they add up."""

    def __init__(self, model: Model, case: Case, methods: Sequence[Method], steps: int | None = None) -> None:
        from attention_core.models.gradient_memory import gradient_bytes

        length = len(case.encoded.tokens)
        for method in check_methods(methods):
            if problem := obstacle(model, method, length):
                raise problem
        if steps is not None and as_count(phrase("The number of steps"), steps) > MOST_STEPS:
            raise InputError(phrase("{steps} steps are too many. The limit is {limit}.", steps=steps, limit=MOST_STEPS))
        self._case, self._methods = case, methods
        self._found = Explanation(case, {})
        self._falls = np.zeros(length)
        self._plan: list[Callable[[WordsJob, Model], None]] = []
        if "attention" in methods or "rollout" in methods:
            self._plan.append(WordsJob._read_weights)
        if "relevance" in methods:
            self._plan.append(WordsJob._find_relevance)
        if "occlusion" in methods:
            self._plan += [partial(WordsJob._occlude, positions=some) for some in _cut(case.movable, case.rows_at_once)]
        if "integrated_gradients" in methods:
            self._integral = AdaptiveIntegral(length) if steps is None else FixedIntegral(steps, length)
            self._points_at_once = min(case.rows_at_once, settings().work_bytes // gradient_bytes(model, length))
            self._plan_path()
        super().__init__(len(self._plan))

    def _step(self, model: Model) -> int:
        self._plan[self.done](self, model)
        self.total = len(self._plan)
        return 1

    def _result(self) -> Explanation:
        return self._found

    def _keep(self, method: Method, effects: Floats) -> None:
        found = {**self._found.effects, method: effects.astype(float)}
        self._found = replace(self._found, effects={each: found[each] for each in self._methods if each in found})

    def _read_weights(self, model: Model) -> None:
        run, rows = model.record(self._case.encoded), list(self._case.read_at)
        self._keep("attention", run.weights(model.card.layers()[-1])[rows].mean(axis=0))
        if "rollout" in self._methods:
            self._keep("rollout", rollout(run)[rows].mean(axis=0))

    def _find_relevance(self, model: Model) -> None:
        from attention_core.models.hooks.relevance import relevance

        case = self._case
        self._keep(
            "relevance", relevance(model.network, case.encoded.tensors, case.fading.place, case.score, case.read_at)
        )

    def _occlude(self, model: Model, positions: np.ndarray) -> None:
        case = self._case
        after = case.score(case.fading.logits(model.network, case.without(positions[:, None].tolist())))
        self._falls[positions] = case.before - after
        if positions[-1] == case.movable[-1]:
            self._keep("occlusion", self._falls)

    def _plan_path(self) -> None:
        batches = _cut(self._integral.wants, self._points_at_once)
        self._plan += [partial(WordsJob._integrate, points=points) for points in batches]

    def _integrate(self, model: Model, points: Floats) -> None:
        case, integral = self._case, self._integral
        is_movable = np.isin(np.arange(len(case.encoded.tokens)), case.movable)
        scores, slopes = case.fading.slopes(model.network, np.where(is_movable, points[:, None], 1), case.score)
        integral.takes(scores, np.where(is_movable, slopes, 0))
        if self.done < len(self._plan) - 1:
            return
        if len(integral.wants):
            self._plan_path()
            return
        blank = case.score(case.fading.logits(model.network, case.without([case.movable.tolist()])))
        self._found = replace(self._found, change=case.before - float(blank[0]), steps=integral.steps)
        self._keep("integrated_gradients", integral.total)


def token_effects(
    model: Model,
    text: Any,
    method: Method = "occlusion",
    *,
    target: str | int | None = None,
    versus: str | int | None = None,
    pair: str | None = None,
    position: int | None = None,
    steps: int | None = None,
    max_tokens: int | None = None,
    progress: OnProgress | None = None,
) -> pd.DataFrame:
    """A row for each token: position, label, effect, word, special. A positive effect supports the answer.

    The answer is `target`, or the model's own. A class is scored against `versus` or the runner-up, a word or a span
    by its log-probability, and a label or a reranker by its logit. `.attrs` holds the score and, for integrated
    gradients, the change that they should add up to and their gap from it.
    """
    case = open_case(model, text, target, versus, pair=pair, position=position, max_tokens=max_tokens)
    return WordsJob(model, case, [method], steps).finish(model, progress).table(method)


def _cut(rows: np.ndarray, most: int) -> list[np.ndarray]:
    return np.array_split(rows, -(-len(rows) // most))
