"""Learning a model's shape from a trial input, and checking our attention against its own.

A model whose weights we cannot reproduce keeps its eager attention and shows weights only.
One whose weights are not a query-by-key matrix for each head is refused.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers.pytorch_utils import Conv1D

from attention_core.arrays import Floats
from attention_core.errors import is_out_of_memory
from attention_core.models.checkpoints.refusals import unsupported
from attention_core.models.hooks.capture import (
    BLOCKED,
    IMPLEMENTATION,
    Call,
    UnknownArgumentError,
    fit_empty_attention,
    probing,
    use_attention,
)
from attention_core.models.hooks.passes import to_numpy
from attention_core.phrases import phrase

TOLERANCE = 1e-4
_NOT_PLAIN = phrase("it does not give one query-by-key matrix for every head of a layer")
_OUTPUT_FIELDS = {
    "self": "attentions",
    "encoder": "encoder_attentions",
    "decoder": "decoder_attentions",
    "cross": "cross_attentions",
}


@dataclass(frozen=True)
class Survey:
    shapes: Mapping[str, tuple[int, int]]  # (layers, heads) for each kind of attention
    causal: bool
    limitation: str = ""
    kinds: Sequence[str] = ()  # of each call, in order
    module_names: Sequence[str] = ()
    output_grams: Sequence[Floats | None] = ()
    empty_layers: tuple[int, ...] = ()


def eager_weights(output: Any) -> dict[str, Sequence[Tensor]]:
    found = {kind: getattr(output, field, None) for kind, field in _OUTPUT_FIELDS.items()}
    present = {kind: [layer for layer in layers or () if layer is not None] for kind, layers in found.items()}
    return {kind: layers for kind, layers in present.items() if layers}


def survey(name: str, network: Any, forward: Callable[..., Any]) -> Survey:
    """`network` arrives with eager attention, and leaves with ours if ours is right."""
    with torch.inference_mode():
        reference = forward(output_attentions=True)
    eager = eager_weights(reference)
    _require_plain_attention(name, network.config, eager)
    shapes = {kind: (len(layers), layers[0].shape[1]) for kind, layers in eager.items()}
    causal = "self" in eager and not any(layer.triu(1).any() for layer in eager["self"])

    order = [("self", i) for i in range(len(eager.get("self", ())))]
    order += [("encoder", i) for i in range(len(eager.get("encoder", ())))]
    order += [(kind, i) for i in range(len(eager.get("decoder", ()))) for kind in ("decoder", "cross")]
    trial = _Trial(name, [eager[kind][i] for kind, i in order])
    limitation = trial.run(network, forward, reference)
    is_hybrid = "self" in eager and len(eager["self"]) != getattr(network.config, "num_hidden_layers", None)
    if limitation and is_hybrid:
        raise unsupported(
            name,
            network.config,
            phrase("only some of its layers have attention, and {limitation}", limitation=limitation),
        )
    if limitation:
        use_attention(network, "eager")
        return Survey(shapes, causal, limitation)
    names = {module: path for path, module in network.named_modules()}
    paths = [names[module] for module in trial.modules]
    found = Survey(shapes, causal, "", [kind for kind, _ in order], paths, trial.grams)
    return _with_empty_layers(name, network, forward, found) if is_hybrid else found


def _with_empty_layers(name: str, network: Any, forward: Callable[..., Any], found: Survey) -> Survey:
    """Number a hybrid's layers by the block that each attention sits in, and prove that they are called in order."""
    count, heads = getattr(network.config, "num_hidden_layers", 0), found.shapes["self"][1]
    path, blocks = blocks_of(network, holding=found.module_names[0])
    numbers = [int(each.removeprefix(f"{path}.").partition(".")[0]) for each in found.module_names] if blocks else []
    empty = tuple(layer for layer in range(len(blocks)) if layer not in numbers)
    for layer in empty:
        fit_empty_attention(blocks[layer], heads)
    callers = []

    def note(call: Call) -> Tensor:
        callers.append(call.module)
        return call.output()

    with probing(note):
        forward()
    if not blocks or len(callers) != count or any(callers[i] not in blocks[i].modules() for i in range(count)):
        raise unsupported(name, network.config, phrase("its attention cannot be matched to its layers"))
    grams = dict(zip(numbers, found.output_grams, strict=True))
    every_gram = [grams.get(layer, np.zeros((heads, 1, 1), np.float32)) for layer in range(count)]
    return Survey({"self": (count, heads)}, found.causal, "", ["self"] * count, found.module_names, every_gram, empty)


