"""One pass that keeps every stage for a window of the tokens, with some heads switched off."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from attention_core.models.card import Head
from attention_core.models.hooks.capture import BLOCKED, Call
from attention_core.models.hooks.logits import Place, read_logits
from attention_core.models.hooks.passes import Tensors, embeddings, to_numpy
from attention_core.models.hooks.reading.sites import Site, Sites, tapping
from attention_core.models.hooks.reading.stream import Stream
from attention_core.models.hooks.silencing import gates_without, silenced
from attention_core.models.layers import Layer


@dataclass(frozen=True)
class Followed:
    """Rows are the window's tokens, and then once more the token that the answer is read from."""

    stream: Stream
    words: Tensor  # (rows, embedding width)
    positions: Tensor | None  # the same, if the model adds them
    q: Tensor  # (layers, heads, rows, d_k)
    k: Tensor  # (layers, key/value heads, rows, d_k)
    v: Tensor
    weights: Tensor  # (layers, heads, rows, window + 1); the last column is all the keys outside the window
    neurons: Tensor | None  # (layers, rows, neurons)
    whole_layer: Layer | None  # with every key of the text


def follow_pass(
    network: Any,
    sites: Sites,
    tensors: Tensors,
    window: range,
    answer_at: int,
    off: Collection[Head] = (),
    whole_layer: int | None = None,
) -> Followed:
    rows, columns = torch.tensor([*window, answer_at], device=network.device), slice(window.start, window.stop)
    kept: dict[str, list[Tensor]] = defaultdict(list)
    whole: list[Layer] = []

    def keep(site: Site, layer: int, value: Tensor) -> None:
        multiplier = sites.blocks[layer].multiplier if site in ("attention", "mlp") else 1
        kept[site].append(multiplier * value[0, rows].float())

    def attend(call: Call) -> Tensor:
        ours = call.q.new_empty((call.q.shape[1], len(rows), call.k.shape[2]))

        def keep_rows(heads: slice, weights: Tensor) -> None:
            ours[heads] = weights[0, :, rows]

        output = call.output(keep_rows)
        inside = ours[..., columns]
        kept["weights"].append(torch.cat([inside, (ours.sum(-1) - inside.sum(-1))[..., None]], dim=-1))
        for name, value in (("q", call.q), ("k", call.k), ("v", call.v)):
            kept[name].append(value[0, :, rows])
        if call.index == whole_layer:
            whole.append(_layer_of(call))
        return silenced(output, gates_without(off, call.index, output)) if off else output

    with tapping(keep):
        logits = read_logits(network, tensors, Place(answer_at), attend)[0]
    stacked = {name: torch.stack(values) for name, values in kept.items()}
    return Followed(
        Stream(logits, *(stacked[site] for site in ("entering", "heads", "attention", "mlp", "leaving"))),
        words=embeddings(network, tensors)[0, rows].float(),
        positions=kept["position"][0] if kept["position"] else None,
        q=stacked["q"],
        k=stacked["k"],
        v=stacked["v"],
        weights=stacked["weights"],
        neurons=stacked["neurons"] if all(block.down_matrix is not None for block in sites.blocks) else None,
        whole_layer=whole[0] if whole else None,
    )


def _layer_of(call: Call) -> Layer:
    q, k, v = (to_numpy(tensor[0]) for tensor in (call.q, call.k, call.v))
    allowed = None if call.mask is None else to_numpy((call.mask[0, 0] > BLOCKED / 2).expand(q.shape[1], k.shape[1]))
    bias = None if call.bias is None else to_numpy(call.bias[0])
    sinks = None if call.sinks is None else to_numpy(call.sinks).copy()
    return Layer(q, k, v, call.scale, allowed, bias, call.softcap, sinks)
