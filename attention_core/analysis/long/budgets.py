"""What can the KV cache forget? What a policy keeps as an answer is written, and what each budget costs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.long import haystack as hay
from attention_core.analysis.long.passages import WRITTEN
from attention_core.analysis.long.retrieval import LENGTH, recall
from attention_core.analysis.long.stepping import SHORTEST_PASS, Step, Steps, reading, slowing
from attention_core.analysis.public import public
from attention_core.analysis.scoring.answers import answer_labels
from attention_core.analysis.scoring.long_texts import (
    AfterPrompt,
    bytes_for_each_token,
    end_tokens,
    for_long_texts,
    losses_over_a_cache,
    require_memory,
)
from attention_core.arrays import Floats, as_count
from attention_core.errors import InputError
from attention_core.jobs import Job
from attention_core.kernels.eviction import POLICIES
from attention_core.models.hooks.changing.interventions import Evict
from attention_core.models.prompt import as_prompt
from attention_core.phrases import phrase
from attention_core.settings import MB
from attention_core.text.tokens import Tokens

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model

FULL = "full"  # in place of a policy: nothing is dropped


@dataclass(frozen=True, eq=False)
class CacheHistory:
    prompt: Tokens
    answer: str
    labels: tuple[str, ...]  # of the answer's tokens
    # (the answer's tokens, the prompt's and the answer's): the share of all the key/value heads that held the one
    # as the other was written.
    kept: Floats
    budget: int
    bytes_for_each_token: int  # in float32


@public
def cache_history(model: Model, prompt: Any, evict: Evict, count: int = WRITTEN) -> Job[CacheHistory]:
    """The answer that `continuation` writes under `evict`, and what the cache held at each of its tokens."""
    return _Writing(for_long_texts(model, prompt), prompt, evict, count)


@public
def budget_curve(
    model: Model,
    budgets: Sequence[int] = (50, 100, 200, 300),
    policies: Sequence[str] = tuple(POLICIES),
    *,
    length: int = LENGTH,
    needles: int = 12,
    needle: hay.Needle | None = None,
    haystack: str | None = None,
    seed: int = 0,
) -> Job[pd.DataFrame]:
    """A row for the full cache, then one for each policy and budget.

    recall: the share of the needles found, at even depths in `length` tokens of other text. `needles` counts them.
    perplexity: of that other text, read with a cache that never passes the budget.
    megabytes, saved: the cache's size in float32, and the share of the needle's prompt that it does without.
    """
    model, count = for_long_texts(model), as_count(phrase("The number of needles"), needles)
    evicts = [Evict(policy, budget, seed=seed) for policy in policies for budget in budgets]
    trials = hay.hide(model, [length], ((np.arange(count) + 0.5) / count).tolist(), needle, haystack, seed)
    return _Budgets(model, trials, model.encode(hay.haystack(model, haystack, length)).tokens.ids, evicts)


class _Writing(Steps[CacheHistory]):
    def __init__(self, model: Model, prompt: Any, evict: Evict, count: int) -> None:
        from attention_core.models.inputs.text import check_generated

        if not isinstance(evict, Evict):
            raise InputError(phrase("Say what the cache keeps, as in Evict('streaming', 64)."))
        check_generated(count := as_count(phrase("The number of tokens"), count))
        self._tokens, self._evict, self._count = model.text.tokenize(as_prompt(prompt), room=1)[0].tokens, evict, count
        require_memory(model, len(self._tokens))
        self._history: CacheHistory | None = None
        tokens = round(len(self._tokens) * slowing(model, len(self._tokens)))
        # With tallies, whatever the policy, so that the next one finds them.
        super().__init__([*reading(self._tokens.ids, with_tallies=True), self._write], tokens)

    def _write(self, model: Model) -> None:
        from attention_core.models.hooks.caching.evicting import Evicting

        after, length = AfterPrompt.of(model, self._tokens.ids, [self._evict]), len(self._tokens)
        assert isinstance(after.probe, Evicting)
        ids: list[int] = []
        kept = np.zeros((self._count, length + self._count), np.float32)
        for token in after.write(self._count):
            if not ids or token not in end_tokens(model):
                kept[len(ids), : length + len(ids)] = np.concatenate(list(after.probe.kept.values())).mean(axis=0)
                ids.append(token)
        self._history = CacheHistory(
            self._tokens,
            model.text.vocabulary.written(ids, keeps_special=False),
            answer_labels(model, ids),
            kept[: len(ids), : length + len(ids)],
            self._evict.tokens_of(length),
            bytes_for_each_token(model),
        )

    def _result(self) -> CacheHistory:
        if self._history is None:
            raise InputError(phrase("The model has not read the whole prompt yet."))
        return self._history


class _Budgets(Steps["pd.DataFrame"]):
    """Each needle's prompt is read once, for all the policies and budgets."""

    def __init__(
        self, model: Model, trials: Sequence[hay.Hidden], text: Sequence[int], evicts: Sequence[Evict]
    ) -> None:
        self._length, self._text, self._bytes = len(trials[0].prompt), text, bytes_for_each_token(model)
        require_memory(model, self._length, copies=2)
        ways = list(dict.fromkeys([None, *evicts]))
        self._recalled: dict[Evict | None, list[bool]] = {way: [] for way in ways}
        self._perplexity: dict[Evict | None, float] = {}
        steps: list[Step] = []
        for trial in trials:
            steps += [*reading(trial.prompt, with_tallies=True), *(partial(self._ask, trial, way) for way in ways)]
        steps += [partial(self._read, way) for way in ways]
        tokens = len(trials) * (self._length + len(ways) * SHORTEST_PASS) + 2 * len(ways) * len(text)
        super().__init__(steps, tokens)

    def _ask(self, trial: hay.Hidden, way: Evict | None, model: Model) -> None:
        self._recalled[way].append(recall(AfterPrompt.of(model, trial.prompt, [way] if way else []), trial)["recalled"])

    def _read(self, way: Evict | None, model: Model) -> None:
        self._perplexity[way] = float(np.exp(np.mean(losses_over_a_cache(model, self._text, [way] if way else []))))

    def _result(self) -> pd.DataFrame:
        import pandas as pd

        rows = []
        for way, recalled in self._recalled.items():
            budget = way.tokens_of(self._length) if way else self._length
            held = min(budget, self._length)
            rows.append(
                {
                    "policy": way.policy if way else FULL,
                    "budget": budget,
                    "recall": np.mean(recalled) if recalled else np.nan,
                    "needles": len(recalled),
                    "perplexity": self._perplexity.get(way, np.nan),
                    "megabytes": held * self._bytes / MB,
                    "saved": 1 - held / self._length,
                }
            )
        return pd.DataFrame(rows)
