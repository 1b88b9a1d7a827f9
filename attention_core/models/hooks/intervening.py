"""Running a model's prediction head while its attention is changed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attention_core.arrays import Bools, Floats
from attention_core.models.card import Card
from attention_core.models.hooks.capture import BLOCKED, Call, Probe, probing
from attention_core.models.hooks.interventions import Ablate, Block, Intervention, RecordedPatch, Swap
from attention_core.models.hooks.passes import Tensors, forward, write_greedily
from attention_core.models.hooks.patching import activation, output_with, restored, with_input
from attention_core.models.hooks.recording import to_numpy
from attention_core.models.hooks.shortcuts import Shortcuts, taking

_SCORED_AT_ONCE = 8_000_000  # logits; those of a whole text can take 200 MB


def logits_at(
    network: Any, tensors: Tensors, position: int, probe: Probe, shortcuts: Shortcuts | None = None
) -> Floats:
    """(batch, vocabulary or classes)."""
    shortcuts = shortcuts or Shortcuts()
    shortcuts.positions = slice(position, position + 1)
    logits = _logits(network, tensors, probe, shortcuts)
    return to_numpy(logits if logits.ndim == 2 else logits[:, 0])


def mean_surprise(network: Any, tensors: Tensors, probe: Probe) -> float:
    """The mean of -log p(next token) over a text."""
    ids = tensors["input_ids"][0]
    chunk = max(1, _SCORED_AT_ONCE // network.config.vocab_size)
    shortcuts, total = Shortcuts(remember=True), 0.0
    for start in range(0, len(ids) - 1, chunk):
        shortcuts.positions = slice(start, min(start + chunk, len(ids) - 1))
        logits = _logits(network, tensors, probe, shortcuts)[0]
        total += torch.nn.functional.cross_entropy(
            logits, ids[1:][shortcuts.positions].to(logits.device), reduction="sum"
        ).item()
        shortcuts.skip_below = len(shortcuts.remembered)  # later chunks need only the prediction head
    return total / (len(ids) - 1)


def continuation(network: Any, tensors: Tensors, probe: Probe, count: int) -> list[int]:
    # A sliding-window cache drops old keys, after which a mask could not tell their positions.
    use_cache = not getattr(network.config, "sliding_window", None)
    with probing(probe):
        ids = write_greedily(network, tensors, count, use_cache=use_cache)
    return ids[tensors["input_ids"].shape[1] :]


def probe_for(interventions: Sequence[Intervention], card: Card) -> Probe:
    layers, heads = card.shape()
    patches = [each for each in interventions if isinstance(each, RecordedPatch)]
    others = [each for each in interventions if not isinstance(each, RecordedPatch)]

    def probe(call: Call) -> Tensor:
        for patch in patches:
            if patch.site in ("query", "key", "value"):
                value = torch.where(_is_patched(patch, call), patch.kept[call.index][0], activation(call, patch.site))
                call = with_input(call, patch.site, value)
        output = unpatched(call)
        for patch in patches:
            if patch.site in ("output", "weights"):
                patched = output_with(call, patch.site, restored(call, patch.site, patch.kept[call.index]))
                output = torch.where(_is_patched(patch, call), patched, output)
        return output

    def unpatched(call: Call) -> Tensor:
        layer = call.index % layers  # generation goes round the layers once for each token
        here = [
            [each for each in others if each.heads is None or (layer, head) in map(tuple, each.heads)]
            for head in range(heads)
        ]
        if all(changes == here[0] for changes in here):
            return _changed(call, here[0])
        return torch.cat([_changed(call.one_head(head), changes) for head, changes in enumerate(here)], dim=1)

    return probe


def _is_patched(patch: RecordedPatch, call: Call) -> Tensor:
    """(heads, n, 1)."""
    is_patched = call.q.new_zeros((*call.q.shape[1:3], 1), dtype=torch.bool)
    heads = [head for layer, head in patch.heads if layer == call.index]
    is_patched[heads, slice(None) if patch.position is None else patch.position] = True
    return is_patched


def _changed(call: Call, changes: Sequence[Intervention]) -> Tensor:
    n, m = call.q.shape[-2], call.k.shape[-2]
    for change in changes:
        if isinstance(change, Swap):
            bias = None if call.bias is None else call.bias / change.temperature
            call = replace(call, scale=(call.scale if change.scaled else 1.0) / change.temperature, bias=bias)
        if (allowed := _allowed(change, n, m)) is not None:
            further = torch.where(torch.tensor(allowed, device=call.q.device), 0.0, BLOCKED)[None, None]
            call = replace(call, mask=further if call.mask is None else torch.minimum(call.mask, further))
    output = call.output()
    if changes and call.mask is not None:
        output *= (call.mask > BLOCKED / 2).any(dim=-1, keepdim=True)  # a softmax would make a blocked row uniform
    for change in changes:
        if isinstance(change, Ablate):
            output[:] = _ablated(output, change.mode)
    return output


def _allowed(change: Intervention, n: int, m: int) -> Bools | None:
    queries, keys = np.arange(m - n, m), np.arange(m)  # with a KV cache, the queries are the last n positions
    if isinstance(change, Block):
        return ~((keys == change.key) & (change.query is None or queries[:, None] == change.query)) & np.ones(
            (n, 1), bool
        )
    if isinstance(change, Swap) and change.mask is not None:
        change.mask.check_size(m, m)
        return change.mask.tile(queries, keys).reshape(n, m)
    return None


def _ablated(output: Tensor, mode: str) -> Tensor | float:
    return output.mean(dim=-2, keepdim=True) if mode == "mean" else 0.0


def _logits(network: Any, tensors: Tensors, probe: Probe, shortcuts: Shortcuts) -> Tensor:
    shortcuts.has_cut_positions = False
    with probing(probe, first_index=shortcuts.skip_below), taking(shortcuts):
        logits = forward(network, tensors, with_head=True).logits
    return logits if logits.ndim == 2 or shortcuts.has_cut_positions else logits[:, shortcuts.positions]
