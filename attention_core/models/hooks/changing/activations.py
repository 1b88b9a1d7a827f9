"""The places inside a head where another run's values can be put, and what the head then gives."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from torch import Tensor

from attention_core.models.hooks.capture import Call, Finished, probing
from attention_core.models.hooks.changing.interventions import HeadSite
from attention_core.models.hooks.passes import forward

Kept = tuple[Tensor, ...]  # what one layer of a run leaves behind for a later run to take
_FIELDS: dict[HeadSite, str] = {"query": "q", "key": "k", "value": "v"}


def activation(call: Call, site: HeadSite) -> Tensor:
    """(batch, heads, positions, width). Heads that share a key or a value each get their own copy."""
    if site in _FIELDS:
        shared: Tensor = getattr(call, _FIELDS[site])
        return shared.repeat_interleave(call.q.shape[1] // shared.shape[1], dim=1)
    return call.weights() if site == "weights" else call.output()


def with_input(call: Call, site: HeadSite, value: Tensor) -> Call:
    """The call with another query, key or value."""
    inputs = {field: value if name == site else activation(call, name) for name, field in _FIELDS.items()}
    return replace(call, q=inputs["q"], k=inputs["k"], v=inputs["v"])


def output_with(call: Call, site: HeadSite, value: Tensor) -> Tensor:
    """The heads' output if `value` stood at this site."""
    if site in _FIELDS:
        return with_input(call, site, value).output()
    return call.mix(value) if site == "weights" else value


def restored(call: Call, site: HeadSite, kept: Kept) -> Tensor:
    """The other run's activation. Weights grow with the square of the text, so their Q and K are kept instead."""
    return replace(call, q=kept[0], k=kept[1]).weights() if site == "weights" else kept[0]


def keep_site(network: Any, tensors: Mapping[str, Tensor], site: HeadSite, layers: int) -> list[Kept]:
    """One site of every layer."""
    kept: list[Kept] = []

    def keep(call: Call) -> Tensor:
        kept.append((call.q.clone(), call.k.clone()) if site == "weights" else (activation(call, site),))
        if len(kept) == layers:
            raise Finished
        return kept[-1][0] if site == "output" else call.output()

    with probing(keep):
        forward(network, tensors)
    return kept
