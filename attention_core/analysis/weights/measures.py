"""Two measures that go a step beyond raw weights, and the symmetrised map of a protein."""

import numpy as np

from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.jobs import give_way
from attention_core.models.run import Run
from attention_core.phrases import phrase


def norm_weighted(run: Run, layer: int, head: int | None = None, kind: str | None = None) -> Floats:
    """Each weight times the length of its value after the head's output matrix, with rows summing to 1.

    Kobayashi et al. (2020). With no head, the mean over the layer's heads.
    """
    run.card.check_head(layer, head or 0, kind)
    if head is None:
        heads = run.card.shape(kind)[1]
        return np.asarray(sum(norm_weighted(run, layer, each, kind) for each in range(heads))) / heads
    record = run.layer(layer, kind)
    if record.output_gram is None:
        raise InputError(
            phrase("The heads of {name} do not feed one output matrix. Use the raw weights.", name=run.card.name)
        )
    trace = record.trace(head)
    squared_lengths = ((trace.v @ record.output_gram[head]) * trace.v).sum(axis=-1)
    return _rows_to_one(trace.weights * np.sqrt(np.maximum(squared_lengths, 0)))


def rollout(run: Run, layer: int | None = None, kind: str | None = None) -> Floats:
    """How much each input token reaches each position by the end of `layer` (the last, if left out).

    Abnar and Zuidema (2020): multiply up the layers' mean weights, each mixed evenly with the identity
    for the residual connection.
    """
    run.card.require_attention_alone()
    stack = run.stack(kind)
    if stack.queries is not stack.keys:
        raise InputError(
            phrase("Rollout needs self-attention, and this is cross-attention. Choose another way to show it.")
        )
    layer = len(stack.layers) - 1 if layer is None else layer
    run.card.check_head(layer, 0, kind)
    identity = np.eye(len(stack.keys), dtype=np.float32)
    flow: Floats = identity
    for each in range(layer + 1):
        give_way()
        flow = _rows_to_one(run.weights(each, kind=kind) + identity) @ flow
    return flow


def contact_map(run: Run, layer: int, head: int | None = None) -> Floats:
    """Weights made symmetric, less what each residue's overall level predicts (average product correction).

    Rao et al. (2021). Special tokens get zeros, and so do negative results.
    """
    is_residue = ~np.array(run.stack().keys.special)
    weights = run.weights(layer, head) * np.outer(is_residue, is_residue)
    symmetric = weights + weights.T
    totals = symmetric.sum(axis=1)
    return np.maximum(symmetric - np.outer(totals, totals) / max(totals.sum(), 1e-30), 0)


def _rows_to_one(values: Floats) -> Floats:
    totals = values.sum(axis=-1, keepdims=True)
    return values / np.where(totals > 0, totals, 1)
