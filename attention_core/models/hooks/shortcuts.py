"""Ways to do less work in a forward pass. They are fitted once, to our own copy of the modules."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from transformers.pytorch_utils import Conv1D


@dataclass
class Shortcuts:
    """What this thread's pass may leave out."""

    positions: slice | None = None  # predict at these only
    has_cut_positions: bool = False  # the model took that shortcut
    skip_below: int = 0  # these layers are unchanged, so their output comes from `remembered`
    batch: int = 1
    remembered: dict[int, Any] = field(default_factory=dict)  # each layer's output
    remember: bool = False


_active: ContextVar[Shortcuts | None] = ContextVar("shortcuts", default=None)


@contextmanager
def taking(shortcuts: Shortcuts) -> Iterator[None]:
    token = _active.set(shortcuts)
    try:
        yield
    finally:
        _active.reset(token)


def fit_prediction_shortcut(network: Any) -> None:
    """Scoring the whole vocabulary at every position costs as much as several layers."""

    def cut_positions(module: torch.nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...] | None:
        active = _active.get()
        if active is None or active.positions is None or inputs[0].ndim != 3:
            return None
        active.has_cut_positions = True
        return (inputs[0][:, active.positions], *inputs[1:])

    vocabulary = network.get_output_embeddings()
    if vocabulary is not None:
        vocabulary.register_forward_pre_hook(cut_positions)


def fit_layer_shortcut(network: Any, attention_paths: Sequence[str]) -> None:
    """Let a pass reuse the layers below a change. It does nothing if the layers are not a plain list, as in ALBERT."""
    for path, blocks in network.named_modules():
        if isinstance(blocks, torch.nn.ModuleList) and len(blocks) == len(attention_paths):
            owns_each = all(name.startswith(f"{path}.{i}.") for i, name in enumerate(attention_paths))
            if owns_each:
                for index, block in enumerate(blocks):
                    block.forward = partial(_run_or_reuse, block.forward, index)
                return


def _run_or_reuse(forward: Callable[..., Any], index: int, *args: Any, **kwargs: Any) -> Any:
    active = _active.get()
    if active is not None and index < active.skip_below:
        return _repeated(active.remembered[index], active.batch)
    output = forward(*args, **kwargs)
    if active is not None and active.remember:
        active.remembered[index] = _repeated(output, 1)  # a copy: the next layer may write into its input
    return output


def _repeated(output: Any, batch: int) -> Any:
    if isinstance(output, tuple):
        return tuple(_repeated(part, batch) for part in output)
    return torch.cat([output] * batch) if isinstance(output, Tensor) else output


def fit_faster_linear_layers(network: Any) -> None:
    """Send float32 linear layers to oneDNN, which on AMD processors is twice as fast as PyTorch's default."""
    if network.device.type != "cpu" or not _onednn_works():
        return
    for module in network.modules():
        if type(module) in (torch.nn.Linear, Conv1D):
            module.forward = partial(_linear, module)


def _linear(module: Any, x: Tensor) -> Tensor:
    weight = module.weight.T if isinstance(module, Conv1D) else module.weight
    if x.requires_grad:  # the oneDNN operator has no gradient
        return torch.nn.functional.linear(x, weight, module.bias)
    return torch.ops.mkldnn._linear_pointwise(x, weight, module.bias, "none", [], "")


@cache
def _onednn_works() -> bool:
    """The operator is private to PyTorch, so try it before relying on it."""
    if torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return False
    x, weight = torch.arange(24.0).view(1, 3, 8).sin(), torch.arange(40.0).view(5, 8).cos()
    try:
        result = torch.ops.mkldnn._linear_pointwise(x, weight, None, "none", [], "")
    except (AttributeError, RuntimeError):
        return False
    return torch.allclose(result, x @ weight.T, atol=1e-5)
