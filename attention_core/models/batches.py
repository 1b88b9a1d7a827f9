"""Several texts in one pass, each layer reduced as it runs. Padding changes no result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from attention_core.arrays import Floats
from attention_core.models.card import Head
from attention_core.models.hooks.capture import Call, Finished, probing
from attention_core.models.hooks.passes import forward, to_numpy
from attention_core.models.hooks.reading.recording import pattern_scores, row_entropy
from attention_core.models.inputs.base import Encoded

if TYPE_CHECKING:
    from attention_core.models.model import Model


def scores(
    model: Model, texts: Sequence[Encoded], patterns: Sequence[Floats], watch: Callable[[Tensor], None] | None = None
) -> Floats:
    """(texts, layers, heads, scores + 1). Each text has patterns (scores, n, n); the last score is entropy.

    `watch` also sees each layer's weights.
    """
    tensors, device = _padded(texts), model.network.device
    stacked, is_real = _stacked(patterns, device), tensors["attention_mask"].to(device)[:, None]
    layers: list[Tensor] = []

    def reduce(_: int, weights: Tensor) -> None:
        if watch:
            watch(weights)
        entropy = (row_entropy(weights) * is_real).sum(dim=-1) / is_real.sum(dim=-1)
        layers.append(torch.cat([pattern_scores(weights, stacked), entropy[..., None]], dim=-1))

    model.watch(tensors, reduce)
    return to_numpy(torch.stack(layers, dim=1))


def watch_words(
    model: Model, texts: Sequence[Encoded], members: Sequence[Floats], on_layer: Callable[[int, Floats], None]
) -> None:
    """Show each layer as (texts, heads, words, words). `members` is 1 where a word (row) has a token (column).

    Weight to a word is summed and weight from it averaged. Tokens of no word are left out.
    """
    summing = _stacked(members, model.network.device)[:, None]
    averaging = summing / summing.sum(dim=-1, keepdim=True).clamp_min(1)
    model.watch(_padded(texts), lambda layer, weights: on_layer(layer, to_numpy(averaging @ weights @ summing.mT)))


def queries_and_keys(model: Model, texts: Sequence[Encoded], head: Head) -> Floats:
    """(texts, n, 2, d_k): one head's query and key at each position. No later layer runs."""
    found = []

    def keep(call: Call) -> Tensor:
        if call.index < head[0]:
            return call.fused_output()
        one = call.one_head(head[1])
        found.append(to_numpy(torch.stack([one.q[:, 0], one.k[:, 0]], dim=2)))
        raise Finished

    with probing(keep):
        forward(model.network, _padded(texts))
    return found[0]


def _padded(texts: Sequence[Encoded]) -> dict[str, Tensor]:
    """Padded on the right, so that no position moves. The filler is masked, so any id will do."""
    rows = [{**text.tensors, "attention_mask": torch.ones_like(text.tensors["input_ids"])} for text in texts]
    return {name: torch.nn.utils.rnn.pad_sequence([row[name][0] for row in rows], batch_first=True) for name in rows[0]}


def _stacked(arrays: Sequence[Floats], device: torch.device) -> Tensor:
    stacked = np.zeros((len(arrays), *np.max([array.shape for array in arrays], axis=0)), np.float32)
    for slot, array in zip(stacked, arrays, strict=True):
        slot[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(stacked).to(device)
