"""The memory that a pass with gradients takes, and so the longest input that can have one."""

from __future__ import annotations

from bisect import bisect_right
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from attention_core.models.devices import work_bytes
from attention_core.models.hooks.capture import Call, probing
from attention_core.models.hooks.passes import forward

if TYPE_CHECKING:
    from attention_core.models.model import Model

_SLACK = 1.7  # for the gradients in flight, and the gaps that the allocator leaves
_kept_per_token: WeakKeyDictionary[Model, int] = WeakKeyDictionary()


def gradient_bytes(model: Model, length: int) -> int:
    """About the most that a pass with gradients holds, for one input of `length` tokens."""
    layers, heads = model.card.shape()
    weights = 4 * heads * length**2  # every layer keeps its own, and the way back works on three more
    return int(_SLACK * (_bytes_per_token(model) * length + (layers + 3) * weights))


def longest_with_gradients(model: Model, more_per_token: int = 0) -> int:
    """The most tokens whose gradient fits in the memory for one job."""
    lengths, room = range(1, 100_000), work_bytes(model.network.device)
    return bisect_right(lengths, room, key=lambda n: gradient_bytes(model, n) + more_per_token * n)


def _bytes_per_token(model: Model) -> int:
    """Architectures differ severalfold, so count what a short pass keeps for the way back."""
    if model not in _kept_per_token:
        kept: dict[int, int] = {}

        def note(tensor: Tensor) -> None:
            if tensor.requires_grad:  # which leaves out the shared weights
                kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
                alive.append(tensor)  # or its address would be used again

        alive: list[Tensor] = []
        with probing(Call.output, gradients=True), torch.autograd.graph.saved_tensors_hooks(note, torch.as_tensor):
            tensors = dict(model.reader.trial_inputs())
            if "input_ids" in tensors:
                ids = tensors.pop("input_ids").to(model.network.device)
                tensors["inputs_embeds"] = model.network.get_input_embeddings()(ids)
            tensors["inputs_embeds" if "inputs_embeds" in tensors else "pixel_values"].requires_grad_()
            length = forward(model.network, tensors)[0].shape[1]
        alive.clear()  # their graph holds `note` and so this list: a circle that would keep the weights for ever
        layers, heads = model.card.shape()
        _kept_per_token[model] = max(sum(kept.values()) // length - 4 * layers * heads * length, 0)
    return _kept_per_token[model]
