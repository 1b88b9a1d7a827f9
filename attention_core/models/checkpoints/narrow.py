"""Weights that stay in bfloat16, as their file has them, and are widened to float32 each time that they are used.

Widening is exact, so every result is that of float32. It is slow where a matrix meets one token at a time, so it is
kept for those that do not: the vision tower, which meets a thousand patches at once, and the table of embeddings.
That brings SmolVLM from 1,026 MB to 785.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import safetensors
import torch
from torch import Tensor

from attention_core.models.checkpoints.parts import wraps_a_language_model


class NarrowLinear(torch.nn.Linear):
    product: Callable[..., Tensor] = staticmethod(torch.nn.functional.linear)  # or a faster one

    def forward(self, x: Tensor) -> Tensor:
        return self.product(x, self.weight.float(), self.bias)


class _Embedding(torch.nn.Embedding):
    def forward(self, ids: Tensor) -> Tensor:
        return super().forward(ids).float()


def applies(config: Any, dtype: str) -> bool:
    is_stored_narrow = getattr(config, "dtype", None) == torch.bfloat16
    return dtype == "float32" and is_stored_narrow and wraps_a_language_model(config)


def files_are_narrow(folder: Path) -> bool:
    """The config says what the model was trained in, which is not always what was saved."""
    files = [safetensors.safe_open(file, "numpy") for file in folder.glob("model*.safetensors")]
    return all(file.get_slice(name).get_dtype() == "BF16" for file in files for name in file.keys())  # noqa: SIM118


def saved_bytes(network: Any) -> int:
    return 2 * sum(module.weight.numel() for module in _kept_narrow(network))


def widen_the_rest(network: Any) -> None:
    """`network` was loaded in bfloat16."""
    narrow = _kept_narrow(network)
    for module in narrow:
        module.__class__ = NarrowLinear if isinstance(module, torch.nn.Linear) else _Embedding
    kept = {id(module.weight) for module in narrow}
    for tensor in (*network.parameters(), *network.buffers()):
        if tensor.is_floating_point() and id(tensor) not in kept:
            tensor.data = tensor.data.float()


def has_narrow_weights(network: Any) -> bool:
    return any(isinstance(module, NarrowLinear) for module in network.modules())


def _kept_narrow(network: Any) -> list[Any]:
    table, vocabulary = network.get_input_embeddings(), network.get_output_embeddings()
    language = {vocabulary, *network.get_decoder().modules()}
    narrow: list[Any] = [each for each in network.modules() if type(each) is torch.nn.Linear and each not in language]
    is_tied = vocabulary is not None and vocabulary.weight is table.weight
    return narrow + [table] * (type(table) is torch.nn.Embedding and not is_tied)
