"""Is a circuit enough, and is each of its heads needed? Keep those heads, and patch all the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from attention_core.analysis.patching.sweep_job import SweepJob, each_head, effects_table
from attention_core.analysis.public import public
from attention_core.analysis.scoring.answers import Named
from attention_core.analysis.scoring.case_sets import CaseSet, Given, cases_of
from attention_core.analysis.scoring.scores import Measure
from attention_core.arrays import Bools, Floats, as_count, mean_and_spread
from attention_core.errors import InputError
from attention_core.io.conllu import Skipped
from attention_core.jobs import Job
from attention_core.models.card import Head
from attention_core.models.hooks.changing.interventions import Change, checked_heads
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model

MAX_RANDOM_SETS = 100


@dataclass(frozen=True, eq=False)
class Faithfulness:
    """Mean scores over the prompts."""

    score: float  # with the circuit kept
    full: float  # with every head kept
    empty: float  # with none
    random: tuple[float, ...]  # with each random set of the same size
    table: pd.DataFrame  # kept (all, circuit, none, random or without), layer, head, score, spread, prompts
    by_prompt: Floats  # (prompts, rows of the table)
    skipped: Sequence[Skipped]

    @property
    def share(self) -> float:
        """How far the circuit goes from no heads (0) to all of them (1)."""
        return (self.score - self.empty) / (self.full - self.empty) if self.full != self.empty else float("nan")

    def __repr__(self) -> str:
        random = ", ".join(f"{each:.3f}" for each in self.random)
        return (
            f"<Faithfulness: circuit {self.score:.3f}, full {self.full:.3f}, empty {self.empty:.3f}, random [{random}]>"
        )


class FaithfulnessJob(SweepJob[Faithfulness]):
    def __init__(
        self,
        model: Model,
        cases: CaseSet,
        change: Change,
        heads: Sequence[Head],
        random_sets: int,
        drop_each: bool,
        seed: int,
    ) -> None:
        if as_count("random_sets", random_sets, least=0) > MAX_RANDOM_SETS:
            raise InputError(
                phrase(
                    "{count} random sets are too many. The limit is {limit}.", count=random_sets, limit=MAX_RANDOM_SETS
                )
            )
        heads, random = checked_heads(heads, model.card), np.random.default_rng(as_count("seed", seed, least=0))
        dropped = heads if drop_each else []
        self._rows: list[tuple[str, int | None, int | None]] = [("circuit", None, None), ("none", None, None)]
        self._rows += [("random", None, None)] * random_sets + [("without", *head) for head in dropped]

        def shuffled() -> np.ndarray:
            is_kept, layers = _mask(heads, model), model.card.layers()
            is_kept[layers] = random.permuted(is_kept[layers])
            return is_kept

        kept = [_mask(heads, model), _mask([], model)]
        kept += [shuffled() for _ in range(random_sets)]
        kept += [_mask([head for head in heads if head != one], model) for one in dropped]
        super().__init__(model, cases, change, ~np.array(kept))
        self.tokens *= 2  # every trial starts at the first layer

    def _result(self) -> Faithfulness:
        import pandas as pd

        # Scores are compared, so a stopped job counts only the prompts that have got as far as its first.
        scores = np.column_stack(self.before_and_after())
        scores[(np.isfinite(scores) != np.isfinite(scores[0])).any(axis=1)] = np.nan
        mean, spread = mean_and_spread(scores)
        table = pd.DataFrame([("all", None, None), *self._rows], columns=["kept", "layer", "head"])
        table = table.astype({"layer": "Int64", "head": "Int64"})
        table = table.assign(score=mean, spread=spread, prompts=np.isfinite(scores).sum(axis=0))
        full, score, empty = mean[:3].tolist()
        random = tuple(table["score"][table["kept"] == "random"].dropna())
        return Faithfulness(score, full, empty, random, table, scores, self._cases.skipped)


class AdditionsJob(SweepJob["pd.DataFrame"]):
    """The first trial keeps the circuit, and each later one keeps one head more."""

    def __init__(self, model: Model, cases: CaseSet, change: Change, heads: Sequence[Head], by_prompt: bool) -> None:
        circuit, self._by_prompt = _mask(checked_heads(heads, model.card), model), by_prompt
        super().__init__(model, cases, change, ~np.array([circuit, *(circuit | each_head(circuit.shape))]))
        self.tokens *= 2  # every trial starts at the first layer

    def _result(self) -> pd.DataFrame:
        scores = self.before_and_after()[1]
        is_new = (self._trials[1:] != self._trials[0]).any(axis=(1, 2))
        after = np.where(is_new, scores[:, 1:], scores[:, :1])  # exactly, whatever the rounding of another batch
        return effects_table(self._cases, scores[:, 0], after, self._by_prompt)


def _mask(heads: Sequence[Head], model: Model) -> Bools:
    is_kept = np.zeros(model.card.shape(), bool)
    for head in heads:
        is_kept[head] = True
    return is_kept


@public
def faithfulness(
    model: Model,
    prompt: Given,
    heads: Sequence[Head],
    *,
    target: Named = None,
    versus: Named = None,
    patch_from: Any = None,
    random_sets: int = 5,
    drop_each: bool = False,
    seed: int = 0,
    mode: Literal["zero", "mean"] = "zero",
    score: Measure | None = None,
    max_tokens: int | None = None,
) -> Job[Faithfulness]:
    """The score with every other head's output taken from `patch_from`, at all positions. The MLPs all stay.

    Beside it stand the full model, no heads, and random sets of as many heads. `drop_each` adds the circuit
    without each of its heads in turn.
    """
    cases = cases_of(model, prompt, target, versus, patch_from, score=score, max_tokens=max_tokens)
    return FaithfulnessJob(model, cases, Change(mode=mode), heads, random_sets, drop_each, seed)


@public
def missing_heads(
    model: Model,
    prompt: Given,
    heads: Sequence[Head],
    *,
    target: Named = None,
    versus: Named = None,
    patch_from: Any = None,
    mode: Literal["zero", "mean"] = "zero",
    score: Measure | None = None,
    by_prompt: bool = False,
    max_tokens: int | None = None,
) -> Job[pd.DataFrame]:
    """A row for each head: `effect` is how much the circuit's score in `faithfulness` rises if that head joins it.

    The columns are those of `head_effects`. A head that is in the circuit already has the effect 0.
    """
    cases = cases_of(model, prompt, target, versus, patch_from, score=score, max_tokens=max_tokens)
    return AdditionsJob(model, cases, Change(mode=mode), heads, by_prompt)
