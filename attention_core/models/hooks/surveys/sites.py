"""Finding a model's sites by the numbers that flow through it, with no code per architecture.

One trial pass notes what every module took and gave. A module is a site if its numbers fit: what
attention and the MLP add must be exactly what the block added. Then the parts must sum to the logits.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from attention_core.errors import is_out_of_memory
from attention_core.models.card import Anatomy, Wiring
from attention_core.models.hooks.capture import Call, probing
from attention_core.models.hooks.passes import Tensors, forward
from attention_core.models.hooks.reading.linear_parts import Norm, Unembedding, matrix_of
from attention_core.models.hooks.reading.sites import Block, Sites
from attention_core.models.hooks.reading.stream import Stream, parts_of
from attention_core.models.hooks.surveys.projections import find_projections
from attention_core.models.hooks.surveys.steps import NoFitError, Step, first, is_multiple, noting, ratio, same

_PROVED_LOGITS = 256  # reading the whole unembedding would page in hundreds of megabytes


def survey_sites(network: Any, tensors: Tensors, attention_paths: Sequence[str]) -> tuple[Sites | None, Anatomy | None]:
    """Both are None if the blocks cannot be taken apart."""
    with torch.inference_mode():
        try:
            return _survey(network, tensors, attention_paths)
        except (NoFitError, AttributeError, IndexError, RuntimeError, TypeError, ValueError) as problem:
            if is_out_of_memory(problem):
                raise
            return None, None  # the rest of the model still works


def _survey(network: Any, tensors: Tensors, attention_paths: Sequence[str]) -> tuple[Sites, Anatomy]:
    steps: list[Step] = []
    calls: list[tuple[Call, Tensor, int]] = []  # with the heads' outputs side by side, and the steps so far

    def note(call: Call) -> Tensor:
        output = call.output()
        calls.append((call, output[0].transpose(0, 1).flatten(1), len(steps)))
        return output

    with noting(network, steps), _with_few_words(network), probing(note):
        logits = forward(network, tensors, with_head=True).logits

    blocks, values, wirings, end = [], [], [], 0
    for path, (call, heads, start) in zip(attention_paths, calls, strict=True):
        module, before = _block_around(network, path), steps[end:start]
        end = first(i for i in range(start, len(steps)) if steps[i].module is module)
        block, wiring, seen = _take_apart(steps[start:end], steps[end], heads)
        is_exact = network.dtype == torch.float32  # what is read from the matrices alone takes them to be float32
        blocks.append(replace(block, projections=find_projections(before, seen[0], call) if is_exact else None))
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
        has_projections=all(block.projections for block in blocks),
    )


def _take_apart(inside: Sequence[Step], whole: Step, heads: Tensor) -> tuple[Block, Wiring, list[Tensor]]:
    """`inside` holds the block's steps after attention. The values are in the order of `Stream`'s fields."""
    entering, leaving = whole.took, whole.gave
    if entering is None:
        raise NoFitError
    linears = [step for step in inside if step.is_linear]
    norms = [step for step in inside if step.is_norm]
    projected = first(step for step in linears if same(step.took, heads))
    normed = next((step for step in norms if same(step.took, projected.gave)), None)
    attention = (normed or projected).gave

    # With a norm after each sum, the MLP adds to the first norm's output, and the second norm takes the total.
    closing = next((step for step in norms if same(step.gave, leaving)), None)
    if closing is None:
        added, others, norms_after = leaving - entering, attention, None
    else:
        middle = first(step for step in norms if same(step.took, entering + attention))
        added, others = closing.took - middle.gave, torch.zeros_like(attention)  # type: ignore[operator]
        norms_after = Norm.measure(middle.module, leaving), Norm.measure(closing.module, leaving)
    candidates = [step for step in inside if step.gave.shape == added.shape]
    mlp = first(step for step in candidates if is_multiple(added, others + step.gave))
    multiplier = ratio(added, others + mlp.gave)

    in_turn = any(same(step.took, entering + multiplier * attention) for step in inside)
    wiring: Wiring = "norm_before" if in_turn else "side_by_side"
    if closing is not None:
        wiring = "norm_after"
    elif normed is not None:
        is_read_plain = any(same(step.took, entering + multiplier * attention) for step in linears)
        wiring = "norm_on_outputs" if is_read_plain else "norm_around"
    down = linears[-1].module if linears[-1] is not projected and linears[-1].gave.shape == added.shape else None
    norm = Norm.measure(normed.module, attention) if normed else None
    block = Block(whole.module, projected.module, norm, mlp.module, down, multiplier, whole.extra_outputs, norms_after)
    return block, wiring, [entering, heads, multiplier * attention, multiplier * mlp.gave, leaving]


def _proved(sites: Sites, config: Any, after: Sequence[Step], stream: Stream, heads: int) -> Sites:
    """`sites` with its unembedding, if the last token's parts then sum to the model's own logits."""
    normed = next((step for step in after if step.is_norm and same(step.took, stream.leaving[-1])), None)
    linears = [step for step in after if isinstance(step.module, torch.nn.Linear)]
    if normed is None or len(linears) != 1 or not same(linears[0].took, normed.gave):
        return sites
    linear: Any = linears[0].module
    logits = stream.logits.flatten(0, -2)[-1, :_PROVED_LOGITS]
    softcap = getattr(config, "final_logit_softcapping", None)
    multiplier = 1.0 if softcap else ratio(logits, linears[0].gave[-1, :_PROVED_LOGITS])
    unembedding = Unembedding(Norm.measure(normed.module, normed.gave), linear, multiplier, softcap)
    proposed = replace(sites, unembedding=unembedding)

    total = parts_of(proposed, stream, heads, row=-1).stacked().sum(0) @ unembedding.matrix[:, :_PROVED_LOGITS].float()
    if linear.bias is not None:
        total += linear.bias[:_PROVED_LOGITS]
    return proposed if same(total * unembedding.gains(logits), logits, 1e-3) else sites


def _position_table(network: Any, before: Sequence[Step]) -> Module | None:
    """An embedding, other than the words', that gives each position a different vector."""
    words = network.get_input_embeddings()
    tables = (step for step in before if isinstance(step.module, torch.nn.Embedding) and step.module is not words)
    return next((step.module for step in tables if not same(step.gave[0], step.gave[-1])), None)


def _block_around(network: Any, attention_path: str) -> Module:
    """The outermost member of a list of modules that holds this attention."""
    names = attention_path.split(".")
    depth = first(i for i, name in enumerate(names) if name.isdecimal())
    return network.get_submodule(".".join(names[: depth + 1]))


@contextmanager
def _with_few_words(network: Any) -> Iterator[None]:
    """Score only the first words of the vocabulary. The network is not yet shared."""
    vocabulary = network.get_output_embeddings()
    if not isinstance(vocabulary, torch.nn.Linear):
        yield
        return

    def score(x: Tensor) -> Tensor:
        bias = None if vocabulary.bias is None else vocabulary.bias[:_PROVED_LOGITS].float()
        few = torch.nn.functional.linear(x, vocabulary.weight[:_PROVED_LOGITS].float(), bias)
        return torch.nn.functional.pad(few, (0, len(vocabulary.weight) - few.shape[-1]))

    vocabulary.forward = score  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        del vocabulary.forward
