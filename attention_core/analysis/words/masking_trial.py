"""The methods on trial: mask the tokens that each ranks highest, and see how far the score falls."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.public import public
from attention_core.analysis.scoring.answers import Named
from attention_core.analysis.scoring.places import require_answers
from attention_core.analysis.scoring.rows import Rows
from attention_core.analysis.scoring.scores import Measure
from attention_core.analysis.words.integrals import USUAL_STEPS
from attention_core.analysis.words.masked_prompt import MaskedPrompt
from attention_core.analysis.words.token_effects import METHODS, Method, job_of, obstacle
from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.io.prompts import no_usable_row
from attention_core.jobs import Job
from attention_core.models.prompt import as_prompt, is_one_prompt
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model

SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
RANDOM = "random"
RANDOM_ORDERS, RANDOM_ORDERS_OF_A_PICTURE = 5, 2  # a picture's pass costs as much as twenty sentences'


@public
def masking_trial(
    model: Model,
    prompt: Any,
    methods: Sequence[Method] | Mapping[str, pd.DataFrame] | None = None,
    *,
    shares: Sequence[float] = SHARES,
    seed: int = 0,
    target: Named = None,
    versus: Named = None,
    score: Measure | None = None,
    pair: str | None = None,
    position: int | None = None,
    steps: int | None = None,
    max_tokens: int | None = None,
) -> Job[pd.DataFrame]:
    """A row for each method, and "random", at each share of the tokens: method, share, masked, fall, flipped.

    `fall` is the mean fall in the score when the tokens that the method ranks highest are masked, and `flipped` the
    share of answers that change. The prompt is a set, or one input with the options of `token_effects`. For one input,
    `methods` may map names to tables like those of `token_effects`, so any method can be tried.
    `.attrs["random"]` has the `fall` and `flipped` of each random order.
    """
    require_answers(model.card)
    if not len(shares) or not all(0 < share <= 1 for share in shares):
        raise InputError(phrase("Give at least one share to mask, each above 0 and at most 1."))
    methods = methods or [method for method in METHODS if not obstacle(model.card, method)]
    if is_one_prompt(prompt) or model.card.modality == "image":
        masked = MaskedPrompt(model, as_prompt(prompt, pair, max_tokens), target, versus, score, position)
        return TrialJob(model, masked, methods, shares, seed, steps).then(Outcome.table)
    if isinstance(methods, Mapping) or any(each is not None for each in (target, versus, pair, position, max_tokens)):
        raise InputError(phrase("Those options go with one text. In a set, use the columns target, versus and pair."))
    model.card.require_text(phrase("A trial over a set"))
    if problem := next(filter(None, (obstacle(model.card, method) for method in methods)), None):
        raise problem
    return SetTrialJob(Rows(prompt), methods, shares, seed, steps, score)


@dataclass(frozen=True, eq=False)
class Outcome:
    """Arrays are (methods and then each random order, shares)."""

    methods: Sequence[str]
    shares: Sequence[float]
    masked: Floats  # (shares,): how many tokens each share is
    falls: Floats  # of the score
    flips: Floats  # whether the answer changed; NaN for a model that gives a bare score

    def table(self) -> pd.DataFrame:
        import pandas as pd

        names, count = [*self.methods, RANDOM], len(self.methods)
        measured = {"fall": self.falls, "flipped": self.flips}
        table = pd.DataFrame(
            {
                "method": np.repeat(names, len(self.shares)),
                "share": np.tile(self.shares, len(names)),
                "masked": np.tile(self.masked, len(names)),
                **{
                    name: np.vstack([each[:count], each[count:].mean(axis=0)]).ravel()
                    for name, each in measured.items()
                },
            }
        )
        table.attrs = {
            "texts": 1,
            "skipped": [],
            RANDOM: {name: each[count:].tolist() for name, each in measured.items()},
        }
        return table


class TrialJob(Job[Outcome]):
    """One input. A unit is a method's ranking, or the masking of one order at every share."""

    def __init__(
        self,
        model: Model,
        masked: MaskedPrompt,
        methods: Sequence[Method] | Mapping[str, pd.DataFrame],
        shares: Sequence[float],
        seed: int | Sequence[int],
        steps: int | None,
    ) -> None:
        self._masked, self._names, self._shares = masked, list(dict.fromkeys(methods)), shares
        self._counts = [max(1, round(share * len(masked.movable))) for share in shares]  # special tokens stay
        self._has_answers = model.card.readout != "raw"
        self._ranking: list[Job[pd.DataFrame]] = []
        self._orders: list[np.ndarray] = []
        if isinstance(methods, Mapping):
            self._orders = [self._order_by(table) for table in methods.values()]
        else:
            self._ranking = [job_of(model, masked, method, steps) for method in dict.fromkeys(methods)]
        random = np.random.default_rng(seed)
        draws = RANDOM_ORDERS if masked.case.encoded.picture is None else RANDOM_ORDERS_OF_A_PICTURE
        self._random_orders = [random.permutation(masked.movable) for _ in range(draws)]
        self._found: dict[frozenset[int], tuple[float, float]] = {}  # by the masked positions, as methods often agree
        super().__init__(len(self._ranking) + (len(self._names) + draws) * len(shares))
        self.tokens = sum(job.tokens for job in self._ranking) + self.total * masked.tokens_a_row

    def _step(self, model: Model) -> int:
        if self._ranking:
            self._ranking[0].advance(model)
            if not self._ranking[0].is_finished:
                return 0
            self._orders.append(self._order_by(self._ranking.pop(0).result()))
            return 1
        masked, waiting = self._masked, [each for each in self._masks() if each not in self._found]
        chosen = list(dict.fromkeys(waiting))[: masked.rows_at_once]
        scores, choices = masked.outcomes(model, masked.without([list(each) for each in chosen]))
        flips = (choices != masked.choices).any(axis=1) if self._has_answers else np.full(len(chosen), np.nan)
        self._found |= dict(zip(chosen, zip(masked.before - scores, flips, strict=True), strict=True))
        return sum(each in self._found for each in waiting)

    def _result(self) -> Outcome:
        found = np.full((len(self._names) + len(self._random_orders), len(self._shares), 2), np.nan)
        if not self._ranking:
            found[:] = np.reshape([self._found.get(each, (np.nan, np.nan)) for each in self._masks()], found.shape)
        return Outcome(self._names, self._shares, np.array(self._counts, float), found[..., 0], found[..., 1])

    def _masks(self) -> list[frozenset[int]]:
        return [
            frozenset(order[:count].tolist()) for order in self._orders + self._random_orders for count in self._counts
        ]

    def _order_by(self, table: pd.DataFrame) -> np.ndarray:
        movable, length = self._masked.movable, self._masked.length
        if "effect" not in table or len(table) != length:
            raise InputError(
                phrase("A method needs a table with an `effect` for each of {count} tokens.", count=length)
            )
        return movable[np.argsort(-table["effect"].to_numpy()[movable], kind="stable")]


