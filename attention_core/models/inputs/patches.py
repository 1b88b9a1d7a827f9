"""Which token is which patch, found by changing patches and seeing which tokens change."""

from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from attention_core.models.checkpoints.refusals import unsupported
from attention_core.models.hooks.capture import Finished
from attention_core.models.hooks.passes import forward
from attention_core.models.hooks.surveys.attention import blocks_of
from attention_core.phrases import phrase


def extra_tokens(name: str, network: Any, pixel_values: Tensor) -> list[str]:
    """Labels for the tokens before the patches. A model is refused unless all the rest are patches in reading order."""
    config = network.config
    if config.model_type == "vit_mae":  # it would drop most patches and shuffle the rest, as it does in training
        network.base_model.embeddings.random_masking = lambda patches, noise=None: (patches, None, None)
    if hasattr(network, "embeddings"):  # it has no head, though DINOv3 gives the name of a base model to its layers
        network.base_model_prefix = ""
    patches, followed = _patch_numbers(network, pixel_values)
    count = len(followed) - patches
    if count < 0 or followed != [0] * count + list(range(1, patches + 1)):
        raise unsupported(name, config, phrase("its tokens are not the picture's patches in reading order"))
    registers = min(getattr(config, "num_register_tokens", 0), count)
    named = ["[CLS]", "[DIST]"][: min(count - registers, 2 if config.model_type == "deit" else 1)]
    return named + [f"[REG{i}]" for i in range(count - len(named))]


def _patch_numbers(network: Any, pixel_values: Tensor) -> tuple[int, list[int]]:
    """How many patches there are, and the one that each token follows, from 1. A token that follows none has 0.

    Picture b changes the patches whose number has bit b set. So eight pictures tell 196 patches apart.
    """
    side, (height, width) = network.config.patch_size, pixel_values.shape[-2:]
    if not isinstance(side, int) or not blocks_of(network)[1]:
        return 1, []
    rows, columns = height // side, width // side
    numbers = torch.zeros(height, width, dtype=torch.long)
    grid = torch.arange(1, rows * columns + 1).view(rows, columns)
    numbers[: rows * side, : columns * side] = grid.repeat_interleave(side, 0).repeat_interleave(side, 1)
    noise = torch.randn(pixel_values.shape, generator=torch.Generator().manual_seed(0))
    plain = _embedded(network, pixel_values)
    followed = torch.zeros(len(plain), dtype=torch.long)
    for bit in range((rows * columns).bit_length()):
        changed = _embedded(network, pixel_values + noise * (numbers >> bit & 1))
        followed += (changed != plain).any(dim=-1).long().cpu() << bit
    return rows * columns, followed.tolist()


def _embedded(network: Any, pixel_values: Tensor) -> Tensor:
    """(tokens, width): what enters the first layer."""
    seen = []

    def stop(block: torch.nn.Module, inputs: tuple[Any, ...], named: dict[str, Any]) -> None:
        seen.append(inputs[0] if inputs else named["hidden_states"])
        raise Finished

    first = blocks_of(network)[1][0]
    with first.register_forward_pre_hook(stop, with_kwargs=True), suppress(Finished), torch.inference_mode():
        forward(network, {"pixel_values": pixel_values})
    return seen[0][0]
