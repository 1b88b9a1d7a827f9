"""What each head does to a prediction, found by changing the heads one at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from attention_core.analysis.cases import Cases, Given, Named, cases_of, either, same_answers
from attention_core.analysis.trials import TrialsJob, each_head, effects_table
from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.jobs import Job, OnProgress, has_memory_for
from attention_core.models.hooks.interventions import Change, HeadSite
from attention_core.phrases import phrase
from attention_core.settings import MB

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.model import Model


class EffectsJob(TrialsJob["pd.DataFrame"]):
    def __init__(self, model: Model, cases: Cases, change: Change, order: Sequence[int] | None = None) -> None:
        super().__init__(model, cases, change, each_head(model.card.shape()), order)

    def _result(self) -> pd.DataFrame:
        return effects_table(self.cases, self.before, self.after)


class EstimateJob(Job["pd.DataFrame"]):
    """Every head's effect to first order, from one pass forward and one back."""

    def __init__(self, model: Model, cases: Cases, change: Change) -> None:
        model.card.require_qkv()
        cases.check_position(change.position)
        super().__init__(len(cases))
        layers, heads = model.card.shape()
        self.cases, self._change, self._groups = cases, change, cases.groups()[::-1]
        self.before, self.after = np.full(len(cases), np.nan), np.full((len(cases), layers * heads), np.nan)
        self._sum_by_position = np.zeros((layers * heads, max(cases.lengths)))

    @property
    def by_position(self) -> Floats:
        """(heads, positions): each position's share of the mean effect. The prompts are lined up at their ends."""
        return self._sum_by_position / max(self.done, 1)

    def _step(self, model: Model) -> int:
        import torch

        from attention_core.models.hooks.sweeps import estimate

        group = self._groups[-1]
        batch = self.cases.batch(group)
        _require_memory(model, len(group), batch.length)

        def score(logits: Tensor) -> Tensor:
            cases = [self.cases.all[index].answered(model, row) for index, row in zip(group, logits, strict=True)]
            if cases[0].versus and cases[0].versus == cases[0].target and not self.cases.is_set:
                raise same_answers(cases[0].versus)
            scores = torch.stack([case.score(model.card)(row) for case, row in zip(cases, logits, strict=True)])
            self.before[group] = scores.detach().cpu().numpy()
            return scores

        effects = estimate(model.network, model.card, batch, self._change, score).flatten(1, 2).cpu().numpy()
        self.after[group] = self.before[group, None] + effects.sum(axis=-1, dtype=float)
        self._sum_by_position[:, -batch.length :] += effects.sum(axis=0)
        return len(self._groups.pop())

    def _result(self) -> pd.DataFrame:
        return effects_table(self.cases, self.before, self.after)


def head_effects(
    model: Model,
    text: Given | None = None,
    target: Named = None,
    versus: Named = None,
    patch_from: str | None = None,
    *,
    given: Given | None = None,
    site: HeadSite = "output",
    position: int | None = None,
    estimate: bool = False,
    mode: Literal["zero", "mean"] = "zero",
    pair: str | None = None,
    by_prompt: bool = False,
    max_tokens: int | None = None,
    progress: OnProgress | None = None,
) -> pd.DataFrame:
    """A row for each head: `effect` is the score after that head alone is changed, minus the score before.

    The score is logit(target) - logit(versus), or with no `versus` the target's log-probability. With no
    `target` it is the model's own answer. The head's `site` comes from `patch_from`, or is ablated by `mode`, at one
    `position` or at all. Over a set of prompts, `effect` is the mean and `spread` the standard deviation.
    `estimate` uses the gradient in place of a pass for each head. `pair` is a second sentence, for both texts.
    """
    change = Change(site, position, mode)
    cases = cases_of(model, either(text, given), target, versus, patch_from, max_tokens=max_tokens, pair=pair)
    job = EstimateJob(model, cases, change) if estimate else EffectsJob(model, cases, change)
    job.finish(model, progress)
    return cases.noted(effects_table(cases, job.before, job.after, by_prompt))


def _require_memory(model: Model, texts: int, length: int) -> None:
    """A gradient needs every layer's weights and activations at once."""
    layers, heads = model.card.shape()
    width = model.network.config.get_text_config().hidden_size
    nbytes = 4 * layers * texts * length * (20 * width + 3 * heads * length)
    if not has_memory_for(nbytes):
        raise InputError(
            phrase(
                "An estimate on {length:,} tokens takes about {megabytes:,.0f} MB, too much. Shorten the text.",
                length=length,
                megabytes=nbytes / MB,
            )
        )
