"""Scoring and writing over a KV cache. It takes texts too long for one pass, and it is where `Evict` acts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from attention_core.analysis.scoring.cases import Case
from attention_core.errors import InputError
from attention_core.jobs import has_memory_for
from attention_core.models.card import Card
from attention_core.models.hooks.changing.interventions import Ablate, Evict, Intervention, Patch, check
from attention_core.models.prompt import Prompt
from attention_core.phrases import phrase
from attention_core.settings import MB

if TYPE_CHECKING:
    from torch import Tensor

    from attention_core.models.hooks.caching.context import Context
    from attention_core.models.hooks.capture import Probe
    from attention_core.models.model import Model

Changes = Sequence[Intervention | Evict]

_bytes_for_each_token: WeakKeyDictionary[object, int] = WeakKeyDictionary()


def evicts(changes: Changes) -> bool:
    return any(isinstance(each, Evict) for each in changes)


def others(changes: Changes) -> list[Intervention]:
    return [each for each in changes if not isinstance(each, Evict)]


def require_a_cache(card: Card) -> None:
    if card.task != "next_token" or not card.causal:
        raise InputError(
            phrase(
                "This needs a model that writes token by token, and {name} does not. Choose SmolLM2.", name=card.name
            )
        )
    card.require_qkv()
    card.require_attention_alone()


def for_long_texts(model: Model, prompt: object = None) -> Model:
    require_a_cache(model.card)
    if isinstance(prompt, Prompt) and prompt.image is not None:
        raise InputError(phrase("Passages and cache eviction work on text alone. Leave the picture out."))
    return model.for_long_texts


def bytes_for_each_token(model: Model) -> int:
    """Of the KV cache, in float32."""
    from attention_core.models.hooks.caching.context import Context

    if model.network not in _bytes_for_each_token:
        _bytes_for_each_token[model.network] = Context(model.card.shape()[0]).read(model.network, [0]).nbytes
    return _bytes_for_each_token[model.network]


def require_memory(model: Model, tokens: int, copies: int = 1) -> None:
    if not has_memory_for(nbytes := copies * tokens * bytes_for_each_token(model)):
        raise InputError(
            phrase(
                "The KV cache of {count:,} tokens needs {megabytes:,.0f} MB, which this server does not have free. "
                "Shorten the text.",
                count=tokens,
                megabytes=nbytes / MB,
            )
        )


@dataclass(frozen=True, eq=False)
class AfterPrompt:
    """A model that has read all but the last token of a prompt. It serves for one answer."""

    model: Model
    prompt: Sequence[int]
    context: Context
    probe: Probe

    @classmethod
    def of(cls, model: Model, prompt: Sequence[int], changes: Changes = (), length: int | None = None) -> AfterPrompt:
        """`length` is that of the whole text, if `prompt` is only its start and the interventions name all of it."""
        from attention_core.models.hooks.caching.context import Context
        from attention_core.models.hooks.caching.evicting import Evicting
        from attention_core.models.hooks.caching.readings import Reading, reading_of
        from attention_core.models.hooks.capture import Call
        from attention_core.models.hooks.changing.probes import probe_for
        from attention_core.models.hooks.logits import Place

        network, card, length = model.network, model.card, length or len(prompt)
        evict, rest = _checked(changes, card, length)
        before, with_tallies = prompt[:-1], bool(evict and evict.reads_the_weights)
        probe: Probe = Call.fused_output
        if rest:  # they change how the prompt is read, so no earlier reading serves
            probe = probe_for(rest, card, Place(length - 1, added=range(length, card.max_tokens)))
            reading = Reading(Context(card.shape()[0]))
            while len(reading.context) < len(before):
                reading = reading.further(network, before, with_tallies, probe)
        else:
            reading = reading_of(network, card.shape()[0], before, with_tallies)
        if evict:
            probe = Evicting(evict, evict.tokens_of(length), len(prompt), reading.tallies, probe)
        return cls(model, prompt, reading.context, probe)

    def logits(self, given: Sequence[int]) -> Iterator[Tensor]:
        """After the prompt and after each of these tokens, a few rows at a time."""
        from attention_core.models.hooks.caching.context import predictions

        ids = [*self.prompt, *given]
        return predictions(self.model.network, self.context, ids, len(self.context), self.probe)

    def write(self, count: int) -> Iterator[int]:
        """The likeliest token each time. One that ends the text comes last."""
        context, token = self.context, self.prompt[-1]
        for _ in range(min(count, self.model.card.max_tokens - len(self.prompt))):
            context, logits = context.predict(self.model.network, [token], self.probe, last=1)
            yield (token := int(logits.argmax()))
            if token in end_tokens(self.model):
                return


def score_over_a_cache(model: Model, case: Case, changes: Changes) -> float:
    """The tokens before a `Stretch` are the answer's too, so the cache is already at its budget there."""
    import torch

    ids = case.encoded.tokens.ids
    prompt = ids[: len(model.encode(case.prompt).tokens)]
    if case.target is None:
        case = case.answered(model, next(AfterPrompt.of(model, ids).logits([])))
    case.require_two_answers()
    total = 0.0
    for term in case.terms:
        given = term.tensors["input_ids"][0, len(prompt) :].tolist()
        logits = torch.cat(list(AfterPrompt.of(model, prompt, changes).logits(given)))
        total += float(term.score(logits[-term.place.count :]))
    return total


def losses_over_a_cache(model: Model, ids: Sequence[int], changes: Changes) -> list[float]:
    """Of every token but the first. No part of the text is a prompt, so the cache never passes its budget."""
    return losses_of(AfterPrompt.of(model, ids[:1], changes, length=len(ids)).logits(ids[1:-1]), ids[1:])


def end_tokens(model: Model) -> Sequence[int]:
    ends = model.network.generation_config.eos_token_id
    return [ends] if isinstance(ends, int) else ends or ()


def losses_of(logits: Iterator[Tensor], following: Sequence[int]) -> list[float]:
    """-log p of each token, from the rows that predict them."""
    import torch

    losses: list[float] = []
    for rows in logits:
        right = torch.tensor(following[len(losses) :][: len(rows)], device=rows.device)
        losses += torch.nn.functional.cross_entropy(rows, right, reduction="none").tolist()
    return losses


def _checked(changes: Changes, card: Card, length: int) -> tuple[Evict | None, list[Intervention]]:
    evicting, rest = [each for each in changes if isinstance(each, Evict)], others(changes)
    check(rest, card, length)
    if len(evicting) > 1:
        raise InputError(phrase("A cache has one policy. Give one Evict."))
    if any(isinstance(each, Patch) or (isinstance(each, Ablate) and each.mode == "mean") for each in rest):
        raise InputError(phrase("A patch or a mean needs the whole text in one pass, so it cannot act on a KV cache."))
    return next(iter(evicting), None), rest
