"""Interventions, turned into the probe that carries them out during a pass."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attention_core import formulas
from attention_core.arrays import Bools, Ints
from attention_core.masks import Combined, Explicit, Mask, Not, as_mask
from attention_core.models.card import Card
from attention_core.models.hooks.capture import BLOCKED, Call, Probe
from attention_core.models.hooks.changing.activations import Kept, activation, output_with, restored, with_input
from attention_core.models.hooks.changing.interventions import Ablate, Block, Intervention, Patch, Rescore, Swap
from attention_core.models.hooks.logits import Place
from attention_core.models.hooks.silencing import silenced


@dataclass(frozen=True, eq=False)
class Donation:
    """A patch whose other text has been run."""

    patch: Patch
    kept: Sequence[Kept]  # that site of each layer


def probe_for(
    interventions: Sequence[Intervention], card: Card, place: Place, donations: Sequence[Donation] = ()
) -> Probe:
    """Positions in an intervention are the prompt's. `place` says where the answer's tokens lie among them."""
    layers, heads = card.shape()
    changes = [each for each in interventions if not isinstance(each, Patch)]

    def probe(call: Call) -> Tensor:
        for each in donations:
            if (site := each.patch.site) in ("query", "key", "value"):
                value = torch.where(
                    _is_patched(each.patch, call, place), each.kept[call.index][0], activation(call, site)
                )
                call = with_input(call, site, value)
        output = unpatched(call)
        for each in donations:
            if (site := each.patch.site) in ("output", "weights"):
                patched = output_with(call, site, restored(call, site, each.kept[call.index]))
                output = torch.where(_is_patched(each.patch, call, place), patched, output)
        return output

    def unpatched(call: Call) -> Tensor:
        layer = call.index % layers  # generation goes round the layers once for each token
        here = [
            [each for each in changes if each.heads is None or (layer, head) in map(tuple, each.heads)]
            for head in range(heads)
        ]

        def changed(part: Call, own: Sequence[Intervention]) -> Tensor:
            if rescores := [each for each in own if isinstance(each, Rescore)]:
                length = max(call.k.shape[-2], place.added.start)  # a long prompt is read a stretch at a time
                part = replace(part, rescore=partial(_rescored, rescores, layer=layer, heads=heads, length=length))
            return _changed(part, own, place)

        if all(own == here[0] for own in here):
            return changed(call, here[0])
        return torch.cat([changed(call.one_head(head), own) for head, own in enumerate(here)], dim=1)

    return probe


def _is_patched(patch: Patch, call: Call, place: Place) -> Tensor:
    """(heads, n, 1)."""
    is_patched = call.q.new_zeros((*call.q.shape[1:3], 1), dtype=torch.bool)
    heads = [head for layer, head in patch.heads if layer == call.index]
    at = slice(None) if patch.position is None else int(place.prompt_positions(call.q.shape[2])[patch.position])
    is_patched[heads, at] = True
    return is_patched


def _changed(call: Call, changes: Sequence[Intervention], place: Place) -> Tensor:
    n, m = call.q.shape[-2], call.k.shape[-2]
    for change in changes:
        if isinstance(change, Swap):
            bias = None if call.bias is None else call.bias / change.temperature
            call = replace(call, scale=(call.scale if change.scaled else 1.0) / change.temperature, bias=bias)
        if (allowed := _allowed(change, n, m, place)) is not None:
            further = torch.where(torch.tensor(allowed, device=call.q.device), 0.0, BLOCKED)[None, None]
            call = replace(call, mask=further if call.mask is None else torch.minimum(call.mask, further))
    output = call.output()
    if changes and call.mask is not None:
        output *= (call.mask > BLOCKED / 2).any(dim=-1, keepdim=True)  # a softmax would make a blocked row uniform
    for change in changes:
        if isinstance(change, Ablate):
            output = silenced(output, 0.0, change.mode, place)
    return output


def _rescored(rescores: Sequence[Rescore], call: Call, logits: Tensor, **numbers: Any) -> Tensor:
    head = call.first_head + np.arange(logits.shape[1])[:, None, None]
    for each in rescores:
        logits = formulas.rescored(each.formula, logits, logits > BLOCKED / 2, head=head, library=torch, **numbers)
    return logits


def _allowed(change: Intervention, n: int, m: int, place: Place) -> Bools | None:
    queries, keys = np.arange(m - n, m), np.arange(m)  # with a KV cache, the queries are the last n positions
    if isinstance(change, Block):
        own = place.prompt_positions(max(m, place.added.start))  # a long prompt is read a stretch at a time
        is_stopped = (
            np.ones(n, bool) if change.query is None else np.isin(queries, own[np.ravel(change.query).astype(int)])
        )
        return ~(is_stopped[:, None] & np.isin(keys, own[np.ravel(change.key).astype(int)]))
    if isinstance(change, Swap) and change.mask is not None:
        in_prompt = np.cumsum([position not in place.added for position in keys]) - 1
        return _stretched(as_mask(change.mask), in_prompt).tile(queries, keys).reshape(n, m)
    return None


def _stretched(mask: Mask, in_prompt: Ints) -> Mask:
    """A rule goes on over the answer. An array ends with the prompt, so the answer takes after the token before it."""
    if isinstance(mask, Explicit):
        return Explicit(mask.tile(in_prompt, in_prompt))
    if isinstance(mask, Combined):
        return type(mask)(_stretched(mask.first, in_prompt), _stretched(mask.second, in_prompt))
    return Not(_stretched(mask.opposite, in_prompt)) if isinstance(mask, Not) else mask
