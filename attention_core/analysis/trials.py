"""Many trials over a set of prompts, in memory that does not grow with the set. A trial changes some heads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from attention_core.analysis.cases import Cases, same_answers
from attention_core.arrays import Bools, Floats
from attention_core.jobs import Job
from attention_core.models.hooks.interventions import Change
from attention_core.models.run import head_table

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.hooks.sweeps import Sweep
    from attention_core.models.model import Model

T = TypeVar("T")

_PASS_TOKENS = 768  # no pass is larger than this, or than one text, so any allowed length fits the budget
_PASS_TEXTS = 96  # each has a row of logits
_FIRST_ROUND = 16  # trials that are done on every prompt before the others begin


class TrialsJob(Job[T]):
    """`before` (prompts,) and `after` (prompts, trials) hold the scores, and NaN where a step is still to come."""

    def __init__(
        self, model: Model, cases: Cases, change: Change, trials: Bools, order: Sequence[int] | None = None
    ) -> None:
        """`trials` is (trials, layers, heads). `order` names those to run, the most urgent first."""
        model.card.require_qkv()
        cases.check_position(change.position)
        self.cases, self.answered = cases, list(cases.all)
        self.before, self.after = np.full(len(cases), np.nan), np.full((len(cases), len(trials)), np.nan)
        self._change, self._trials, self._groups = change, trials, cases.groups()
        self._plan = self._planned(range(len(trials)) if order is None else order, is_ranked=order is not None)[::-1]
        self._kept: tuple[int, Sweep] | None = None
        self._sweep_of(model, 0)  # so that a fault is found now, and the first prompt's answer is known
        super().__init__(sum(len(self._groups[group]) * len(chosen) for group, chosen in self._plan))

    def _logits(self, model: Model, sweep: Sweep, chosen: list[int]) -> Tensor:
        return sweep.logits(model.network, self._trials[chosen])

    def _kind(self, trial: int) -> object:
        """Trials share a pass if they are of one kind: here, if they start at the same layer."""
        return self._trials[trial].any(axis=1).argmax()

    def _step(self, model: Model) -> int:
        group, chosen = self._plan[-1]
        sweep = self._sweep_of(model, group)
        if self._trials[chosen][:, model.card.layers()].any():
            logits = self._logits(model, sweep, chosen)
        else:  # no head is changed, as in a hybrid's layers that have none
            logits = sweep.baseline.expand(len(chosen), -1, -1)
        for column, index in enumerate(self._groups[group]):
            self.after[index, chosen] = self.answered[index].score(model.card)(logits[:, column]).cpu().numpy()
        self._plan.pop()
        if not self._plan:
            self._kept = None
        return len(self._groups[group]) * len(chosen)

    def _sweep_of(self, model: Model, group: int) -> Sweep:
        from attention_core.models.hooks.sweeps import Sweep

        if self._kept is None or self._kept[0] != group:
            self._kept = None  # before the next is made
            sweep = Sweep(model.network, model.card, self.cases.batch(self._groups[group]), self._change)
            for index, logits in zip(self._groups[group], sweep.baseline, strict=True):
                case = self.answered[index] = self.answered[index].answered(model, logits)
                if case.versus and case.versus == case.target and not self.cases.is_set:
                    raise same_answers(case.versus)
                self.before[index] = float(case.score(model.card)(logits))
            self._kept = group, sweep
        return self._kept[1]

    def _planned(self, order: Sequence[int], is_ranked: bool) -> list[tuple[int, list[int]]]:
        """The steps, each a group and the trials of one pass."""
        has_rounds = is_ranked and len(self._groups) > 1
        steps, lengths = [], self.cases.lengths
        for part in [order[:_FIRST_ROUND], order[_FIRST_ROUND:]] if has_rounds else [order]:
            kinds = [(int(trial), self._kind(trial)) for trial in part]
            for group, members in enumerate(self._groups):
                size = max(1, min(_PASS_TOKENS // lengths[members[0]], _PASS_TEXTS) // len(members))
                filling: dict[object, list[int]] = {}
                for trial, kind in kinds:
                    if kind not in filling or len(filling[kind]) == size:
                        filling[kind] = []
                        steps.append((group, filling[kind]))
                    filling[kind].append(trial)
        return steps


def each_head(shape: tuple[int, int]) -> Bools:
    """A trial for each head, in layer order."""
    return np.eye(shape[0] * shape[1], dtype=bool).reshape(-1, *shape)


def mean_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Over the first axis, passing over NaN. Where there is nothing else, so are both."""
    known = np.ma.masked_invalid(values)
    return np.ma.filled(known.mean(axis=0), np.nan), np.ma.filled(known.std(axis=0), np.nan)


def effects_table(cases: Cases, before: Floats, after: Floats, by_prompt: bool = False) -> pd.DataFrame:
    """A row for each head, or for each prompt and head, from scores (prompts,) and (prompts, heads)."""
    import pandas as pd

    shape = cases.card.shape()
    before = np.broadcast_to(before[:, None], after.shape)
    columns = {"effect": after - before, "before": before, "after": after}
    if by_prompt:
        layer, head = np.tile(np.indices(shape).reshape(2, -1), len(cases))
        prompt = np.repeat([case.row for case in cases.all], after.shape[1])
        flat = {name: values.flatten() for name, values in columns.items()}
        return pd.DataFrame({"prompt": prompt, "layer": layer, "head": head, **flat})
    if not cases.is_set:
        return head_table({name: values.reshape(shape).copy() for name, values in columns.items()})
    effect, spread = mean_and_spread(after - before)
    mean_after = mean_and_spread(after)[0]
    columns = {"effect": effect, "spread": spread, "before": mean_after - effect, "after": mean_after}
    columns["prompts"] = np.isfinite(after).sum(axis=0)
    return head_table({name: values.reshape(shape) for name, values in columns.items()})
