"""A model that writes token by token: how surprising it finds a text, and what it writes next."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.public import public
from attention_core.analysis.scoring.answers import answer_labels
from attention_core.analysis.scoring.long_texts import (
    AfterPrompt,
    Changes,
    evicts,
    for_long_texts,
    losses_of,
    losses_over_a_cache,
    others,
)
from attention_core.arrays import as_count
from attention_core.errors import InputError
from attention_core.models.hooks.changing.interventions import Ablate, Intervention, Patch, check
from attention_core.models.prompt import Prompt, as_prompt
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.hooks.capture import Probe
    from attention_core.models.inputs.base import Encoded
    from attention_core.models.model import Model

_LOGITS_AT_ONCE = 8_000_000  # those of a whole text can take 200 MB


@public
def token_losses(model: Model, prompt: Any, interventions: Changes = ()) -> pd.DataFrame:
    """A row for each token but the first: position, label, and `loss`, which is -log p(token | those before it)."""
    import pandas as pd

    model = for_long_texts(model, prompt) if evicts(interventions) else model
    encoded, probe = _prepared(model, as_prompt(prompt), others(interventions))
    tokens = encoded.tokens
    if len(tokens) < 2:
        raise InputError(phrase("Perplexity needs at least two tokens. Type a longer text."))
    if evicts(interventions):
        losses = losses_over_a_cache(model, tokens.ids, interventions)
    else:
        losses = losses_of(_logits_of_one_pass(model, encoded, probe), tokens.ids[1:])
    return pd.DataFrame({"position": range(1, len(tokens)), "label": tokens.labels[1:], "loss": losses})


def _logits_of_one_pass(model: Model, encoded: Encoded, probe: Probe) -> Iterator[Tensor]:
    from attention_core.models.hooks.logits import Place, read_logits
    from attention_core.models.hooks.speed.shortcuts import Shortcuts, remembering

    count, step = len(encoded.tokens) - 1, max(1, _LOGITS_AT_ONCE // model.network.config.vocab_size)
    with remembering() as layers:  # after the first stretch, only the prediction head runs
        for start in range(0, count, step):
            place, shortcuts = Place(start, min(step, count - start)), Shortcuts(reused=list(layers))
            yield read_logits(model.network, encoded.tensors, place, probe, shortcuts)[0]


@public
def perplexity(
    model: Model,
    prompt: Any,
    interventions: Changes = (),
    *,
    pair: str | None = None,
    max_tokens: int | None = None,
) -> float:
    """exp of the mean of `token_losses`. Lower is better."""
    return float(np.exp(token_losses(model, as_prompt(prompt, pair, max_tokens), interventions)["loss"].mean()))


@public
def continuation(
    model: Model,
    prompt: Any,
    interventions: Changes = (),
    count: int = 16,
    *,
    pair: str | None = None,
    max_tokens: int | None = None,
) -> str:
    """What the model writes next, taking the likeliest token each time. It stops at the model's length.

    In a chat, the token that ends the turn is left out.
    """
    from attention_core.models.hooks.capture import probing
    from attention_core.models.hooks.passes import write_greedily
    from attention_core.models.inputs.text import check_generated

    prompt = as_prompt(prompt, pair, max_tokens)
    model = for_long_texts(model, prompt) if evicts(interventions) else model
    encoded, probe = _prepared(model, prompt, others(interventions))
    check_generated(as_count(phrase("The number of tokens"), count))
    if not (count := min(count, model.card.max_tokens - len(encoded.tokens))):
        return ""
    if evicts(interventions):
        written = list(AfterPrompt.of(model, encoded.tokens.ids, interventions).write(count))
        return model.text.vocabulary.written(written, keeps_special=not prompt.is_chat)
    # A sliding-window cache drops old keys, after which a mask could not tell their positions.
    use_cache = not (interventions and getattr(model.network.config, "sliding_window", None))
    with probing(probe):
        ids = write_greedily(model.network, encoded.tensors, count, use_cache=use_cache)
    return model.text.vocabulary.written(ids[len(encoded.tokens) :], keeps_special=not (prompt.is_chat or encoded.seen))


@public
def answer_tokens(model: Model, prompt: Any, answer: str) -> pd.DataFrame:
    """A row for each token that the answer has after this prompt: label, id. A `Stretch` counts these rows."""
    import pandas as pd

    from attention_core.models.inputs.answers import shared_start

    encoded, _ = _prepared(model, as_prompt(prompt), ())
    joined = model.text.vocabulary.joined(encoded, model.text.checked(answer, may_be_blank=True))
    ids = joined[shared_start(encoded.tokens.ids, joined) :]
    return pd.DataFrame({"label": answer_labels(model, ids), "id": ids})


def _prepared(model: Model, prompt: Prompt, interventions: Sequence[Intervention]) -> tuple[Encoded, Probe]:
    from attention_core.models.hooks.changing.probes import probe_for
    from attention_core.models.hooks.logits import Place

    if model.card.task != "next_token":
        raise InputError(
            phrase(
                "Perplexity and continuations need a model that predicts the next token, and {name} does not.",
                name=model.card.name,
            )
        )
    encoded = model.encode(prompt)
    length = len(encoded.tokens)
    check(interventions, model.card, length)
    if any(isinstance(change, Patch) for change in interventions):
        raise InputError(
            phrase("A patch swaps position for position between two texts, so only predict and score take one.")
        )
    if any(isinstance(change, Ablate) and change.mode == "mean" for change in interventions):
        raise InputError(
            phrase(
                "A head's mean over the text includes later tokens, which would give away the answers. Replace "
                "the head with zeros here."
            )
        )
    return encoded, probe_for(interventions, model.card, Place(length - 1, added=range(length, model.card.max_tokens)))
