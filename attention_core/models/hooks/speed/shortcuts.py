"""Ways to do less work in a forward pass. They are fitted once, to our own copy of the modules.

A caller says beforehand what its pass may leave out, as `Shortcuts`, and `read_logits` sees to the rest.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from attention_core.models.checkpoints.narrow import NarrowLinear
from attention_core.models.hooks.capture import Call, Probe
from attention_core.models.hooks.speed import onednn

_ALL, _NONE = slice(None), slice(0)


@dataclass(frozen=True)
class Shortcuts:
    """What one pass may leave out. Whatever is left out comes back as 0."""

    reused: Sequence[Any] = ()  # the outputs of the first layers, from `remembering`; those layers do not run
    known: Container[int] = ()  # the probe knows these layers' outputs, so they compute no Q, K or V
    rows: Mapping[int, slice] = field(default_factory=dict)  # after this layer's attention, only these positions
    answers: Sequence[int] | None = None  # only these tokens' logits


@dataclass
class _Pass:
    shortcuts: Shortcuts
    shape: tuple[int, ...]  # (texts, n)
    read_at: slice  # the positions whose logits are wanted
    rows: slice  # that the linear layers compute just now


_active: ContextVar[_Pass | None] = ContextVar("shortcuts", default=None)
_remembered: ContextVar[list[Any] | None] = ContextVar("remembered", default=None)


@contextmanager
def taking(shortcuts: Shortcuts, shape: tuple[int, ...], read_at: slice, probe: Probe) -> Iterator[Probe]:
    """Gives the probe to use, which also keeps track of how far the pass has come."""
    now = _Pass(shortcuts, shape, read_at, _ALL)

    def tracked(call: Call) -> Tensor:
        now.rows = shortcuts.rows.get(call.index, _ALL)
        return probe(call)

    token = _active.set(now)
    try:
        yield tracked
    finally:
        _active.reset(token)


@contextmanager
def remembering() -> Iterator[list[Any]]:
    """Collects each layer's output during one pass. It stays empty if the model's layers cannot be reused."""
    outputs: list[Any] = []
    token = _remembered.set(outputs)
    try:
        yield outputs
    finally:
        _remembered.reset(token)


def fit_prediction_shortcut(network: Any) -> None:
    """Scoring the whole vocabulary at every position costs as much as several layers."""
    vocabulary = network.get_output_embeddings()
    if vocabulary is not None:
        vocabulary.forward = partial(_score_what_is_read, vocabulary.forward, vocabulary)
    elif getattr(network.config, "pad_token_id", 0) is None:
        network.config.pad_token_id = -1  # without one, a GPT-2 classifier refuses even texts of equal length


def _score_what_is_read(forward: Callable[[Tensor], Tensor], vocabulary: Any, x: Tensor) -> Tensor:
    now = _active.get()
    if now is None or x.ndim != 3:
        return forward(x)
    x = x[:, now.read_at]
    if now.shortcuts.answers is None or type(vocabulary) is not torch.nn.Linear:
        return forward(x)
    ids, logits = list(now.shortcuts.answers), x.new_zeros(*x.shape[:-1], vocabulary.out_features)
    bias = None if vocabulary.bias is None else vocabulary.bias[ids]
    logits[..., ids] = torch.nn.functional.linear(x, vocabulary.weight[ids], bias)
    return logits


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
    now, remembered = _active.get(), _remembered.get()
    if now is not None and index < len(now.shortcuts.reused):
        return _copied(now.shortcuts.reused[index], now.shape[0])
    if now is not None and index in now.shortcuts.known:
        now.rows = _NONE  # until the probe has given the heads' output
    output = forward(*args, **kwargs)
    if remembered is not None:
        remembered.append(_copied(output))  # the next layer may write into its input
    return output


def _copied(output: Any, texts: int = 0) -> Any:
    """Repeated, if that is what it takes to have so many texts."""
    if isinstance(output, tuple):
        return tuple(_copied(part, texts) for part in output)
    return torch.cat([output] * max(1, texts // len(output))) if isinstance(output, Tensor) else output


def fit_faster_linear_layers(network: Any) -> None:
    """Let linear layers use oneDNN and leave out positions, and give GPT-2's GELU one step in place of eight."""
    has_onednn = network.device.type == "cpu" and onednn.works()
    for module in network.modules():
        if type(module) in (torch.nn.Linear, Conv1D):
            module.forward = partial(_linear, onednn.linear if has_onednn else torch.nn.functional.linear, module)
        elif type(module) is NarrowLinear and has_onednn:
            module.product = onednn.linear
        elif type(module) is NewGELUActivation:
            module.forward = partial(torch.nn.functional.gelu, approximate="tanh")


def _linear(product: Callable[..., Tensor], module: Any, x: Tensor) -> Tensor:
    weight, now = module.weight.T if isinstance(module, Conv1D) else module.weight, _active.get()
    if now is None or now.rows == _ALL or x.shape[:-1] != now.shape:
        return product(x, weight, module.bias)
    output = x.new_zeros(*x.shape[:-1], len(weight))
    if now.rows != _NONE:
        output[:, now.rows] = product(x[:, now.rows].contiguous(), weight, module.bias)
    return output
