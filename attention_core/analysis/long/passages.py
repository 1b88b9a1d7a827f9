"""Which passage did an answer use? Block each in turn, and see how far the answer's log-probability falls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.long.stepping import SHORTEST_PASS, Steps, reading, slowing
from attention_core.analysis.public import public
from attention_core.analysis.scoring.answers import Named, answer_labels
from attention_core.analysis.scoring.cases import case_of
from attention_core.analysis.scoring.long_texts import (
    AfterPrompt,
    end_tokens,
    for_long_texts,
    losses_of,
    require_memory,
)
from attention_core.arrays import Floats, as_count
from attention_core.errors import InputError
from attention_core.jobs import Job
from attention_core.models.card import Card, Head
from attention_core.models.hooks.changing.interventions import checked_heads
from attention_core.models.prompt import Prompt, as_prompt, is_messages
from attention_core.models.run import head_table
from attention_core.phrases import phrase
from attention_core.text.passages import opening_of
from attention_core.text.words import tokens_touching

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.hooks.capture import Call
    from attention_core.models.model import Model

WRITTEN = 32  # tokens at most, of a model's own answer


@dataclass(frozen=True, eq=False)
class PassageUse:
    """What each token of an answer owes to each passage. `start` and `stop` choose some of those tokens."""

    card: Card
    passages: tuple[str, ...]
    positions: tuple[range, ...]  # of each passage's tokens
    length: int  # of the prompt, in tokens
    answer: str
    labels: tuple[str, ...]  # of the answer's tokens
    ids: tuple[int, ...]
    log_probabilities: Floats  # (tokens,)
    falls: Floats  # (passages, tokens), when the passage is blocked. NaN until it has been
    weights: Floats  # (layers, heads, passages, tokens), summed over the passage as the token is predicted

    def effects(self, start: int = 0, stop: int | None = None, heads: Sequence[Head] | None = None) -> pd.DataFrame:
        """A row for each passage: passage, effect and attention, which is the mean of `heads` or of all heads."""
        import pandas as pd

        chosen = slice(start, stop)
        columns = {"effect": self.falls[:, chosen].sum(axis=1), "attention": self.attention(heads)[:, chosen].mean(1)}
        table = pd.DataFrame({"passage": self.passages} | columns)
        table.attrs = {
            "target": self.answer,
            "target_ids": self.ids[chosen],
            "score": float(self.log_probabilities[chosen].sum()),
        }
        return table

    def attention(self, heads: Sequence[Head] | None = None) -> Floats:
        """(passages, tokens)."""
        if heads is None:
            return self.weights.mean(axis=(0, 1))
        if not (chosen := checked_heads(heads, self.card)):
            raise InputError(phrase("The list of heads is empty. Name one, or leave it out for all of them."))
        return np.mean([self.weights[head] for head in chosen], axis=0)

    def heads(self, passage: int, start: int = 0, stop: int | None = None) -> pd.DataFrame:
        """A row for each head, the highest first: layer, head, and its weight on the passage of that number."""
        table = head_table({"weight": self.weights[:, :, passage, start:stop].mean(axis=-1)})
        return table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)


@public
def passage_use(
    model: Model, prompt: Any, passages: Sequence[str], target: Named = None, *, count: int = WRITTEN
) -> Job[PassageUse]:
    """`passage_effects`, token by token and head by head, so that any part of the answer costs nothing more."""
    return _Blocking(model, as_prompt(prompt), passages, target, count)


@public
def passage_effects(
    model: Model,
    prompt: Any,
    passages: Sequence[str],
    target: Named = None,
    *,
    heads: Sequence[Head] | None = None,
    count: int = WRITTEN,
) -> Job[pd.DataFrame]:
    """A row for each passage, which is a text found in the prompt: passage, effect, attention.

    effect: how far the answer's log-probability falls when no later token may look at the passage. Positive supports.
    attention: the weight on the passage as the answer is predicted, averaged over its tokens and over `heads`.
    With no `target`, the answer is what the model writes, up to `count` tokens.
    """
    checked_heads(heads or (), model.card)
    return _Blocking(model, as_prompt(prompt), passages, target, count).then(lambda use: use.effects(heads=heads))


def without(passage: range, call: Call) -> Tensor:
    """Attention in which no query after the passage may look at it. The queries are the last n of m positions."""
    from attention_core.models.hooks.capture import BLOCKED

    n, m = call.q.shape[2], call.k.shape[2]
    mask = call.q.new_zeros(1, 1, n, m) if call.mask is None else call.mask.float().clone()
    mask[:, :, max(passage.stop - (m - n), 0) :, passage.start : passage.stop] = BLOCKED
    return replace(call, mask=mask).fused_output()


class _Blocking(Steps[PassageUse]):
    """It reads the prompt once. Blocking a passage changes nothing before its end, so only the rest is read again."""

    def __init__(self, model: Model, prompt: Prompt, passages: Sequence[str], target: Named, count: int) -> None:
        from attention_core.models.inputs.text import check_generated

        model = for_long_texts(model, prompt)
        check_generated(count := as_count(phrase("The number of tokens"), count))
        case = case_of(model, prompt, target)
        self._ids, self._count = case.encoded.tokens.ids, count
        self._target = case.target.ids if case.target else ()
        model.text.check_length(len(self._ids) + 1, added=1)
        require_memory(model, len(self._ids), copies=2)  # the prompt as it is, and with a passage blocked
        self._positions = [range(each.start, min(each.stop, len(self._ids))) for each in find(model, prompt, passages)]
        self._passages = tuple(passages)
        self._use: PassageUse | None = None
        blocking = [partial(self._block, index) for index in range(len(passages))]
        after = [len(self._ids) + SHORTEST_PASS - each.stop for each in self._positions]
        written = 0 if self._target else count * SHORTEST_PASS // 2  # an answer is usually shorter than `count`
        tokens = round((len(self._ids) + written + sum(after)) * slowing(model, len(self._ids)))
        super().__init__([*reading(self._ids), self._answer, *blocking], tokens)

    def _answer(self, model: Model) -> None:
        """The unchanged model, and where it looks."""
        import torch

        plain, (layers, heads) = AfterPrompt.of(model, self._ids), model.card.shape()
        watched: list[list[Tensor]] = [[] for _ in range(layers)]
        edges = torch.tensor([(each.start, each.stop) for each in self._positions], device=model.network.device)

        def watching(call: Call) -> Tensor:
            sums = []

            def add_up(_: slice, weights: Tensor) -> None:
                before = torch.nn.functional.pad(weights[0].cumsum(-1), (1, 0))  # the weight before each position
                sums.append((before[..., edges[:, 1]] - before[..., edges[:, 0]]).cpu())

            output = call.output(add_up)
            watched[call.index].append(torch.cat(sums).view(heads, -1, len(edges)))
            return output

        ids = self._target or tuple(each for each in plain.write(self._count) if each not in end_tokens(model))
        if not ids:
            raise InputError(phrase("The model writes nothing after this prompt. Reword it, or give an answer."))
        scores = -np.array(losses_of(replace(plain, probe=watching).logits(ids[:-1]), ids))
        weights = torch.stack([torch.cat(layer, dim=1) for layer in watched]).mT.numpy()
        self._use = PassageUse(
            model.card,
            self._passages,
            tuple(self._positions),
            len(self._ids),
            model.text.vocabulary.written(ids),
            answer_labels(model, ids),
            ids,
            scores,
            np.full((len(edges), len(ids)), np.nan),
            weights,
        )

    def _block(self, index: int, model: Model) -> None:
        from attention_core.models.hooks.caching.context import predictions

        assert self._use is not None
        use, passage, last = self._use, self._positions[index], len(self._ids) - 1

        unchanged = AfterPrompt.of(model, self._ids).context.first(min(passage.stop, last))
        logits = predictions(model.network, unchanged, [*self._ids, *use.ids[:-1]], last, partial(without, passage))
        falls = use.falls.copy()
        falls[index] = use.log_probabilities + losses_of(logits, use.ids)
        self._use = replace(use, falls=falls)

    def _result(self) -> PassageUse:
        if self._use is None:
            raise InputError(phrase("The model has not read the whole prompt yet."))
        return self._use


def find(model: Model, prompt: Prompt, passages: Sequence[str]) -> list[range]:
    """Each passage's tokens. It is looked for after the passage before it, and failing that from the start."""
    if isinstance(passages, str) or not (len(passages) and all(isinstance(each, str) for each in passages)):
        raise InputError(phrase("Give the passages as a list of texts, each copied from the prompt."))
    spans = model.text.tokenize(prompt)[1]
    if spans is None:
        raise InputError(
            phrase("Passages are found by their text, so this needs a prompt of text and a tokenizer with offsets.")
        )
    text = model.text.as_one_text(prompt)
    first = prompt.source[0]["content"] if is_messages(prompt.source) else prompt.source
    found, reached = [], (begin := max(text.find(first.strip()), 0))  # a template may put words of its own first
    for number, passage in enumerate(map(str.strip, passages), 1):
        start = next((at for each in (reached, begin, 0) if (at := text.find(passage, each)) >= 0), -1)
        reached = start + len(passage)
        if not (touched := tokens_touching((start, reached), spans) if passage and start >= 0 else []):
            raise InputError(
                phrase(
                    "Passage {number}, “{opening}”, is not in the prompt. Copy it from there exactly.",
                    number=number,
                    opening=opening_of(passage, 40),
                )
            )
        found.append(range(touched[0], touched[-1] + 1))
    return found
