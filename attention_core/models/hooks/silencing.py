"""The one way to silence a head. Ablation, sweeps, pruning and Follow a sentence all use it."""

from collections.abc import Iterable
from typing import Literal

from torch import Tensor

from attention_core.models.card import Head
from attention_core.models.hooks.logits import Place


def silenced(
    output: Tensor, gates: Tensor | float, mode: Literal["zero", "mean"] = "zero", place: Place | None = None
) -> Tensor:
    """`output` is (texts, heads, n, width). A gate of 1 keeps its head. At 0 the head gives zero, or its mean.

    The mean is over the prompt alone, so that an answer never sees its own later tokens.
    """
    gates = gates[..., None, None] if isinstance(gates, Tensor) else gates  # (heads,) or (texts, heads)
    if mode == "zero":
        return output * gates
    over = output[:, :, place.prompt_positions(output.shape[2])] if place and place.added else output
    return output * gates + over.mean(dim=2, keepdim=True) * (1 - gates)


def gates_without(heads: Iterable[Head], layer: int, output: Tensor) -> Tensor:
    gates = output.new_ones(output.shape[1])
    gates[[head for own_layer, head in heads if own_layer == layer]] = 0
    return gates