def blocks_of(network: Any, holding: str = "") -> tuple[str, Sequence[torch.nn.Module]]:
    """The path and the members of the list with one module for each layer. `holding` is a path inside it."""
    count = getattr(network.config, "num_hidden_layers", None)
    for path, module in network.named_modules():
        is_around = not holding or holding.startswith(f"{path}.")
        if is_around and isinstance(module, torch.nn.ModuleList) and len(module) == count:
            return path, list(module)
    return "", []


def _require_plain_attention(name: str, config: Any, eager: Mapping[str, Sequence[Tensor]]) -> None:
    def is_plain(kind: str, layers: Sequence[Tensor]) -> bool:
        return all(
            isinstance(layer, Tensor)
            and layer.ndim == 4
            and layer.shape == layers[0].shape
            and len(layer) == 1
            and (kind == "cross" or layer.shape[2] == layer.shape[3])
            and bool(((layer >= 0) & (layer.float().sum(-1, keepdim=True) < 1.01)).all())
            for layer in layers
        )

    is_known = set(eager) in ({"self"}, {"encoder", "decoder", "cross"})
    if not (is_known and all(is_plain(*item) for item in eager.items())):
        raise unsupported(name, config, _NOT_PLAIN)


def _slack(call: Call, expected: Tensor) -> Tensor | float:
    """How far a weight may be from the model's own. In bfloat16 the model rounds each score, and we do not."""
    if expected.dtype == torch.float32:
        return TOLERANCE
    keys = call.k.repeat_interleave(call.q.shape[1] // call.k.shape[1], dim=1)
    scores = (call.q @ keys.mT * call.scale).abs() + (0 if call.bias is None else call.bias.abs())
    return torch.finfo(expected.dtype).eps * (0.5 + 2 * (1 + scores.amax(-1, keepdim=True)) * expected.float())


class _Trial:
    """One pass with our attention function, compared with the eager weights call by call."""

    def __init__(self, name: str, expected: Sequence[Tensor]) -> None:
        self._name = name
        self._expected = expected
        self._agrees = True
        self._last_output: Tensor | None = None
        self.modules: list[torch.nn.Module] = []
        self.grams: list[Floats | None] = []

    def run(self, network: Any, forward: Callable[..., Any], reference: Any) -> str:
        """Why the model can show weights only, or nothing if all is well."""
        linears = [module for module in network.modules() if isinstance(module, torch.nn.Linear | Conv1D)]
        hooks = [linear.register_forward_pre_hook(self._note_output_matrix) for linear in linears]
        try:
            use_attention(network, IMPLEMENTATION)
            with probing(self._check):
                output = forward()
        except UnknownArgumentError as argument:
            return phrase(
                "{model} changes its attention in a way that is not reproduced here ({argument})",
                model=self._name,
                argument=argument,
            )
        except (KeyError, ValueError, TypeError, RuntimeError, AttributeError) as problem:
            if is_out_of_memory(problem):
                raise
            return phrase("{model} computes its attention in its own code", model=self._name)
        finally:
            for hook in hooks:
                hook.remove()
        if len(self.modules) != len(self._expected):
            return phrase("{model} computes its attention in its own code", model=self._name)
        scale = reference[0].abs().max().item() * (1 if reference[0].dtype == torch.float32 else 50)
        if not (self._agrees and torch.allclose(output[0], reference[0], rtol=0, atol=1e-3 * scale)):
            return phrase("{model} changes its attention in a way that is not reproduced here", model=self._name)
        return ""

    def _check(self, call: Call) -> Tensor:
        weights = call.weights()
        expected = self._expected[min(call.index, len(self._expected) - 1)]
        # A run stores the mask as one boolean matrix, so it must not carry a bias or differ by head.
        is_boolean = call.mask is None or (
            call.mask.shape[1] == 1 and bool(((call.mask == 0) | (call.mask < BLOCKED / 2)).all())
        )
        matches = weights.shape == expected.shape and bool(((weights - expected).abs() <= _slack(call, expected)).all())
        self._agrees &= is_boolean and matches
        self.modules.append(call.module)
        self.grams.append(None)
        if matches:  # go on from its own weights, so that rounding does not pile up
            self._last_output = replace(call, v=call.v.to(expected.dtype)).mix(expected)
        else:
            self._last_output = call.mix(weights)
        return self._last_output

    def _note_output_matrix(self, linear: Any, inputs: tuple[Tensor, ...]) -> None:
        """The output matrix is whichever linear layer is handed the heads' output untouched."""
        heads_output, self._last_output = self._last_output, None
        if heads_output is None or not torch.equal(inputs[0].flatten(), heads_output.transpose(1, 2).flatten()):
            return
        matrix = linear.weight if isinstance(linear, Conv1D) else linear.weight.T  # (heads * d_v, width)
        by_head = matrix.float().unflatten(0, (heads_output.shape[1], -1))
        self.grams[-1] = np.array(to_numpy(by_head @ by_head.mT))
