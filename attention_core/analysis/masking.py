"""The methods on trial: mask the tokens that each ranks highest, and see how far the prediction falls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.questions import require_answers
from attention_core.analysis.rows import Row, Rows
from attention_core.analysis.word_effects import (
    METHODS,
    Explanation,
    Method,
    WordsJob,
    check_methods,
    obstacle,
    open_case,
)
from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.io.conllu import Skipped
from attention_core.io.prompts import Prompts, no_usable_row
from attention_core.jobs import Job, OnProgress
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model

SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
RANDOM = "random"
RANDOM_ORDERS, RANDOM_ORDERS_OF_A_PICTURE = 5, 2  # a picture's pass costs as much as twenty sentences'


@dataclass(frozen=True, eq=False)
class Verdict:
    """Means over the texts. Arrays are (methods and then each random order, shares)."""

    methods: Sequence[Method]
    shares: Sequence[float]
    masked: Floats  # (shares,): how many tokens each share is
    falls: Floats  # of the score
    flips: Floats  # how often the answer changed; NaN for a model that gives a bare score
    texts: int = 1
    skipped: Sequence[Skipped] = ()

    @property
    def mean_falls(self) -> dict[str, float]:
        """Over all the shares, the largest first."""
        falls = dict(zip([*self.methods, RANDOM], self._merged(self.falls).mean(axis=1).tolist(), strict=True))
        return dict(sorted(falls.items(), key=lambda item: -item[1]))

    def table(self) -> pd.DataFrame:
        import pandas as pd

        names = [*self.methods, RANDOM]
        table = pd.DataFrame(
            {
                "method": np.repeat(names, len(self.shares)),
                "share": np.tile(self.shares, len(names)),
                "masked": np.tile(self.masked, len(names)),
                "fall": self._merged(self.falls).ravel(),
                "flipped": self._merged(self.flips).ravel(),
            }
        )
        table.attrs = {"texts": self.texts, "skipped": list(self.skipped)}
        return table

    def _merged(self, values: Floats) -> Floats:
        return np.vstack([values[: len(self.methods)], values[len(self.methods) :].mean(axis=0)])


class TrialJob(Job[Verdict]):
    """One text. A share of its tokens is rounded, and is at least one. Special tokens stay."""

    def __init__(self, found: Explanation, shares: Sequence[float] = SHARES, seed: int | Sequence[int] = 0) -> None:
        self._case, self._methods, self._shares = found.case, list(found.effects), shares
        movable, random = found.case.movable, np.random.default_rng(seed)
        orders = [movable[np.argsort(-effects[movable], kind="stable")] for effects in found.effects.values()]
        draws = RANDOM_ORDERS if found.case.encoded.picture is None else RANDOM_ORDERS_OF_A_PICTURE
        orders += [random.permutation(movable) for _ in range(draws)]
        self._counts = [max(1, round(share * len(movable))) for share in shares]
        masks = found.case.without([order[:count].tolist() for order in orders for count in self._counts])
        self._presence, self._which = np.unique(masks, axis=0, return_inverse=True)  # methods often agree
        self._falls, self._flips = np.full((2, len(self._presence)), np.nan)
        super().__init__(len(self._presence))

    def _step(self, model: Model) -> int:
        case, rows = self._case, slice(self.done, self.done + self._case.rows_at_once)
        logits, own = case.fading.logits(model.network, self._presence[rows]), case.prediction.logits
        self._falls[rows] = case.before - case.score(logits)
        if model.card.readout == "softmax":
            self._flips[rows] = logits.argmax(axis=1) != own.argmax()
        elif model.card.readout == "sigmoid":
            self._flips[rows] = (logits[:, case.target.id] > 0) != (own[case.target.id] > 0)
        return len(logits)

    def _result(self) -> Verdict:
        falls, flips = (each[self._which].reshape(-1, len(self._shares)) for each in (self._falls, self._flips))
        return Verdict(self._methods, self._shares, np.array(self._counts, float), falls, flips)


class SetTrialJob(Job[Verdict]):
    """Many texts, each explained and then tried. Only sums are kept, so memory does not grow with the set."""

    def __init__(
        self,
        model: Model,
        prompts: Prompts,
        methods: Sequence[Method] | None = None,
        shares: Sequence[float] = SHARES,
        seed: int = 0,
        steps: int | None = None,
    ) -> None:
        require_answers(model.card)
        model.card.require_text(phrase("A trial over a set"))
        self._methods, self._steps = check_methods(methods or _possible_methods(model)), steps
        self._rows, self._shares, self._seed = Rows(prompts), _checked(shares), seed
        self._skipped, self._texts = list(self._rows.skipped), 0
        self._masked = np.zeros(len(shares))
        self._falls, self._flips = np.zeros((2, len(self._methods) + RANDOM_ORDERS, len(shares)))
        self._under_way: WordsJob | TrialJob | None = None
        super().__init__(len(self._rows))

    def _step(self, model: Model) -> int:
        job, row = self._under_way, self._rows[self.done]
        if job is None:
            return self._begin(model, row)
        job.advance(model)
        if not job.is_finished:
            return 0
        if isinstance(job, WordsJob):
            self._under_way = TrialJob(job.result(), self._shares, (self._seed, self.done))
            return 0
        verdict, self._under_way = job.result(), None
        self._masked += verdict.masked
        self._falls += verdict.falls
        self._flips += verdict.flips
        self._texts += 1
        return 1

    def _begin(self, model: Model, row: Row) -> int:
        try:
            case = open_case(model, row.text, row.target, row.versus, pair=row.pair)
            self._under_way = WordsJob(model, case, self._methods, self._steps)
        except InputError as problem:
            self._skipped.append(row.skipped(problem))
            return 1
        return 0

    def _result(self) -> Verdict:
        if not self._texts:
            raise no_usable_row(self._skipped)
        masked, falls, flips = (each / self._texts for each in (self._masked, self._falls, self._flips))
        return Verdict(self._methods, self._shares, masked, falls, flips, self._texts, tuple(self._skipped))


def masking_trial(
    model: Model,
    given: Any,
    methods: Sequence[Method] | None = None,
    *,
    shares: Sequence[float] = SHARES,
    seed: int = 0,
    target: str | int | None = None,
    versus: str | int | None = None,
    pair: str | None = None,
    position: int | None = None,
    steps: int | None = None,
    max_tokens: int | None = None,
    progress: OnProgress | None = None,
) -> pd.DataFrame:
    """A row for each method, and "random", at each share of the tokens: method, share, masked, fall, flipped.

    `fall` is the mean fall in the score when the tokens that the method ranks highest are masked, and `flipped` the
    share of answers that change. `given` is a set of prompts, or one input with the options of `token_effects`.
    Rows that cannot be used are listed in `.attrs["skipped"]`.
    """
    if isinstance(given, str) or model.card.modality == "image":
        case = open_case(model, given, target, versus, pair=pair, position=position, max_tokens=max_tokens)
        found = WordsJob(model, case, methods or _possible_methods(model), steps).finish(model)
        return TrialJob(found, _checked(shares), seed).finish(model, progress).table()
    if any(each is not None for each in (target, versus, pair, position, max_tokens)):
        raise InputError(phrase("Those options go with one text. In a set, use the columns target, versus and pair."))
    return SetTrialJob(model, given, methods, shares, seed, steps).finish(model, progress).table()


def _possible_methods(model: Model) -> list[Method]:
    return [method for method in METHODS if not obstacle(model, method, 1)]


def _checked(shares: Sequence[float]) -> Sequence[float]:
    if not len(shares) or not all(0 < share <= 1 for share in shares):
        raise InputError(phrase("Give at least one share to mask, each above 0 and at most 1."))
    return shares
