"""Finding the matrices that make a layer's queries, keys and values, by the numbers that attention was handed.

Nothing is rotated at position 0. So there each head's vector points the same way as one stretch of some linear layer's
output, perhaps after a norm. That finds the columns; the other positions give the rotation, and prove the whole.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from attention_core.models.hooks.capture import Call
from attention_core.models.hooks.reading.linear_parts import Norm
from attention_core.models.hooks.reading.projections import Projection, Projections, Rotary
from attention_core.models.hooks.surveys.steps import NoFitError, Step, first, ratio, same


def find_projections(before: Sequence[Step], entering: Tensor, call: Call) -> Projections | None:
    """`before` holds the steps up to the layer's attention, and `entering` the stream that its block took."""
    normed = next((step for step in before if step.is_norm and same(step.took, entering)), None)
    read = entering if normed is None else normed.gave
    linears = [step for step in before if step.is_linear and same(step.took, read)]
    if not linears:
        return None
    later = before[next(index for index, step in enumerate(before) if step is linears[0]) :]
    norms = [None, *(Norm.measure(step.module, step.gave) for step in later if step.is_norm)]
    handed = [each[0].transpose(0, 1) for each in (call.q, call.k, call.v)]  # (n, heads, d)
    try:
        (q, plain_q), (k, plain_k), (v, plain_v) = (first(_makers(each, linears, norms)) for each in handed)
        before_turning, turned = torch.cat([plain_q, plain_k], dim=1), torch.cat(handed[:2], dim=1)
        rotary = None if same(before_turning, turned) else first(_rotations(before_turning, turned))
    except NoFitError:
        return None
    norm = None if normed is None else Norm.measure(normed.module, read)
    return Projections(norm, q, k, v, rotary, call.scale) if same(plain_v, handed[2]) else None


def _makers(
    handed: Tensor, linears: Sequence[Step], norms: Sequence[Norm | None]
) -> Iterator[tuple[Projection, Tensor]]:
    """Each projection that gives position 0 of `handed`, with what it gives at every position."""
    n, _, d = handed.shape
    for norm in norms:
        for step in linears:
            size = d if norm is None else len(norm.gain)
            if step.gave.shape[1] % size or step.gave.shape[1] % d:
                continue
            outputs = step.gave if norm is None else norm.module(step.gave.view(-1, size))
            stretches = outputs.view(n, -1, d)
            chosen = (normalize(handed[0], dim=-1) @ normalize(stretches[0], dim=-1).T).argmax(-1)  # for each head
            factor = ratio(handed[0], stretches[0, chosen])
            if same(factor * stretches[0, chosen], handed[0]):
                columns = d * chosen[:, None] + torch.arange(d, device=chosen.device)
                yield Projection(step.module, columns, norm, factor), factor * stretches[:, chosen]


def _rotations(before: Tensor, after: Tensor) -> Iterator[Rotary]:
    """A model turns its first so many dimensions. It pairs the two halves of those, or each with its neighbour."""
    n, _, d = before.shape
    positions = torch.arange(n, device=before.device)
    for count in range(d - d % 2, 0, -2):
        dimensions = torch.arange(count, device=before.device)
        for pairs in (dimensions.view(2, -1), dimensions.view(-1, 2).T):
            rotary = Rotary(pairs, before.new_zeros(count // 2))
            steps = rotary.angles_between(before, after).diff(dim=0)
            rotary = replace(rotary, frequencies=torch.atan2(steps.sin(), steps.cos()).mean(0))
            if same(rotary.turned(before, rotary.angles_at(positions)), after):
                yield rotary
