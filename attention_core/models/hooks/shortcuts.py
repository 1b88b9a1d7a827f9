"""Ways to do less work in a forward pass. They are fitted once, to our own copy of the modules."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from attention_core.models.hooks import onednn

_ALL, _NONE = slice(None), slice(0)


@dataclass
class Shortcuts:
    """What this thread's pass may leave out."""

    positions: slice | None = None  # predict at these only
    has_cut_positions: bool = False  # the model took that shortcut
    skip_below: int = 0  # these layers are unchanged, so their output comes from `remembered`
    batch: int = 1
    remembered: dict[int, Any] = field(default_factory=dict)  # each layer's output
    remember: bool = False
    answers: Sequence[int] | None = None  # only these tokens' logits are needed; the rest are left at 0
    shape: tuple[int, ...] | None = None  # (texts, n) of a pass that may leave out positions
    rows: slice = field(default_factory=lambda: _ALL)  # linear layers compute these positions, and give 0 elsewhere
    known: Container[int] = ()  # these layers' heads have a known output, so their Q, K and V are not computed

    def compute(self, rows: slice) -> None:
        """A probe says which positions matter from here on."""
        self.rows = _ALL if rows.stop is None and not rows.start else rows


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
        vocabulary.forward = partial(_score_answers, vocabulary.forward, vocabulary)
    elif getattr(network.config, "pad_token_id", 0) is None:
        network.config.pad_token_id = -1  # without one, a GPT-2 classifier refuses even texts of equal length


def _score_answers(forward: Callable[[Tensor], Tensor], vocabulary: Any, x: Tensor) -> Tensor:
    active = _active.get()
    if active is None or active.answers is None or type(vocabulary) is not torch.nn.Linear:
        return forward(x)
    ids, logits = list(active.answers), x.new_zeros(*x.shape[:-1], vocabulary.out_features)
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
    active = _active.get()
    if active is not None and index < active.skip_below:
        return _repeated(active.remembered[index], active.batch)
    if active is not None and index in active.known:
        active.rows = _NONE  # until the probe has given the heads' output
    output = forward(*args, **kwargs)
    if active is not None and active.remember:
        active.remembered[index] = _repeated(output, 1)  # a copy: the next layer may write into its input
    return output


def _repeated(output: Any, batch: int) -> Any:
    if isinstance(output, tuple):
        return tuple(_repeated(part, batch) for part in output)
    return torch.cat([output] * batch) if isinstance(output, Tensor) else output


def fit_faster_linear_layers(network: Any) -> None:
    """Let linear layers use oneDNN and leave out positions, and give GPT-2's GELU one step in place of eight."""
    has_onednn = network.device.type == "cpu" and onednn.works()
    for module in network.modules():
        if type(module) in (torch.nn.Linear, Conv1D):
            module.forward = partial(_linear, onednn.linear if has_onednn else torch.nn.functional.linear, module)
        elif type(module) is NewGELUActivation:
            module.forward = partial(torch.nn.functional.gelu, approximate="tanh")


def _linear(product: Callable[..., Tensor], module: Any, x: Tensor) -> Tensor:
    weight, active = module.weight.T if isinstance(module, Conv1D) else module.weight, _active.get()
    if active is None or active.rows == _ALL or x.shape[:-1] != active.shape:
        return product(x, weight, module.bias)
    output = x.new_zeros(*x.shape[:-1], len(weight))
    if active.rows != _NONE:
        output[:, active.rows] = product(x[:, active.rows].contiguous(), weight, module.bias)
    return output
