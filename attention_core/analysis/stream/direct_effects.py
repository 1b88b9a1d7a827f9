"""Who wrote the answer: what each head and MLP adds to the logits directly, not through later layers."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.public import public
from attention_core.analysis.scoring.answers import Named, label_of
from attention_core.analysis.scoring.case_sets import CaseSet, Given, cases_of
from attention_core.analysis.scoring.places import checked_position, require_prediction_head
from attention_core.analysis.scoring.scores import Measure, Score
from attention_core.analysis.scoring.set_means import mean_over_prompts
from attention_core.arrays import Floats, as_count
from attention_core.errors import InputError
from attention_core.jobs import Job
from attention_core.models.card import Card
from attention_core.models.prompt import as_prompt
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model


@public
def direct_effects(
    model: Model,
    prompt: Given,
    target: Named = None,
    versus: Named = None,
    *,
    score: Measure | None = None,
    by_prompt: bool = False,
    max_tokens: int | None = None,
) -> Job[pd.DataFrame]:
    """A row for each part (embedding, head, mlp or bias): layer, head, effect. The effects sum to the score.

    Only a sum of logits splits into parts. So the score is the target's logit less the mean logit, or less that of
    `versus`, summed over the answer's tokens; a `Stretch` chooses among them. The final norm's scale is held at this
    run's. Over a set of prompts, `effect` is the mean and `spread` the standard deviation.
    `.attrs["gap"]` is the model's own score less the sum, which is rounding: of float32, or far more of bfloat16.
    Over a set it is the mean.
    """
    require_prediction_head(model.card)
    model.card.require_parts()
    cases = cases_of(model, prompt, target, versus, score=score, max_tokens=max_tokens)
    for index, case in enumerate(cases.cases):
        is_difference = case.versus and not (case.versus.later or (case.target and case.target.later))
        if score == "log_probability" and not is_difference:
            raise InputError(phrase("A log-probability does not split into parts. Use the score 'centred_logit'."))
        cases.cases[index] = replace(case, measure=score or "centred_logit")
    return DirectJob(cases, by_prompt)


class DirectJob(Job["pd.DataFrame"]):
    def __init__(self, cases: CaseSet, by_prompt: bool) -> None:
        super().__init__(len(cases.passes))
        self._cases, self._by_prompt, self.tokens = cases, by_prompt, 2 * cases.tokens
        self._effects = np.full((self.total, len(part_table(cases.card))), np.nan)
        self._scores = np.full(self.total, np.nan)

    def _step(self, model: Model) -> int:
        from attention_core.models.hooks.reading.stream import effects_on, parts_of, read_stream

        [term] = self._cases.terms([self.done])
        positions = range(term.place.positions.start, term.place.positions.stop)
        stream = read_stream(model.network, model.sites, term.tensors, positions, term.place)
        self._cases.take_own_answers(model, [self.done], stream.logits[None])
        [term], total = self._cases.terms([self.done]), np.zeros(self._effects.shape[1])
        for row, logits in enumerate(stream.logits):
            weights = logits.new_tensor(score_weights(term.score, row, len(logits)))
            parts = parts_of(model.sites, stream, model.card.shape()[1], row)
            total += effects_on(model.sites, parts, logits, weights[None])[0].cpu().numpy()
        self._effects[self.done], self._scores[self.done] = total, float(term.score(stream.logits))
        return 1

    def _result(self) -> pd.DataFrame:
        cases, parts = self._cases, part_table(self._cases.card)
        table = parts.iloc[np.tile(parts.index, len(cases))].reset_index(drop=True)
        table.insert(0, "prompt", np.repeat(cases.rows, len(parts)))
        table["effect"] = cases.summed(self._effects).flatten()
        if not self._by_prompt:
            table = mean_over_prompts(table) if cases.is_set else table.drop(columns="prompt")
        gaps = cases.summed(self._scores - self._effects.sum(axis=1))
        table = cases.noted(table)
        table.attrs["gap"] = float(np.mean(gaps[np.isfinite(gaps)])) if np.isfinite(gaps).any() else np.nan
        return table


def score_weights(score: Score, row: int, size: int) -> Floats:
    """The score's share at one of its positions, as weights over that position's logits."""
    weights = np.zeros(size)
    for sign, tokens in ((1, score.target), (-1, score.versus)):
        if row < len(tokens):
            weights[tokens[row]] += sign
    return weights if score.measure == "logit" else weights - weights.mean()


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


@public
def head_writes(
    model: Model,
    prompt: Any,
    layer: int,
    head: int,
    position: int = -1,
    *,
    top: int = 20,
    max_tokens: int | None = None,
) -> pd.DataFrame:
    """The `top` words that a head promotes at a position, then the `top` that it suppresses: label, effect, id.

    The most promoted comes first and the most suppressed last. An effect is the head's direct effect on that word.
    """
    from attention_core.models.hooks.logits import Place
    from attention_core.models.hooks.reading.stream import effects_of, parts_of, read_stream

    require_prediction_head(model.card)
    model.card.require_parts()
    model.card.check_head(layer, head)
    encoded = model.encode(as_prompt(prompt, max_tokens=max_tokens))
    position = checked_position(position, len(encoded.tokens))
    stream = read_stream(model.network, model.sites, encoded.tensors, [position], Place(position))
    written = parts_of(model.sites, stream, model.card.shape()[1]).heads[layer, head]
    effects = effects_of(model.sites, written[None], stream.logits[0])[0]
    return extremes(model, effects.cpu().numpy(), as_count("top", top))


def extremes(model: Model, effects: Floats, top: int) -> pd.DataFrame:
    """The highest and the lowest of an effect on every word, in falling order."""
    import pandas as pd

    order = np.argsort(-effects, kind="stable")
    ids = order if 2 * top >= len(order) else np.concatenate([order[:top], order[-top:]])
    labels = [label_of(model, index) for index in ids.tolist()]
    return pd.DataFrame({"label": labels, "effect": effects[ids].astype(float), "id": ids})
