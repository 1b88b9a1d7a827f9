"""A `Run` from any `torch.nn.Module`: what it was seen to do, sorted into layers and stacks."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attention_core.errors import InputError
from attention_core.models import given
from attention_core.models.hooks.reading.foreign_modules import Seen, Watcher, tensors_in
from attention_core.models.layers import Layer, Stack
from attention_core.models.run import Run
from attention_core.phrases import phrase
from attention_core.text.tokens import Tokens

_BLOCKED = -1e30  # a score that no softmax can tell from -inf


def record(module: torch.nn.Module, inputs: Sequence[Any], named: Mapping[str, Any], labels: Any, example: int) -> Run:
    if not isinstance(module, torch.nn.Module):
        raise InputError(phrase("`record` takes a torch.nn.Module, not {type}.", type=type(module).__name__))
    tensors = list(tensors_in([inputs, named]))
    seen = _watch(module, inputs, named, tensors)
    seen = _with_steps_joined([_with_batch_apart(each, tensors) for each in seen])
    size = _batch_size(seen[0], tensors)
    notes = given.batch_notes(size, example)
    if any(len(_shape(each)) == 4 and _shape(each)[0] > size for each in seen):
        notes.append(phrase("Where a layer attends within windows, the heads of each window follow those of the last."))
    groups: dict[tuple[str, int, int, int], list[given.AnyLayer]] = {}
    # Heads written as modules of their own run one after another, but none reads what another wrote.
    for (kind, _, (heads, n, m)), calls in groupby(seen, lambda each: _place(each, seen, size)):
        layers = [_layer(each, size, example) for each in calls]
        layers = _side_by_side(layers) if heads == 1 else layers
        for layer in layers:
            groups.setdefault((kind, given.head_count(layer), n, m), []).append(layer)
    return given.run_of(type(module).__name__, _stacks(groups, labels), notes)


def _watch(
    module: torch.nn.Module, inputs: Sequence[Any], named: Mapping[str, Any], tensors: list[Tensor]
) -> list[Seen]:
    """One pass with dropout off and no statistics updated. Each part then gets its own mode back."""
    modes, watcher = [(part, part.training) for part in module.modules()], Watcher(tensors)
    try:
        with ExitStack() as hooks, torch.no_grad(), watcher:
            for part, _ in modes:
                part.training = False
                if not isinstance(part, torch.jit.ScriptModule):
                    hooks.enter_context(
                        part.register_forward_pre_hook(lambda part, _: watcher.running.append(id(part)))
                    )
                    hooks.enter_context(part.register_forward_hook(partial(_leave, watcher)))
            module(*inputs, **named)
    finally:
        for part, was_training in modes:
            part.training = was_training
    lengths = {length for each in tensors if not each.is_nested for length in each.shape[:2]}
    attentions = [each for each in watcher.attentions if not each.is_summed or _shape(each)[-1] in lengths]
    if not (seen := attentions or watcher.square_softmaxes):
        raise InputError(
            phrase(
                "No attention was seen in {module}. It must call nn.MultiheadAttention, scaled_dot_product_attention "
                "or a softmax, and not be scripted. For any other kind, pass its weights to `ac.view`.",
                module=type(module).__name__,
            )
        )
    return seen


def _leave(watcher: Watcher, *_: object) -> None:
    watcher.running.pop()


def _with_batch_apart(seen: Seen, inputs: Sequence[Tensor]) -> Seen:
    """Attention pooling has one query and no axis for it, so its examples would pass for queries."""
    *leading, n, m = _shape(seen)
    batched = [each for each in inputs if not each.is_nested and each.ndim == 2 + each.is_floating_point()]
    has_examples = any(n > 1 and sorted((n, m)) == sorted(each.shape[:2]) for each in batched)
    if seen.weights is None or np.prod(leading) > 1 or not has_examples:
        return seen
    return replace(seen, weights=seen.weights.reshape(n, 1, 1, m))


def _with_steps_joined(everything: list[Seen]) -> list[Seen]:
    """A recurrent decoder attends once for each step. One module's single rows make one alignment."""
    steps: dict[object, list[Seen]] = {}
    for each in everything:
        steps.setdefault((each.owner, _shape(each)) if _shape(each)[-2] == 1 else id(each), []).append(each)
    return [joined for own in steps.values() for joined in _joined(own)]


def _joined(steps: list[Seen]) -> list[Seen]:
    first = steps[0]
    if len(steps) == 1:
        return steps
    if first.weights is not None:
        return [replace(first, weights=torch.cat([each.weights for each in steps if each.weights is not None], dim=-2))]
    masks = [each.mask.expand(_shape(each)) for each in steps if each.mask is not None]
    if len(masks) not in (0, len(steps)) or not all(torch.equal(each.qkv[1], first.qkv[1]) for each in steps):
        return steps
    queries = torch.cat([each.qkv[0] for each in steps], dim=-2)
    return [replace(first, qkv=(queries, *first.qkv[1:]), mask=torch.cat(masks, dim=-2) if masks else None)]


def _shape(seen: Seen) -> tuple[int, ...]:
    """That of its weights: (..., n, m)."""
    if seen.weights is not None:
        return tuple(seen.weights.shape)
    q, k, _ = seen.qkv
    return (*q.shape[:-1], k.shape[-2])


