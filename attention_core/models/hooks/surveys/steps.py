"""What every module took and gave in a trial pass, and the tests by which a survey recognises one."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn import Module
from transformers.pytorch_utils import Conv1D

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    """One call of a module. Its tensors are (tokens, features)."""

    module: Module
    took: Tensor | None
    gave: Tensor
    extra_outputs: int | None = None

    @property
    def is_norm(self) -> bool:
        return "Norm" in type(self.module).__name__

    @property
    def is_linear(self) -> bool:
        return isinstance(self.module, torch.nn.Linear | Conv1D)


class NoFitError(Exception):
    """No module's numbers fit."""


@contextmanager
def noting(network: Any, steps: list[Step]) -> Iterator[None]:
    def rows(value: Any) -> Tensor | None:
        is_numbers = isinstance(value, Tensor) and value.is_floating_point() and value.ndim > 1
        return value.flatten(0, -2).clone() if is_numbers else None

    def note(module: Module, inputs: tuple[Any, ...], output: Any) -> None:
        is_tuple = isinstance(output, tuple)
        gave = rows(output[0] if is_tuple else output)
        if gave is not None:
            steps.append(Step(module, rows(inputs[0]) if inputs else None, gave, len(output) - 1 if is_tuple else None))

    with ExitStack() as hooks:
        for module in network.modules():
            hooks.enter_context(module.register_forward_hook(note))
        yield


def first(found: Iterator[T]) -> T:
    for each in found:
        return each
    raise NoFitError


def same(a: Tensor | None, b: Tensor, tolerance: float = 1e-4) -> bool:
    return a is not None and a.shape == b.shape and bool((a - b).norm() <= tolerance * b.norm())


def ratio(a: Tensor, b: Tensor) -> float:
    """The c that brings c * b nearest to a."""
    a, b = a.cpu().double(), b.cpu().double()
    return float(f"{(a * b).sum() / b.square().sum():.6g}")


def is_multiple(a: Tensor, b: Tensor) -> bool:
    return same(ratio(a, b) * b, a, 1e-3)
