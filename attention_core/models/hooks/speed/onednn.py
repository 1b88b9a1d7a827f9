"""A float32 linear layer through oneDNN, where that is faster than PyTorch's default: by up to twice."""

import os
from collections.abc import Mapping
from functools import cache
from typing import Any

import torch
from torch import Tensor

_FEW_ROWS = 32

# oneDNN keeps compiled code for 1,024 shapes, about 300 MB, and every new size of batch brings several.
# It reads these at its first use.
for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(variable, "64")


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """x @ weight.T + bias. Gradients reach `x` alone."""
    return _WithGradient.apply(x, weight, bias) if x.requires_grad else _product(x, weight, bias)


@cache
def works() -> bool:
    """The operator is private to PyTorch, so try it before relying on it."""
    if torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return False
    x, weight = torch.arange(24.0).view(1, 3, 8).sin(), torch.arange(40.0).view(5, 8).cos()
    try:
        result = _product(x, weight, None)
    except (AttributeError, RuntimeError):
        return False
    return torch.allclose(result, x @ weight.T, atol=1e-5)


def _product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if x.shape[:-1].numel() <= _FEW_ROWS or _leads_on_many_rows(is_transposed=not weight.is_contiguous()):
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return torch.nn.functional.linear(x, weight, bias)


@cache
def _leads_on_many_rows(is_transposed: bool) -> bool:
    """PyTorch's default is tuned for Intel, and leaves an AMD processor's AVX-512 unused.

    A transposed matrix (GPT-2's, and any on the way back) halves oneDNN's speed, which only AVX-512 makes up for.
    """
    return "AMD" in processor().get("cpu_name", "") and (processor()["avx512_f"] or not is_transposed)


def processor() -> Mapping[str, Any]:
    """Its name and features. An older PyTorch tells none, which only costs some speed."""
    return getattr(torch.cpu, "get_capabilities", dict)()


class _WithGradient(torch.autograd.Function):
    """The operator has no gradient of its own. It is one more product, with the matrix transposed."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.weight = weight
        return _product(x, weight, bias).detach()  # not a view, which the model could not then write into

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _product(gradients[0].contiguous(), ctx.weight.T, None), None, None
