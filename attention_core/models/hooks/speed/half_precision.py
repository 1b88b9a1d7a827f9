"""Running a network whose weights are bfloat16."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers.pytorch_utils import Conv1D

from attention_core.models.hooks.speed import onednn

_WIDENED_AT_ONCE = 4_000_000  # weights
_FEW_ROWS = 8  # with no more, widening the weights costs more than it saves


def fit(network: Any) -> None:
    network.register_forward_hook(_with_float32_logits)
    fit_wider_products(network)


def fit_wider_products(network: Any) -> None:
    """A processor with no bfloat16 arithmetic is far quicker if each matrix is widened, a slice at a time.

    One that has it also adds up in float32, so the result is the same.
    """
    if network.device.type != "cpu" or _has_native_products():
        return
    for module in network.modules():
        if type(module) in (torch.nn.Linear, Conv1D) and module.weight.dtype == torch.bfloat16:
            module.forward = partial(_linear, module)


@contextmanager
def without_rounding(network: Any) -> Iterator[None]:
    """Passes work in float32, so that a survey can prove its sums exactly. The network must not yet be shared.

    Each module's weights are widened only while it runs. Tables are too large for that, so their rows are.
    """
    narrow: dict[torch.nn.Module, dict[str, Any]] = {}

    def widen(module: torch.nn.Module, inputs: Any) -> None:
        narrow[module] = dict(module.named_parameters(recurse=False))
        for name, weight in narrow[module].items():
            setattr(module, name, torch.nn.Parameter(weight.float(), requires_grad=False))

    def restore(module: torch.nn.Module, inputs: Any, output: Any) -> None:
        for name, weight in narrow.pop(module, {}).items():
            setattr(module, name, weight)

    vocabulary = network.get_output_embeddings()  # of which a survey reads a few rows
    with ExitStack() as hooks:
        for module in network.modules():
            if isinstance(module, torch.nn.Embedding):
                hooks.enter_context(module.register_forward_hook(lambda _, __, rows: rows.float()))
            elif module is not vocabulary:
                hooks.enter_context(module.register_forward_pre_hook(widen))
                hooks.enter_context(module.register_forward_hook(restore, always_call=True))
        yield


def _has_native_products() -> bool:
    return any(onednn.processor().get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def _linear(module: Any, x: Tensor) -> Tensor:
    weight = module.weight.T if isinstance(module, Conv1D) else module.weight
    if x.shape[:-1].numel() <= _FEW_ROWS and weight.is_contiguous():
        return torch.nn.functional.linear(x, weight, module.bias)
    wide, step = x.float(), max(1, _WIDENED_AT_ONCE // weight.shape[1])
    product = onednn.linear if onednn.works() else torch.nn.functional.linear
    output = x.new_empty(*x.shape[:-1], len(weight))
    for start in range(0, len(weight), step):
        rows = slice(start, start + step)
        bias = None if module.bias is None else module.bias[rows].float()
        output[..., rows] = product(wide, weight[rows].float(), bias)
    return output


def _with_float32_logits(network: Any, inputs: Any, output: Any) -> None:
    """Probabilities and differences are then worked out without more rounding."""
    for name in ("logits", "start_logits", "end_logits"):
        if getattr(output, name, None) is not None:
            output[name] = output[name].float()
