"""Who wrote the answer: what each head and MLP adds to the logits directly, not through later layers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.cases import Cases, Given, cases_of, same_answers
from attention_core.analysis.lens import checked_position
from attention_core.analysis.predictions import Answer, find_answer, question, require_prediction_head
from attention_core.analysis.trials import mean_and_spread
from attention_core.arrays import Floats, as_count
from attention_core.jobs import Job, OnProgress
from attention_core.models.card import Card

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model


@dataclass(frozen=True, eq=False)
class Shares:
    """One text's score, split among the parts."""

    target: Answer
    versus: Answer | None
    score: float  # from the model's own logits
    effects: Floats  # in the order of `part_table`


class DirectJob(Job["pd.DataFrame"]):
    def __init__(self, cases: Cases, max_tokens: int | None = None) -> None:
        cases.card.require_parts()
        super().__init__(len(cases))
        self.cases, self._max_tokens = cases, max_tokens
        self.effects = np.full((len(cases), len(part_table(cases.card))), np.nan)

    def by_prompt(self) -> pd.DataFrame:
        parts = part_table(self.cases.card)
        table = parts.iloc[np.tile(parts.index, len(self.cases))].reset_index(drop=True)
        table.insert(0, "prompt", np.repeat([case.row for case in self.cases.all], len(parts)))
        return table.assign(effect=self.effects.flatten())

    def _step(self, model: Model) -> int:
        case = self.cases.all[self.done]
        target, versus = (answer.id if answer else None for answer in (case.target, case.versus))
        self.effects[self.done] = shares(model, case.text, target, versus, self._max_tokens, case.pair).effects
        return 1

    def _result(self) -> pd.DataFrame:
        effect, spread = mean_and_spread(self.effects)
        table = part_table(self.cases.card).assign(effect=effect)
        return table.assign(spread=spread, prompts=self.done) if self.cases.is_set else table


def direct_effects(
    model: Model,
    given: Given,
    target: str | int | None = None,
    versus: str | int | None = None,
    *,
    by_prompt: bool = False,
    max_tokens: int | None = None,
    progress: OnProgress | None = None,
) -> pd.DataFrame:
    """A row for each part (embedding, head, mlp or bias): layer, head, effect. The effects sum to the score.

    The score is logit(target) - logit(versus), or with no `versus` the target's logit less the mean logit.
    With no `target` it is the model's own answer. The final norm's scale is held at this run's.
    Over a set of prompts, `effect` is the mean and `spread` the standard deviation.
    """
    require_prediction_head(model.card)
    model.card.require_parts()
    cases = cases_of(model, given, target, versus, max_tokens=max_tokens)
    job = DirectJob(cases, max_tokens)
    table = job.finish(model, progress)
    return cases.noted(job.by_prompt() if by_prompt else table)


def shares(
    model: Model,
    text: str,
    target: str | int | None,
    versus: str | int | None,
    max_tokens: int | None = None,
    pair: str | None = None,
) -> Shares:
    from attention_core.models.hooks.stream import effects_on, parts_of, read_stream

    require_prediction_head(model.card)
    model.card.require_parts()
    encoded, position = question(model, text, max_tokens, pair)
    named = None if target is None else find_answer(model, target)
    other = None if versus is None else find_answer(model, versus)
    stream = read_stream(model.network, model.sites, encoded.tensors, [position], position)
    answer = named or find_answer(model, int(stream.logits.argmax()))
    if answer == other:
        raise same_answers(answer)
    weights = stream.logits.new_tensor(score_weights(len(stream.logits), answer.id, other.id if other else None))
    parts = parts_of(model.sites, stream, model.card.shape()[1])
    effects = effects_on(model.sites, parts, stream.logits, weights[None])[0]
    return Shares(answer, other, float(weights.double() @ stream.logits.double()), effects.double().cpu().numpy())


def score_weights(size: int, target: int, versus: int | None = None) -> Floats:
    """The score as weights over the logits. Adding the same to every logit changes no answer, so they sum to 0."""
    weights = np.full(size, -1 / size) if versus is None else -(np.arange(size) == versus).astype(float)
    weights[target] += 1
    return weights


def part_table(card: Card) -> pd.DataFrame:
    """The embedding, every head layer by layer, every MLP, and the biases together."""
    import pandas as pd

    layers, heads = card.shape()
    rows = [
        ("embedding", None, None),
        *(("head", layer, head) for layer in range(layers) for head in range(heads)),
        *(("mlp", layer, None) for layer in range(layers)),
        ("bias", None, None),
    ]
    return pd.DataFrame(rows, columns=["part", "layer", "head"]).astype({"layer": "Int64", "head": "Int64"})


def head_writes(
    model: Model, text: str, layer: int, head: int, position: int = -1, *, top: int = 20, max_tokens: int | None = None
) -> pd.DataFrame:
    """The `top` words that a head promotes at a position, then the `top` that it suppresses: label, effect, id.

    The most promoted comes first and the most suppressed last. An effect is the head's direct effect on that word.
    """
    require_prediction_head(model.card)
    model.card.require_parts()
    return writes_among(model, model.encode(text, max_tokens=max_tokens).tokens.ids, layer, head, position, top)


def writes_among(model: Model, ids: Sequence[int], layer: int, head: int, position: int, top: int) -> pd.DataFrame:
    """`head_writes` for tokens that are not one plain text, such as a chat or a continuation."""
    import torch

    from attention_core.models.hooks.stream import effects_of, parts_of, read_stream

    model.card.check_head(layer, head)
    position = checked_position(position, len(ids))
    stream = read_stream(model.network, model.sites, {"input_ids": torch.tensor([ids])}, [position], position)
    written = parts_of(model.sites, stream, model.card.shape()[1]).heads[layer, head]
    return extremes(model, effects_of(model.sites, written[None], stream.logits)[0].cpu().numpy(), as_count("top", top))


def extremes(model: Model, effects: Floats, top: int) -> pd.DataFrame:
    """The highest and the lowest of an effect on every word, in falling order."""
    import pandas as pd

    order = np.argsort(-effects, kind="stable")
    ids = order if 2 * top >= len(order) else np.concatenate([order[:top], order[-top:]])
    labels = [find_answer(model, index).label for index in ids.tolist()]
    return pd.DataFrame({"label": labels, "effect": effects[ids].astype(float), "id": ids})
