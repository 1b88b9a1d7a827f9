"""Attention weights, weighted by their gradients."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from attention_core.arrays import Floats
from attention_core.models.hooks.capture import Call
from attention_core.models.hooks.logits import Place, read_logits
from attention_core.models.hooks.passes import Tensors


def relevance(
    network: Any, tensors: Tensors, place: Place, score: Callable[[Tensor], Tensor], read_at: Sequence[int]
) -> Floats:
    """Chefer et al. (2021): from the identity, each layer adds mean over heads of relu(A * gradient of A) @ R.

    Only the rows `read_at` are wanted, so the product is taken from the last layer back, a vector at a time,
    as each gradient arrives. The identity that it started from is taken away again.
    """
    layers: list[Tensor] = []
    rows: list[Tensor] = []

    def pass_back(weights: Tensor, gradient: Tensor) -> None:
        if not rows:
            rows.append(weights.new_zeros(weights.shape[-1]))
            rows[0][list(read_at)] = 1 / len(set(read_at))
        rows.append(rows[-1] + rows[-1] @ (weights * gradient).relu_()[0].mean(0))

    def mark(call: Call) -> Tensor:
        weights = call.weights().requires_grad_()
        weights.register_hook(partial(pass_back, weights.detach()))
        layers.append(weights)
        return call.mix(weights)

    with torch.enable_grad():
        torch.autograd.grad(score(read_logits(network, tensors, place, mark, gradients=True)).sum(), layers[0])
    return (rows[-1] - rows[0]).cpu().numpy()