def _batch_size(seen: Seen, inputs: Sequence[Tensor]) -> int:
    """With three axes, the first may be the batch, the heads or both, and only the input can tell."""
    *leading, n, m = _shape(seen)
    pictures = inputs[0].shape[0] if inputs and not inputs[0].is_nested and inputs[0].ndim == 4 else 0
    if pictures and len(leading) == 2 and leading[0] % pictures == 0:  # Swin puts its windows on the batch's axis
        return pictures
    if len(leading) != 1 or not inputs:
        return leading[0] if leading else 1
    first = inputs[0]
    axes = list(first.shape[:-1] if first.is_floating_point() and first.ndim in (2, 3) else first.shape)[:2]
    if (length := next((each for each in (n, m) if each in axes), None)) and first.ndim < 4:
        axes.remove(length)
    return axes[0] if axes and leading[0] % axes[0] == 0 else 1


def _is_cross(seen: Seen) -> bool:
    *_, n, m = _shape(seen)
    return n != m or (all(seen.sides) and seen.sides[0] != seen.sides[1])


def _place(seen: Seen, everything: Sequence[Seen], size: int) -> tuple[str, int, tuple[int, int, int]]:
    """Its kind, its depth, and the (heads, n, m) of one example."""
    *leading, n, m = _shape(seen)
    cross = next(filter(_is_cross, everything), None)
    if cross is None or _is_cross(seen):
        kind = "self" if cross is None else "cross"
    else:
        only_asking = cross.sides[0] - cross.sides[1]
        is_decoder = bool(only_asking & seen.sides[0]) or _shape(cross)[-2] == n != _shape(cross)[-1]
        kind = "decoder" if is_decoder else "encoder"
    return kind, seen.depth, (max(int(np.prod(leading)) // size, 1), n, m)


def _layer(seen: Seen, size: int, example: int) -> given.AnyLayer:
    def one(tensor: Tensor) -> np.ndarray:
        """One example's heads."""
        heads = tensor.reshape(-1, *tensor.shape[-2:])
        part = heads.chunk(size)[example] if len(heads) % size == 0 else heads
        return part.to("cpu", torch.float64 if tensor.dtype == torch.float64 else torch.float32).numpy().copy()

    if seen.weights is not None:
        return given.weights_only(np.nan_to_num(one(seen.weights)))  # a query with no allowed key gives NaN
    q, k, v = seen.qkv
    k, v = (shared.expand(*q.shape[:-3], *[-1] * min(shared.ndim, 3)) for shared in (k, v))
    layer = Layer(one(q), one(k), one(v), q.shape[-1] ** -0.5 if seen.scale is None else float(seen.scale))
    if seen.mask is None:
        return layer
    added = torch.where(seen.mask, 0, -torch.inf) if seen.mask.dtype == torch.bool else seen.mask
    bias = np.maximum(one(added.expand(_shape(seen))), _BLOCKED)
    allowed = (bias > _BLOCKED).any(axis=0)
    bias[:, ~allowed] = 0  # what is left is a true bias, or a mask that differs between heads
    return replace(layer, allowed=allowed, bias=bias if bias.any() else None)


def _side_by_side(heads: list[given.AnyLayer]) -> list[given.AnyLayer]:
    """One layer, with Q, K and V if its heads agree in all but those."""
    first, whole = heads[0], [head for head in heads if isinstance(head, Layer)]
    if len(heads) == 1:
        return heads

    def setting(head: Layer) -> tuple[object, ...]:
        return head.q.shape, head.v.shape, head.scale, None if head.allowed is None else head.allowed.tobytes()

    if isinstance(first, Layer) and sum(h.bias is None and setting(h) == setting(first) for h in whole) == len(heads):
        q, k, v = (np.concatenate([getattr(head, name) for head in whole]) for name in "qkv")
        return [replace(first, q=q, k=k, v=v)]
    return [given.weights_only(np.stack([head.weights(0) for head in heads]))]


def _stacks(groups: Mapping[tuple[str, int, int, int], list[given.AnyLayer]], labels: Any) -> dict[str, Stack]:
    """A stack has one shape, so layers of another shape go to "self 2", and so on."""
    axes = [(kind == "decoder", m) for kind, _, _, m in groups] + [(True, n) for k, _, n, _ in groups if k == "cross"]
    tokens = _tokens(list(dict.fromkeys(axes)), labels)
    stacks: dict[str, Stack] = {}
    for (kind, _, n, m), layers in groups.items():
        earlier = sum(name.startswith(kind) for name in stacks)
        queries, keys = tokens[kind in ("decoder", "cross"), n], tokens[kind == "decoder", m]
        stacks[f"{kind} {earlier + 1}" if earlier else kind] = given.stack_of(queries, keys, layers)
    return stacks


def _tokens(axes: list[tuple[bool, int]], labels: Any) -> dict[tuple[bool, int], Tokens]:
    """An axis is whether it belongs to the target, and its length. Labels go to the first axis that they fit."""
    tokens = {axis: given.tokens_of(None, axis[1]) for axis in axes}
    labels = labels.tolist() if hasattr(labels, "tolist") else labels
    is_pair = isinstance(labels, tuple | list) and len(labels) == 2 and not isinstance(labels[0], str | int)
    for is_target, each in zip((False, True), labels, strict=True) if is_pair else [(None, labels)]:
        side = [axis for axis in axes if is_target in (None, axis[0])]
        if each is not None and side:
            count = len(each.split() if isinstance(each, str) else each) if hasattr(each, "__len__") else 0
            axis = next((axis for axis in side if axis[1] == count), side[0])
            tokens[axis] = given.tokens_of(each, axis[1])
    return tokens
