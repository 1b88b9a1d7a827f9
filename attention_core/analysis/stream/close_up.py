"""One token in one block, with every number that its arithmetic needs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from attention_core.analysis.stream.journey import run_through
from attention_core.analysis.stream.sentence import Sentence
from attention_core.arrays import Floats
from attention_core.models.layers import Layer

if TYPE_CHECKING:
    from torch import Tensor

    from attention_core.models.hooks.reading.linear_parts import Norm
    from attention_core.models.model import Model


@dataclass(frozen=True, eq=False)
class Sum:
    """One output of a linear layer: inputs · weights + bias."""

    inputs: Floats
    weights: Floats
    bias: float

    @property
    def total(self) -> float:
        return float(self.inputs @ self.weights + self.bias)


@dataclass(frozen=True, eq=False)
class Normed:
    """A vector through a norm. The first number is (before - mean) / scale * gain + bias."""

    before: Floats
    after: Floats
    mean: float
    scale: float
    gain: float
    bias: float


@dataclass(frozen=True, eq=False)
class CloseUp:
    layer: Layer  # Q, K and V of the whole text
    word: Floats
    position: Floats | None
    embedded: Floats  # what enters the first block
    entering: Floats
    attention: Floats
    mlp: Floats
    leaving: Floats
    through_output_matrix: Sum  # the first number, from the heads' outputs side by side
    through_down_matrix: Sum | None  # the first number, from the neurons
    through_unembedding: Sum | None  # the likeliest answer's logit, from the normed stream where it is read
    norms_after: tuple[Normed, Normed] | None  # of the two sums, where a norm follows each


def close_up(model: Model, sentence: Sentence, layer: int, position: int) -> CloseUp:
    """`position` must be in the sentence's window."""
    from attention_core.models.hooks.reading.linear_parts import matrix_of

    def numbers(tensor: Tensor) -> Floats:
        return tensor.float().cpu().numpy().copy()

    def first_output(linear: Any, inputs: Tensor) -> Sum:
        bias = 0.0 if linear.bias is None else float(linear.bias[0])
        return Sum(numbers(inputs), numbers(matrix_of(linear)[:, 0]), bias)

    def through(norm: Norm, total: Tensor) -> Normed:
        mean, scale = float(total.mean()) * norm.centres, float(norm.scale_of(total))
        after = norm.share(total, total) + norm.bias
        return Normed(numbers(total), numbers(after), mean, scale, float(norm.gain[0]), float(norm.bias[0]))

    reading, seen = run_through(model, sentence, whole_layer=layer)
    row, stream, block = reading.window.index(position), seen.stream, model.sites.blocks[layer]
    logit = None
    if (end := model.sites.unembedding) is not None:
        best, last = int(stream.logits.argmax()), stream.leaving[-1, -1]
        normed = end.norm.share(last, last) + end.norm.bias
        logit = Sum(numbers(normed), numbers(end.matrix[:, best]), 0.0 if end.bias is None else float(end.bias[best]))
    norms_after = None
    if block.norms_after:
        middle = through(block.norms_after[0], stream.entering[layer, row] + stream.attention[layer, row])
        mlp = stream.mlp[layer, row]
        norms_after = middle, through(block.norms_after[1], mlp.new_tensor(middle.after) + mlp)
    assert seen.whole_layer is not None
    return CloseUp(
        seen.whole_layer,
        word=numbers(seen.words[row]),
        position=None if seen.positions is None else numbers(seen.positions[row]),
        embedded=numbers(stream.entering[0, row]),
        entering=numbers(stream.entering[layer, row]),
        attention=numbers(stream.attention[layer, row]),
        mlp=numbers(stream.mlp[layer, row]),
        leaving=numbers(stream.leaving[layer, row]),
        through_output_matrix=first_output(block.output_matrix, stream.heads[layer, row]),
        through_down_matrix=None if seen.neurons is None else first_output(block.down_matrix, seen.neurons[layer, row]),
        through_unembedding=logit,
        norms_after=norms_after,
    )
