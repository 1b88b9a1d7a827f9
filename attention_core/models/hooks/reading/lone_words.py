"""Words as a head would meet them if no attention had mixed them.

A model's first MLP acts as part of its embedding (McDougall et al. 2023). So for every layer but the first, a word is
what leaves the first block when that block's attention adds nothing.
"""

from typing import Any

import torch
from torch import Tensor

from attention_core.models.hooks.capture import Call, Finished, probing
from attention_core.models.hooks.passes import forward
from attention_core.models.hooks.reading.sites import Site, tapping


def unmixed(network: Any, ids: Tensor, layer: int, with_positions: bool = False) -> Tensor:
    """(texts, n) -> (texts, n, width), for a head of this layer."""
    kept = []

    def tap(site: Site, _: int, value: Tensor) -> Tensor | None:
        if site == ("leaving" if layer else "entering"):
            kept.append(value)
            raise Finished
        return torch.zeros_like(value) if site == "attention" or (site == "position" and not with_positions) else None

    with tapping(tap), probing(Call.fused_output):
        forward(network, {"input_ids": ids, "attention_mask": torch.ones_like(ids)})
    return kept[0]
