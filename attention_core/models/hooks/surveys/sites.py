"""Finding a model's sites by the numbers that flow through it, with no code per architecture.

One trial pass notes what every module took and gave. A module is a site if its numbers fit: what
attention and the MLP add must be exactly what the block added. Then the parts must sum to the logits.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn import Module
from transformers.pytorch_utils import Conv1D

from attention_core.models.card import Anatomy, Wiring
from attention_core.models.hooks.capture import Call, probing
from attention_core.models.hooks.passes import Tensors, forward
from attention_core.models.hooks.reading.linear_parts import Norm, Unembedding, matrix_of
from attention_core.models.hooks.reading.sites import Block, Sites
from attention_core.models.hooks.reading.stream import Stream, parts_of

T = TypeVar("T")
_PROVED_LOGITS = 256  # reading the whole unembedding would page in hundreds of megabytes


@dataclass(frozen=True)
class _Step:
    """One call of a module. Its tensors are (tokens, features)."""

    module: Module
    took: Tensor | None
    gave: Tensor
    extra_outputs: int | None = None


class _NoFitError(Exception):
    """No module's numbers fit."""


def survey_sites(network: Any, tensors: Tensors, attention_paths: Sequence[str]) -> tuple[Sites | None, Anatomy | None]:
    """Both are None if the blocks cannot be taken apart."""
    with torch.inference_mode():
        try:
            return _survey(network, tensors, attention_paths)
        except (_NoFitError, AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            return None, None  # the rest of the model still works


def _survey(network: Any, tensors: Tensors, attention_paths: Sequence[str]) -> tuple[Sites, Anatomy]:
    steps: list[_Step] = []
    calls: list[tuple[Call, Tensor, int]] = []  # with the heads' outputs side by side, and the steps so far

    def note(call: Call) -> Tensor:
        output = call.output()
        calls.append((call, output[0].transpose(0, 1).flatten(1), len(steps)))
        return output

    with _noting(network, steps), _with_few_words(network), probing(note):
        logits = forward(network, tensors, with_head=True).logits

    blocks, values, wirings, end = [], [], [], 0
    for path, (_, heads, start) in zip(attention_paths, calls, strict=True):
        module = _block_around(network, path)
        end = _first(i for i in range(start, len(steps)) if steps[i].module is module)
        block, wiring, seen = _take_apart(steps[start:end], steps[end], heads)
        blocks.append(block)
        values.append(seen)
        wirings.append(wiring)

    stream = Stream(logits, *(torch.stack(site) for site in zip(*values, strict=True)))
    table = _position_table(network, steps[: calls[0][2]])
    sites = Sites(blocks, table, None)
    first_call, down = calls[0][0], blocks[0].down_matrix
    if "norm_after" not in wirings:
        sites = _proved(sites, network.config, steps[end + 1 :], stream, first_call.q.shape[1])
    is_rotary = any("Rotary" in type(step.module).__name__ for step in steps)
    return sites, Anatomy(
        width=stream.entering.shape[-1],
        neurons=0 if down is None else len(matrix_of(down)),
        key_heads=first_call.k.shape[1],
        wiring=wirings[0],
        positions="added" if table is not None else "rotary" if is_rotary else "other",
        parts_sum=sites.unembedding is not None,
    )


def _take_apart(inside: Sequence[_Step], whole: _Step, heads: Tensor) -> tuple[Block, Wiring, list[Tensor]]:
    """`inside` holds the block's steps after attention. The values are in the order of `Stream`'s fields."""
    entering, leaving = whole.took, whole.gave
    if entering is None:
        raise _NoFitError
    linears = [step for step in inside if isinstance(step.module, torch.nn.Linear | Conv1D)]
    norms = [step for step in inside if _is_norm(step)]
    projected = _first(step for step in linears if _same(step.took, heads))
    normed = next((step for step in norms if _same(step.took, projected.gave)), None)
    attention = (normed or projected).gave

    # With a norm after each sum, the MLP adds to the first norm's output, and the second norm takes the total.
    closing = next((step for step in norms if _same(step.gave, leaving)), None)
    if closing is None:
        added, others = leaving - entering, attention
    else:
        middle = _first(step for step in norms if _same(step.took, entering + attention))
        added, others = closing.took - middle.gave, torch.zeros_like(attention)  # type: ignore[operator]
    candidates = [step for step in inside if step.gave.shape == added.shape]
    mlp = _first(step for step in candidates if _is_multiple(added, others + step.gave))
    multiplier = _ratio(added, others + mlp.gave)

    in_turn = any(_same(step.took, entering + multiplier * attention) for step in inside)
    wiring: Wiring = "norm_before" if in_turn else "side_by_side"
    if closing is not None:
        wiring = "norm_after"
    elif normed is not None:
        is_read_plain = any(_same(step.took, entering + multiplier * attention) for step in linears)
        wiring = "norm_on_outputs" if is_read_plain else "norm_around"
    down = linears[-1].module if linears[-1] is not projected and linears[-1].gave.shape == added.shape else None
    norm = Norm.measure(normed.module, attention) if normed else None
    block = Block(whole.module, projected.module, norm, mlp.module, down, multiplier, whole.extra_outputs)
    return block, wiring, [entering, heads, multiplier * attention, multiplier * mlp.gave, leaving]


def _proved(sites: Sites, config: Any, after: Sequence[_Step], stream: Stream, heads: int) -> Sites:
    """`sites` with its unembedding, if the last token's parts then sum to the model's own logits."""
    normed = next((step for step in after if _is_norm(step) and _same(step.took, stream.leaving[-1])), None)
    linears = [step for step in after if isinstance(step.module, torch.nn.Linear)]
    if normed is None or len(linears) != 1 or not _same(linears[0].took, normed.gave):
        return sites
    linear: Any = linears[0].module
    logits = stream.logits.flatten(0, -2)[-1, :_PROVED_LOGITS]
    softcap = getattr(config, "final_logit_softcapping", None)
    multiplier = 1.0 if softcap else _ratio(logits, linears[0].gave[-1, :_PROVED_LOGITS])
    unembedding = Unembedding(
        Norm.measure(normed.module, normed.gave), linear.weight.T, linear.bias, multiplier, softcap
    )
    proposed = replace(sites, unembedding=unembedding)

    total = parts_of(proposed, stream, heads, row=-1).stacked().sum(0) @ unembedding.matrix[:, :_PROVED_LOGITS]
    if linear.bias is not None:
        total += linear.bias[:_PROVED_LOGITS]
    return proposed if _same(total * unembedding.gains(logits), logits, 1e-3) else sites


def _position_table(network: Any, before: Sequence[_Step]) -> Module | None:
    """An embedding, other than the words', that gives each position a different vector."""
    words = network.get_input_embeddings()
    tables = (step for step in before if isinstance(step.module, torch.nn.Embedding) and step.module is not words)
    return next((step.module for step in tables if not _same(step.gave[0], step.gave[-1])), None)


def _block_around(network: Any, attention_path: str) -> Module:
    """The outermost member of a list of modules that holds this attention."""
    names = attention_path.split(".")
    depth = _first(i for i, name in enumerate(names) if name.isdecimal())
    return network.get_submodule(".".join(names[: depth + 1]))


@contextmanager
def _noting(network: Any, steps: list[_Step]) -> Iterator[None]:
    def rows(value: Any) -> Tensor | None:
        is_numbers = isinstance(value, Tensor) and value.is_floating_point() and value.ndim > 1
        return value.flatten(0, -2).clone() if is_numbers else None

    def note(module: Module, inputs: tuple[Any, ...], output: Any) -> None:
        is_tuple = isinstance(output, tuple)
        gave = rows(output[0] if is_tuple else output)
        if gave is not None:
            steps.append(
                _Step(module, rows(inputs[0]) if inputs else None, gave, len(output) - 1 if is_tuple else None)
            )

    with ExitStack() as hooks:
        for module in network.modules():
            hooks.enter_context(module.register_forward_hook(note))
        yield


@contextmanager
def _with_few_words(network: Any) -> Iterator[None]:
    """Score only the first words of the vocabulary. The network is not yet shared."""
    vocabulary = network.get_output_embeddings()
    if not isinstance(vocabulary, torch.nn.Linear):
        yield
        return

    def score(x: Tensor) -> Tensor:
        bias = None if vocabulary.bias is None else vocabulary.bias[:_PROVED_LOGITS]
        few = torch.nn.functional.linear(x, vocabulary.weight[:_PROVED_LOGITS], bias)
        return torch.nn.functional.pad(few, (0, len(vocabulary.weight) - few.shape[-1]))

    vocabulary.forward = score  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        del vocabulary.forward


def _first(found: Iterator[T]) -> T:
    for each in found:
        return each
    raise _NoFitError


def _is_norm(step: _Step) -> bool:
    return "Norm" in type(step.module).__name__


def _same(a: Tensor | None, b: Tensor, tolerance: float = 1e-4) -> bool:
    return a is not None and a.shape == b.shape and bool((a - b).norm() <= tolerance * b.norm())


def _ratio(a: Tensor, b: Tensor) -> float:
    """The c that brings c * b nearest to a."""
    return float(f"{(a.double() * b).sum() / b.double().square().sum():.6g}")


def _is_multiple(a: Tensor, b: Tensor) -> bool:
    return _same(_ratio(a, b) * b, a, 1e-3)
