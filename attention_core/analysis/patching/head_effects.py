"""What each head does to an answer's score, found by changing the heads one at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from attention_core.analysis.patching.sweep_job import SweepJob, each_head, effects_table
from attention_core.analysis.public import public
from attention_core.analysis.scoring.answers import Named
from attention_core.analysis.scoring.case_sets import CaseSet, Given, cases_of
from attention_core.analysis.scoring.scores import Measure
from attention_core.errors import InputError
from attention_core.jobs import Job, has_memory_for
from attention_core.models.card import Head
from attention_core.models.hooks.changing.interventions import Change, HeadSite, checked_heads
from attention_core.phrases import phrase
from attention_core.settings import MB

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.model import Model


@public
def head_effects(
    model: Model,
    prompt: Given | None = None,
    target: Named = None,
    versus: Named = None,
    patch_from: Any = None,
    *,
    site: HeadSite = "output",
    position: int | None = None,
    estimate: bool = False,
    mode: Literal["zero", "mean"] = "zero",
    score: Measure | None = None,
    pair: str | None = None,
    by_prompt: bool = False,
    by_position: bool = False,
    first: Sequence[Head] | pd.DataFrame = (),
    max_tokens: int | None = None,
) -> Job[pd.DataFrame]:
    """A row for each head: `effect` is the score after that head alone is changed, minus the score before.

    The score is that of `analysis.score`. The head's `site` comes from `patch_from`, or is ablated by `mode`, at one
    `position` of the prompt or at all. Over a set of prompts, `effect` is the mean and `spread` the standard deviation.
    `estimate` uses the gradient in place of a pass for each head. With `by_position` it has a row for each head and
    position, counted from the prompts' ends. `first` lists the heads to measure first, or is an estimate to go by.
    """
    change = Change(site, position, mode)
    cases = cases_of(model, prompt, target, versus, patch_from, score=score, pair=pair, max_tokens=max_tokens)
    if estimate:
        return EstimateJob(model, cases, change, by_prompt, by_position)
    if by_position:
        raise InputError(phrase("Only an estimate gives every position at once. Add estimate=True."))
    if not isinstance(first, Sequence):
        first = (
            first.groupby(["layer", "head"])["effect"]
            .mean()
            .abs()
            .sort_values(ascending=False, kind="stable")
            .index.tolist()
        )
    return EffectsJob(model, cases, change, by_prompt, first)


class EffectsJob(SweepJob["pd.DataFrame"]):
    def __init__(self, model: Model, cases: CaseSet, change: Change, by_prompt: bool, first: Sequence[Head]) -> None:
        self._by_prompt, (layers, heads) = by_prompt, model.card.shape()
        checked_heads(first, model.card)
        order = dict.fromkeys([*(layer * heads + head for layer, head in first), *range(layers * heads)])
        super().__init__(model, cases, change, each_head((layers, heads)), list(order) if first else None)

    def _result(self) -> pd.DataFrame:
        return effects_table(self._cases, *self.before_and_after(), self._by_prompt)


class EstimateJob(Job["pd.DataFrame"]):
    """Every head's effect to first order, from one pass forward and one back."""

    def __init__(self, model: Model, cases: CaseSet, change: Change, by_prompt: bool, by_position: bool) -> None:
        model.card.require_qkv()
        cases.check_position(change.position)
        super().__init__(len(cases.passes))
        heads = int(np.prod(model.card.shape()))
        self._cases, self._change, self._by_prompt, self._groups = cases, change, by_prompt, cases.groups()[::-1]
        self._by_position = by_position
        self._before, self._effects = np.full(self.total, np.nan), np.full((self.total, heads), np.nan)
        self._sum_by_position = np.zeros((heads, max(len(case.encoded.tokens) for case in cases.cases)))
        self.tokens = 3 * cases.tokens

    def _step(self, model: Model) -> int:
        from attention_core.models.hooks.changing.sweeps import estimate

        cases, group = self._cases, self._groups[-1]
        batch = cases.batch(group)
        _require_memory(model, len(group), batch.length, batch.place.count)

        def score(logits: Tensor) -> Tensor:
            cases.take_own_answers(model, group, logits)
            scores = cases.scores(group, logits)
            self._before[group] = scores.detach().cpu().numpy()
            return scores

        effects = estimate(model.network, model.card, batch, self._change, score).flatten(1, 2).cpu().numpy()
        self._effects[group] = effects.sum(axis=-1, dtype=float)
        in_prompt = effects[..., batch.place.prompt_positions(batch.length)].sum(axis=0)
        self._sum_by_position[:, -in_prompt.shape[1] :] += in_prompt
        return len(self._groups.pop())

    def _result(self) -> pd.DataFrame:
        import pandas as pd

        before, effects = self._cases.summed(self._before), self._cases.summed(self._effects)
        if not self._by_position:
            return effects_table(self._cases, before, before[:, None] + effects, self._by_prompt)
        means = self._sum_by_position / max(np.isfinite(before).sum(), 1)
        layer, head, at = np.indices((*self._cases.card.shape(), means.shape[1])).reshape(3, -1)
        columns = {"layer": layer, "head": head, "position": at - means.shape[1], "effect": means.ravel()}
        return self._cases.noted(pd.DataFrame(columns))


def _require_memory(model: Model, texts: int, length: int, positions_read: int) -> None:
    """A gradient needs every layer's weights and activations at once."""
    (layers, heads), config = model.card.shape(), model.network.config
    numbers = layers * length * (20 * config.get_text_config().hidden_size + 3 * heads * length)
    nbytes = 4 * texts * (numbers + 4 * positions_read * config.vocab_size)
    if not has_memory_for(nbytes):
        raise InputError(
            phrase(
                "An estimate on {length:,} tokens takes about {megabytes:,.0f} MB, too much. Shorten the text.",
                length=length,
                megabytes=nbytes / MB,
            )
        )
