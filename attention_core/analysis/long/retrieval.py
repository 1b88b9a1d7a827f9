"""Does a model find a needle, and which of its heads fetch it (Wu et al. 2024)?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.long.haystack import DEPTHS, Hidden, Needle, hide
from attention_core.analysis.long.stepping import SHORTEST_PASS, Step, Steps, reading, slowing
from attention_core.analysis.public import public
from attention_core.analysis.scoring.long_texts import AfterPrompt, Changes, for_long_texts, others, require_memory
from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.jobs import Job
from attention_core.models.card import Head
from attention_core.models.hooks.changing.interventions import Ablate, Evict, checked_heads
from attention_core.models.run import head_table
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.hooks.capture import Call
    from attention_core.models.model import Model

LENGTH = 400  # tokens of other text
LEAST_SCORE = 0.1  # of a retrieval head


@public
def retrieval_heads(
    model: Model,
    *,
    length: int = LENGTH,
    depths: Sequence[float] = DEPTHS,
    needle: Needle | None = None,
    haystack: str | None = None,
    seed: int = 0,
) -> Job[pd.DataFrame]:
    """A row for each head: layer, head, score. `.attrs["recall"]` is the share of the needles that were found.

    The score is the share of the answer's tokens for which, as that token is predicted, the head's largest weight
    is on that token in the needle.
    """
    model = for_long_texts(model)
    return _Scoring(model, hide(model, [length], depths, needle, haystack, seed))


@public
def needle_recall(
    model: Model,
    lengths: Sequence[int] = (100, 200, LENGTH),
    depths: Sequence[float] = DEPTHS,
    interventions: Changes = (),
    *,
    needle: Needle | None = None,
    haystack: str | None = None,
    seed: int = 0,
) -> Job[pd.DataFrame]:
    """A row for each length of other text and depth in it: length, depth, answer, recalled, probability.

    `recalled` says whether the model's likeliest tokens spell the whole answer.
    """
    model = for_long_texts(model)
    trials = hide(model, lengths, depths, needle, haystack, seed)
    return _Recalling(model, trials, [[({}, interventions)]] * len(trials))


@public
def retrieval_test(
    model: Model,
    heads: Sequence[Head],
    *,
    length: int = LENGTH,
    depths: Sequence[float] = DEPTHS,
    needle: Needle | None = None,
    haystack: str | None = None,
    seed: int = 0,
) -> Job[pd.DataFrame]:
    """`needle_recall` with these heads switched off, and with as many others, drawn anew for each needle.

    The column `off` is "none", "chosen" or "random".
    """
    model = for_long_texts(model)
    heads = checked_heads(heads, model.card)
    rest = [head for head in model.card.heads() if head not in heads]
    if not 0 < len(heads) <= len(rest):
        raise InputError(phrase("Choose at least one head, and at most half of them."))
    trials = hide(model, [length], depths, needle, haystack, seed)
    chance = np.random.default_rng(seed)
    ways: list[list[Way]] = []
    for _ in trials:
        drawn = [rest[index] for index in chance.choice(len(rest), len(heads), replace=False)]
        ways += [[({"off": "none"}, []), ({"off": "chosen"}, [Ablate(heads)]), ({"off": "random"}, [Ablate(drawn)])]]
    return _Recalling(model, trials, ways)


def best_heads(scores: pd.DataFrame, count: int | None = None) -> list[Head]:
    """From `retrieval_heads`, the highest first: so many, or else those that score over 0.1."""
    ranked = scores.sort_values("score", ascending=False, kind="stable")
    ranked = ranked[ranked["score"] > LEAST_SCORE] if count is None else ranked.head(count)
    return list(zip(ranked["layer"].tolist(), ranked["head"].tolist(), strict=True))


Way = tuple[dict[str, Any], Changes]  # the columns that name it, and what it changes


def recall(after: AfterPrompt, trial: Hidden) -> dict[str, Any]:
    import torch

    logits = torch.cat(list(after.logits(trial.given)))[len(trial.opening) :]
    chances = logits.softmax(dim=-1)[range(len(logits)), trial.wanted]
    return {"recalled": tuple(logits.argmax(dim=-1).tolist()) == trial.wanted, "probability": float(chances.prod())}


class _Recalling(Steps["pd.DataFrame"]):
    def __init__(self, model: Model, trials: Sequence[Hidden], ways: Sequence[Sequence[Way]]) -> None:
        """Each trial has its own `ways`."""
        from attention_core.models.inputs.answers import shared_start

        require_memory(model, max(len(trial.prompt) for trial in trials))
        self._rows: list[dict[str, Any]] = []
        steps: list[Step] = []
        tokens = 0
        for trial, before, own in zip(trials, [None, *trials], ways, strict=False):
            shared = [changes for _, changes in own if not others(changes)]  # these read the prompt as it is
            with_tallies = any(isinstance(each, Evict) and each.reads_the_weights for way in shared for each in way)
            steps += reading(trial.prompt, with_tallies) if shared else []
            steps += [partial(self._try, trial, way) for way in own]
            tokens += len(trial.prompt) * (bool(shared) + len(own) - len(shared)) + len(own) * SHORTEST_PASS
            tokens -= shared_start(trial.prompt, before.prompt) if before and shared and not with_tallies else 0
        super().__init__(steps, round(tokens * slowing(model, sum(len(each.prompt) for each in trials) // len(trials))))

    def _try(self, trial: Hidden, way: Way, model: Model) -> None:
        found = recall(AfterPrompt.of(model, trial.prompt, way[1]), trial)
        self._rows.append(way[0] | {"length": trial.length, "depth": trial.depth, "answer": trial.answer} | found)

    def _result(self) -> pd.DataFrame:
        import pandas as pd

        if not self._rows:
            raise InputError(phrase("The model has not read the whole prompt yet."))
        return pd.DataFrame(self._rows)


class _Scoring(Steps["pd.DataFrame"]):
    def __init__(self, model: Model, trials: Sequence[Hidden]) -> None:
        require_memory(model, len(trials[0].prompt))
        self._scores: list[Floats] = []
        self._recalled: list[bool] = []
        steps: list[Step] = []
        for trial in trials:
            steps += [*reading(trial.prompt), partial(self._watch, trial)]
        super().__init__(steps, sum(len(trial.prompt) + SHORTEST_PASS for trial in trials))

    def _watch(self, trial: Hidden, model: Model) -> None:
        looked_at = np.zeros((*model.card.shape(), 1 + len(trial.given)), int)  # by each head, from each query

        def watching(call: Call) -> Tensor:
            end = call.k.shape[2] - len(trial.prompt) + 1

            def note(heads: slice, weights: Tensor) -> None:
                looked_at[call.index, heads, end - call.q.shape[2] : end] = weights[0].argmax(dim=-1).cpu().numpy()

            return call.output(note)

        found = recall(replace(AfterPrompt.of(model, trial.prompt), probe=watching), trial)
        self._scores.append((looked_at[:, :, -len(trial.sources) :] == np.array(trial.sources)).mean(axis=-1))
        self._recalled.append(found["recalled"])

    def _result(self) -> pd.DataFrame:
        if not self._scores:
            raise InputError(phrase("The model has not read the whole prompt yet."))
        table = head_table({"score": np.mean(self._scores, axis=0)})
        table.attrs = {"recall": float(np.mean(self._recalled)), "needles": len(self._scores)}
        return table