class SetTrialJob(Job["pd.DataFrame"]):
    """Many texts, each explained and then tried. Only sums are kept, so memory does not grow with the set."""

    def __init__(
        self,
        rows: Rows,
        methods: Sequence[Method],
        shares: Sequence[float],
        seed: int,
        steps: int | None,
        score: Measure | None,
    ) -> None:
        super().__init__(len(rows))
        self._rows, self._methods, self._shares = rows, list(dict.fromkeys(methods)), shares
        self._seed, self._steps, self._score = seed, steps, score
        self._skipped, self._texts, self._masked = list(rows.skipped), 0, np.zeros(len(shares))
        self._falls, self._flips = np.zeros((2, len(self._methods) + RANDOM_ORDERS, len(shares)))
        self._under_way: TrialJob | None = None
        length, maskings = rows.usual_tokens, self._falls.size
        self.tokens = self.total * length * (length + 2 * (steps or USUAL_STEPS) + maskings)

    def _step(self, model: Model) -> int:
        if self._under_way is None:
            return self._begin(model)
        self._under_way.advance(model)
        if not self._under_way.is_finished:
            return 0
        outcome, self._under_way = self._under_way.result(), None
        self._masked += outcome.masked
        self._falls += outcome.falls
        self._flips += outcome.flips
        self._texts += 1
        return 1

    def _begin(self, model: Model) -> int:
        row = self._rows[self.done]
        try:
            masked = MaskedPrompt(model, row.prompt, row.target, row.versus, self._score, None)
            self._under_way = TrialJob(model, masked, self._methods, self._shares, (self._seed, self.done), self._steps)
        except InputError as problem:
            self._skipped.append(row.skipped(problem))
            return 1
        return 0

    def _result(self) -> pd.DataFrame:
        if not self._texts:
            raise no_usable_row(self._skipped)
        means = (each / self._texts for each in (self._masked, self._falls, self._flips))
        table = Outcome(self._methods, self._shares, *means).table()
        table.attrs |= {"texts": self._texts, "skipped": list(self._skipped)}
        return table
