"""Many trials over a set of prompts, in memory that does not grow with the set. A trial changes some heads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from attention_core.analysis.scoring.case_sets import CaseSet
from attention_core.analysis.scoring.set_means import mean_over_prompts
from attention_core.arrays import Bools, Floats
from attention_core.errors import is_out_of_memory
from attention_core.jobs import Job
from attention_core.models.hooks.changing.interventions import Change

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.hooks.changing.sweeps import Sweep
    from attention_core.models.model import Model

T = TypeVar("T")

_PASS_TOKENS = 768  # no pass is larger than this, or than one text, so any allowed length fits the budget
_PASS_ROWS = 96  # of logits: one for each token of each text's answer
_PASS_TOKENS_ON_A_GPU = 16_384  # if its memory allows; more would gain nothing, and make Stop wait
_FIRST_ROUND = 16  # trials that are done on every prompt before the others begin


class SweepJob(Job[T]):
    def __init__(
        self, model: Model, cases: CaseSet, change: Change, trials: Bools, order: Sequence[int] | None = None
    ) -> None:
        """`trials` is (trials, layers, heads). `order` names those to run, the most urgent first."""
        model.card.require_qkv()
        cases.check_position(change.position)
        self._cases, self._change, self._trials, self._groups = cases, change, trials, cases.groups()
        self._scores = np.full((len(cases.passes), 1 + len(trials)), np.nan)  # before, and then after each trial
        wanted = range(len(trials)) if order is None else order
        self._plan = self._planned(model, wanted, is_ranked=order is not None)[::-1]
        self._kept: tuple[int, Sweep] | None = None
        self._sweep_of(model, 0)  # so that a fault is found now, and the first prompt's answer is known
        sizes = [(len(self._groups[group]) * len(chosen), self._groups[group]) for group, chosen in self._plan]
        super().__init__(sum(size for size, _ in sizes))
        self.tokens = sum(size * cases.length(group) for size, group in sizes) // 2  # a trial starts half-way up

    def before_and_after(self) -> tuple[Floats, Floats]:
        """The scores (prompts,) and (prompts, trials), with NaN where a step is still to come."""
        scores = self._cases.summed(self._scores)
        return scores[:, 0], scores[:, 1:]

    def _logits(self, model: Model, sweep: Sweep, chosen: list[int]) -> Tensor:
        return sweep.logits(model.network, self._trials[chosen])

    def _kind(self, trial: int) -> object:
        """Trials share a pass if they are of one kind: here, if they start at the same layer."""
        return self._trials[trial].any(axis=1).argmax()

    def _step(self, model: Model) -> int:
        index, chosen = self._plan[-1]
        try:
            self._try(model, index, chosen)
        except RuntimeError as problem:
            if not is_out_of_memory(problem) or len(chosen) == 1:
                raise
            half = len(chosen) // 2
            self._plan[-1:] = [(index, chosen[half:]), (index, chosen[:half])]
            return 0
        self._plan.pop()
        if not self._plan:
            self._kept = None
        return len(self._groups[index]) * len(chosen)

    def _try(self, model: Model, index: int, chosen: list[int]) -> None:
        sweep, group = self._sweep_of(model, index), self._groups[index]
        if self._trials[chosen][:, model.card.layers()].any():
            logits = self._logits(model, sweep, chosen)
        else:  # no head is changed, as in a hybrid's layers that have none
            logits = sweep.baseline.expand(len(chosen), -1, -1, -1)
        self._scores[np.ix_(np.array(group), np.add(chosen, 1))] = self._cases.scores(group, logits).cpu().numpy()

    def _rest(self) -> None:
        self._kept = None

    def _sweep_of(self, model: Model, index: int) -> Sweep:
        from attention_core.models.hooks.changing.quick_sweeps import sweep_of

        if self._kept is None or self._kept[0] != index:
            self._kept = None  # before the next is made
            group = self._groups[index]
            sweep = sweep_of(model.network, model.card, self._cases.batch(group), self._change)
            self._cases.take_own_answers(model, group, sweep.baseline)
            self._scores[group, 0] = self._cases.scores(group, sweep.baseline).cpu().numpy()
            self._kept = index, sweep
        return self._kept[1]

    def _planned(self, model: Model, order: Sequence[int], is_ranked: bool) -> list[tuple[int, list[int]]]:
        """The steps, each a group and the trials of one pass."""
        has_rounds, steps = is_ranked and len(self._groups) > 1, []
        for part in [order[:_FIRST_ROUND], order[_FIRST_ROUND:]] if has_rounds else [order]:
            kinds = [(int(trial), self._kind(trial)) for trial in part]
            for index, group in enumerate(self._groups):
                texts = _texts_in_a_pass(model, self._cases.length(group), self._cases.terms(group)[0].place.count)
                size = max(1, texts // len(group))
                filling: dict[object, list[int]] = {}
                for trial, kind in kinds:
                    if kind not in filling or len(filling[kind]) == size:
                        filling[kind] = []
                        steps.append((index, filling[kind]))
                    filling[kind].append(trial)
        return steps


def _texts_in_a_pass(model: Model, length: int, positions_read: int) -> int:
    from attention_core.models.devices import work_bytes

    if (device := model.network.device).type == "cpu":
        return min(_PASS_TOKENS // length, _PASS_ROWS // positions_read)
    (layers, heads), config = model.card.shape(), model.network.config.get_text_config()
    # For each token: one block's vectors, two that a path holds in every layer, and the scores and the weights.
    numbers = length * ((20 + 2 * layers) * config.hidden_size + 2 * heads * length)
    return min(
        _PASS_TOKENS_ON_A_GPU // length, work_bytes(device) // (4 * (numbers + 3 * positions_read * config.vocab_size))
    )


def each_head(shape: tuple[int, int]) -> Bools:
    """A trial for each head, in layer order."""
    return np.eye(shape[0] * shape[1], dtype=bool).reshape(-1, *shape)


def effects_table(cases: CaseSet, before: Floats, after: Floats, by_prompt: bool) -> pd.DataFrame:
    """A row for each head, or for each prompt and head, from scores (prompts,) and (prompts, heads)."""
    import pandas as pd

    layer, head = np.tile(np.indices(cases.card.shape()).reshape(2, -1), len(cases))
    prompt, was, now = np.repeat(cases.rows, after.shape[1]), np.repeat(before, after.shape[1]), after.flatten()
    table = pd.DataFrame(
        {"prompt": prompt, "layer": layer, "head": head, "effect": now - was, "before": was, "after": now}
    )
    return cases.noted(
        table if by_prompt else mean_over_prompts(table) if cases.is_set else table.drop(columns="prompt")
    )
