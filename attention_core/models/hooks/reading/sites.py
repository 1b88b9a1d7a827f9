"""The places beside attention where a pass can be read or changed. `surveys/sites.py` finds them.

The hooks are fitted once and do nothing by themselves: what happens at a site lives in a ContextVar.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import Module

from attention_core.models.hooks.passes import forward
from attention_core.models.hooks.reading.linear_parts import Norm, Unembedding
from attention_core.models.hooks.reading.projections import Projections

# Each is (batch, n, width), except "heads" (batch, n, heads * d_v) and "neurons" (batch, n, neurons).
# "attention" and "mlp" join the stream times `Block.multiplier`. "position" comes once, as layer 0.
Site = Literal["position", "entering", "heads", "attention", "neurons", "mlp", "leaving"]
Tap = Callable[[Site, int, Tensor], Tensor | None]  # (site, layer, value) -> a replacement, or None


@dataclass(frozen=True)
class Block:
    module: Module
    output_matrix: Module  # the linear layer that takes the heads' outputs side by side
    output_norm: Norm | None  # between that layer and the stream, as in Gemma 2
    mlp: Module  # its output is what the MLP adds
    down_matrix: Module | None  # the MLP's last linear layer; a mixture of experts has none
    multiplier: float
    extra_outputs: int | None  # how many values follow the stream, if the block returns a tuple
    norms_after: tuple[Norm, Norm] | None = None  # on the stream after attention's sum and the MLP's, as in BERT
    projections: Projections | None = None  # None if no matrices give the numbers that attention was handed


@dataclass(frozen=True)
class Sites:
    blocks: Sequence[Block]
    position_table: Module | None
    unembedding: Unembedding | None  # None where the parts do not sum to the logits


@dataclass
class _Pass:
    tap: Tap | None = None
    stream: Tensor | None = None  # if given, every block returns this and does no work
    blocks_entered: int = 0  # ALBERT reuses one module, so a layer is known by the order of the calls
    rows: tuple[int, ...] = ()  # (batch, n); OPT flattens them inside its MLP


_active: ContextVar[_Pass | None] = ContextVar("sites", default=None)


@contextmanager
def tapping(tap: Tap) -> Iterator[None]:
    """Show every site of this thread's passes to `tap`. It must copy what it keeps."""
    with _during(_Pass(tap)):
        yield


def read_out(network: Any, streams: Tensor) -> Tensor:
    """(rows, width) -> (rows, vocabulary or classes): the logits if each row had left the last block."""
    any_ids = torch.zeros((len(streams), 1), dtype=torch.long)
    with torch.inference_mode(), _during(_Pass(stream=streams[:, None].to(network.dtype))):
        tensors = {"input_ids": any_ids, "attention_mask": torch.ones_like(any_ids)}
        return forward(network, tensors, with_head=True).logits.reshape(len(streams), -1)


def fit_sites(sites: Sites) -> None:
    layers = len(sites.blocks)
    for block in {block.module: block for block in sites.blocks}.values():
        attention = block.output_norm.module if block.output_norm else block.output_matrix
        block.module.forward = partial(_run_or_pass_on, block.module.forward, block.extra_outputs)
        block.module.register_forward_pre_hook(partial(_at_input, "entering", layers))
        block.output_matrix.register_forward_pre_hook(partial(_at_input, "heads", layers))
        attention.register_forward_hook(partial(_at_output, "attention", layers))
        if block.down_matrix is not None:
            block.down_matrix.register_forward_pre_hook(partial(_at_input, "neurons", layers))
        block.mlp.register_forward_hook(partial(_at_output, "mlp", layers))
        block.module.register_forward_hook(partial(_at_output, "leaving", layers))
    if sites.position_table is not None:
        sites.position_table.register_forward_hook(partial(_at_output, "position", layers))


@contextmanager
def _during(state: _Pass) -> Iterator[None]:
    token = _active.set(state)
    try:
        yield
    finally:
        _active.reset(token)


def _run_or_pass_on(run: Callable[..., Any], extra_outputs: int | None, *args: Any, **kwargs: Any) -> Any:
    active = _active.get()
    if active is None or active.stream is None:
        return run(*args, **kwargs)
    return active.stream if extra_outputs is None else (active.stream, *[None] * extra_outputs)


def _at_input(site: Site, layers: int, module: Module, inputs: tuple[Any, ...]) -> tuple[Any, ...] | None:
    changed = _tapped(site, layers, inputs[0])
    return None if changed is None else (changed, *inputs[1:])


def _at_output(site: Site, layers: int, module: Module, inputs: tuple[Any, ...], output: Any) -> Any:
    if not isinstance(output, tuple):
        return _tapped(site, layers, output)
    changed = _tapped(site, layers, output[0])
    return None if changed is None else (changed, *output[1:])


def _tapped(site: Site, layers: int, value: Tensor) -> Tensor | None:
    active = _active.get()
    if active is None or active.tap is None:
        return None
    if site == "entering":
        active.blocks_entered += 1
        active.rows = tuple(value.shape[:2])
    if site == "position":  # one row may stand for the whole batch
        changed = active.tap(site, 0, value.reshape(-1, *value.shape[-2:]))
    else:
        changed = active.tap(site, (active.blocks_entered - 1) % layers, value.reshape(*active.rows, -1))
    return None if changed is None else changed.reshape(value.shape)
