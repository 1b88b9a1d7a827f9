"""Splitting one attention score among the parts that wrote its query, or its keys.

With every norm's scale held as it was in the run, the score is linear in the stream. So it is pulled back to one
direction at each position, and a part's share is what it wrote along those directions.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Literal

import torch
from torch import Tensor

from attention_core.models.card import Head
from attention_core.models.hooks.capture import BLOCKED, Call, Finished, probing
from attention_core.models.hooks.passes import Tensors, forward
from attention_core.models.hooks.reading.linear_parts import bias_of, matrix_of
from attention_core.models.hooks.reading.sites import Block, Site, Sites, tapping
from attention_core.models.hooks.silencing import gates_without, silenced

Side = Literal["query", "key"]


@dataclass(frozen=True)
class Reached:
    """A pass as far as one layer's attention. Each tensor is (n, width). It keeps no part of the model."""

    call: Call
    embedding: Tensor
    positions: Tensor | None  # their share of the embedding, if the model adds them
    heads: list[Tensor]  # of each earlier layer: the heads' outputs side by side
    mlps: list[Tensor]
    stream: Tensor  # that enters the layer


@dataclass(frozen=True)
class Lead:
    """A key's score less the mean score of the keys that the query may see. The softmax ignores that mean."""

    value: float
    weight: float  # the attention that the key gets
    mix: Tensor  # (n,): the lead is the sum of mix * (q · k) over the keys, plus `from_position_bias`
    from_position_bias: float


@dataclass(frozen=True)
class Shares:
    embedding: float
    positions: float  # included in `embedding`
    heads: Tensor  # (earlier layers, heads)
    mlps: Tensor  # (earlier layers,)
    output_biases: float  # which earlier layers add to the stream beside their heads
    own_bias: float  # of this layer's norm and matrix


def reach(network: Any, tensors: Tensors, layer: int, off: Collection[Head] = ()) -> Reached:
    kept: dict[Site, list[Tensor]] = defaultdict(list)
    calls = []

    def keep(site: Site, at: int, value: Tensor) -> None:
        if site in ("position", "heads", "mlp") or (site == "entering" and at in (0, layer)):
            kept[site].append(value[0].clone())

    def stop(call: Call) -> Tensor:
        if call.index < layer:
            output = call.fused_output()
            return silenced(output, gates_without(off, call.index, output)) if off else output
        sinks = None if call.sinks is None else call.sinks.clone()
        calls.append(replace(call, module=torch.nn.Identity(), sinks=sinks))
        raise Finished

    with tapping(keep), probing(stop):
        forward(network, tensors)
    positions = kept["position"][0] if kept["position"] else None
    return Reached(calls[0], kept["entering"][0], positions, kept["heads"], kept["mlp"], kept["entering"][-1])


def lead_of(call: Call, head: int, query: int, key: int) -> Lead | None:
    """None if the mask hides the key from the query."""
    one = call.one_head(head)
    scaled = one.k[0, 0] @ one.q[0, 0, query] * one.scale  # (n,)
    n = len(scaled)
    mask, bias = (
        scaled.new_zeros(n) if each is None else each[0, 0].expand(n, n)[query] for each in (one.mask, one.bias)
    )
    allowed = mask > BLOCKED / 2
    if not allowed[key]:
        return None
    contrast = -allowed.float() / allowed.sum()
    contrast[key] += 1
    capped = one.softcap * (scaled / one.softcap).tanh() if one.softcap else scaled
    held = torch.where(scaled == 0, 1, capped / scaled)  # a soft cap is held fixed, as a norm's scale is
    logits = capped + bias
    rivals = logits[allowed] if one.sinks is None else torch.cat([logits[allowed], one.sinks])
    weight = (logits[key] - rivals.logsumexp(0)).exp()
    return Lead(float(contrast @ logits), float(weight), contrast * held * one.scale, float(contrast @ bias))


@torch.inference_mode()
def shares_of(sites: Sites, reached: Reached, head: int, query: int, lead: Lead, side: Side) -> Shares:
    call, found = reached.call, sites.blocks[reached.call.index].projections
    assert found is not None
    q, k = call.q[0, head, query], call.k[0, found.kv_head(head)]  # (d,) and (n, d), as rotated
    if side == "query":
        rows, projection, slot, handed, wanted = slice(query, query + 1), found.q, head, call.q, (lead.mix @ k)[None]
    else:
        rows, projection, slot, handed, wanted = (
            slice(None),
            found.k,
            found.kv_head(head),
            call.k,
            lead.mix[:, None] * q,
        )
    stream = reached.stream[rows]
    read = found.read(stream)

    directions = wanted.new_zeros(len(read), *projection.columns.shape)  # (rows, heads, d)
    directions[:, slot] = wanted
    if found.rotary is not None:
        angles = found.rotary.angles_between(projection(read), handed[0, :, rows].transpose(0, 1))
        directions = found.rotary.turned(directions, -angles)
    directions, own_bias = projection.pulled_back(directions, read)  # (rows, width)
    if found.norm is not None:
        own_bias = own_bias + (directions @ found.norm.bias).sum()
        directions = found.norm.pulled_back(directions, stream)

    def along(written: Tensor) -> Tensor:
        return (written[rows] * directions).sum()

    heads, output_biases = directions.new_zeros(call.index, call.q.shape[1]), 0.0
    mlps = directions.new_zeros(call.index)
    for layer, block in enumerate(sites.blocks[: call.index]):
        heads[layer], from_bias = _by_head(block, reached.heads[layer][rows], directions, call.q.shape[1])
        mlps[layer] = block.multiplier * along(reached.mlps[layer])
        output_biases += from_bias
    positions = 0.0 if reached.positions is None else float(along(reached.positions))
    embedding = float(along(reached.embedding))
    return Shares(embedding, positions, heads, mlps, output_biases, float(own_bias) + lead.from_position_bias)


def _by_head(block: Block, outputs: Tensor, directions: Tensor, heads: int) -> tuple[Tensor, float]:
    """What each head of a block wrote along the directions (heads,), and what its biases did."""
    matrix, bias = matrix_of(block.output_matrix), bias_of(block.output_matrix)
    directions, from_bias = block.multiplier * directions, 0.0
    if (norm := block.output_norm) is not None:
        from_bias = float((directions @ norm.bias).sum())
        directions = norm.pulled_back(directions, outputs @ matrix + bias)
    by_head = (directions @ matrix.T * outputs).sum(0).view(heads, -1).sum(1)
    return by_head, from_bias + float((directions @ bias).sum())
