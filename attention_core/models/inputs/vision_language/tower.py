"""The vision tower: the layers that a picture goes through before the language model reads it."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import torch
from torch import Tensor

from attention_core.models.hooks.passes import on_device

# While this holds a list, the layers hand on their input unchanged, and add it to the list.
_skipped: ContextVar[list[Tensor] | None] = ContextVar("skipped", default=None)


class Tower:
    def __init__(self, network: Any) -> None:
        self._network, module = network, network.get_encoder(modality="image")
        config = module.config
        self.layers = getattr(config, "num_hidden_layers", None) or config.depth
        self.heads = getattr(config, "num_attention_heads", None) or config.num_heads
        self.weights = sum(each.numel() for each in module.parameters())
        lists = (each for each in module.modules() if isinstance(each, torch.nn.ModuleList))
        for block in next(each for each in lists if len(each) == self.layers):
            block.forward = partial(_run_or_skip, block.forward)

    def tokens(self, inputs: Mapping[str, Any]) -> Tensor:
        """(the picture's tokens, the language model's width), from what the processor gave."""
        encode = self._network.base_model.get_image_features
        wanted = {name: inputs[name] for name in inspect.signature(encode).parameters if name in inputs}
        found = encode(**on_device(self._network, wanted), return_dict=True).pooler_output
        return torch.cat([each.reshape(-1, each.shape[-1]) for each in found])

    def unmixed_tokens(self, inputs: Mapping[str, Any], pixel_values: Tensor) -> Tensor:
        """Without the layers, each token depends on its own patches alone."""
        with without_layers():
            return self.tokens({**inputs, "pixel_values": pixel_values})

    def patches(self, inputs: Mapping[str, Any], pixel_values: Tensor) -> Tensor:
        """(the tower's own tokens, its width): what enters its first layer."""
        with without_layers() as entered:
            self.tokens({**inputs, "pixel_values": pixel_values})
        return entered[0].flatten(end_dim=-2)


@contextmanager
def without_layers() -> Iterator[list[Tensor]]:
    entered: list[Tensor] = []
    token = _skipped.set(entered)
    try:
        yield entered
    finally:
        _skipped.reset(token)


def _run_or_skip(forward: Callable[..., Tensor], hidden_states: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    if (entered := _skipped.get()) is not None:
        entered.append(hidden_states)
        return hidden_states
    return forward(hidden_states, *args, **kwargs)
