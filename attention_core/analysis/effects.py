"""What each head does to a prediction, found by changing the heads one at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from attention_core.analysis.predictions import Answer, find_answer, listed, log_softmax, question
from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.jobs import Job, OnProgress
from attention_core.models.hooks import interventions
from attention_core.models.run import head_table

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model

_BATCH_TOKENS = 1024  # no pass is larger than one text at the limit, so any allowed length fits the budget


class EffectsJob(Job["pd.DataFrame"]):
    def __init__(
        self,
        model: Model,
        text: str,
        target: str | int | None = None,
        versus: str | int | None = None,
        patch_from: str | None = None,
        mode: Literal["zero", "mean"] = "zero",
        max_tokens: int | None = None,
    ) -> None:
        from attention_core.models.hooks.intervening import Sweep

        encoded, self.position = question(model, text, max_tokens)
        interventions.check([interventions.Ablate([], mode)], model.card, len(encoded.tokens))
        donor = None if patch_from is None else model.encode(patch_from, max_tokens=max_tokens)
        if donor and len(donor.tokens) != len(encoded.tokens):
            raise InputError(
                f"Patching swaps position for position, but the text has {len(encoded.tokens)} tokens "
                f"({listed(encoded.tokens.labels)}) and the other has {len(donor.tokens)} "
                f"({listed(donor.tokens.labels)}). Reword one until they match."
            )
        named = None if target is None else find_answer(model, target)
        self.versus = None if versus is None else find_answer(model, versus)
        self._sweep = Sweep(model.network, encoded.tensors, self.position, mode, donor.tensors if donor else None)
        self.target: Answer = named or find_answer(model, int(self._sweep.baseline.argmax()))
        if self.target == self.versus:
            raise InputError(f"Both answers are {self.target.label}, so their difference is always 0. Change one.")
        self.before = float(self.score(self._sweep.baseline))
        self._after = np.full(model.card.shape(), np.nan)
        self._batch = max(1, _BATCH_TOKENS // len(encoded.tokens))
        super().__init__(self._after.size)

    def score(self, logits: Floats) -> Floats:
        """The logit difference if there is a `versus`, else the target's log-probability."""
        if self.versus is None:
            return log_softmax(logits)[..., self.target.id]
        return logits[..., self.target.id].astype(np.float64) - logits[..., self.versus.id]

    def _step(self, model: Model) -> int:
        layer, first = divmod(self.done, self._after.shape[1])
        heads = range(self._after.shape[1])[first : first + self._batch]
        self._after[layer, heads] = self.score(self._sweep.logits_without(model.network, layer, heads))
        return len(heads)

    def _result(self) -> pd.DataFrame:
        table = head_table({"effect": self._after - self.before, "after": self._after.copy()})
        return table.assign(before=self.before)[["layer", "head", "effect", "before", "after"]]


def head_effects(
    model: Model,
    text: str,
    target: str | int | None = None,
    versus: str | int | None = None,
    patch_from: str | None = None,
    *,
    mode: Literal["zero", "mean"] = "zero",
    max_tokens: int | None = None,
    progress: OnProgress | None = None,
) -> pd.DataFrame:
    """A row for each head: `effect` is the score after that head alone is changed, minus the score before.

    The score is logit(target) - logit(versus), or with no `versus` the target's log-probability. With no
    `target` it is the model's own answer. A head is ablated by `mode`, or takes its output from `patch_from`.
    """
    return EffectsJob(model, text, target, versus, patch_from, mode, max_tokens).finish(model, progress)
