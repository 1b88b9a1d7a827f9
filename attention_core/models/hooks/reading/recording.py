"""Turning a forward pass into a `Run`: Q, K and V, and each head's thumbnail and statistics."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from attention_core.arrays import Floats
from attention_core.models.hooks.capture import BLOCKED, Call
from attention_core.models.hooks.passes import to_numpy
from attention_core.models.layers import Layer, Stack, WeightsOnlyLayer
from attention_core.models.patterns import thumbnail_step
from attention_core.text.tokens import Tokens

_CELLS_AT_ONCE = 1 << 18


def row_entropy(weights: Tensor) -> Tensor:
    """A block of rows at a time, so that no second matrix is made."""
    blocks = weights.split(max(_CELLS_AT_ONCE // weights[..., 0, :].numel(), 1), dim=-2)
    return -torch.cat([rows.clamp_min(1e-30).log_().mul_(rows).sum(dim=-1) for rows in blocks], dim=-1)


def pattern_scores(weights: Tensor, patterns: Tensor) -> Tensor:
    """(batch, heads, n, m) against (batch, scores, n, m) gives (batch, heads, scores)."""
    return weights.flatten(-2) @ patterns.flatten(-2).mT


class StackRecorder:
    """Collects the layers of one stack as they run, while their weights are at hand."""

    def __init__(self, queries: Tokens, keys: Tokens, patterns: Mapping[str, Floats]) -> None:
        self._queries, self._keys = queries, keys
        self._names = [*patterns, "entropy"]
        self._patterns = torch.from_numpy(np.stack(list(patterns.values())))[None]
        self._layers: list[Layer | WeightsOnlyLayer] = []
        self._thumbnails: list[Tensor] = []
        self._statistics: list[Tensor] = []
        self._converted: dict[int, tuple[Tensor, np.ndarray]] = {}

    def record(self, call: Call, output_gram: Floats | None) -> Tensor:
        output = call.output(lambda heads, weights: self._summarise(weights))
        q, k, v = (to_numpy(tensor[0]) for tensor in (call.q, call.k, call.v))
        allowed = None if call.mask is None else self._once(call.mask, is_mask=True)
        bias = None if call.bias is None else self._once(call.bias, is_mask=False)
        sinks = None if call.sinks is None else to_numpy(call.sinks).copy()
        self._layers.append(Layer(q, k, v, call.scale, allowed, bias, call.softcap, sinks, output_gram))
        return output

    def record_weights(self, layers: Sequence[Tensor], causal: bool) -> None:
        allowed = np.tri(len(self._queries), dtype=bool) if causal else None
        for weights in map(Tensor.float, layers):
            self._summarise(weights)
            self._layers.append(WeightsOnlyLayer(to_numpy(weights[0]), allowed))

    def stack(self, empty_layers: tuple[int, ...] = ()) -> Stack:
        layers = len(self._layers)
        thumbnails = to_numpy(torch.cat(self._thumbnails).unflatten(0, (layers, -1)))
        statistics = to_numpy(torch.cat(self._statistics).unflatten(0, (layers, -1)))
        statistics[list(empty_layers)] = np.nan
        named = dict(zip(self._names, np.moveaxis(statistics, -1, 0), strict=True))
        return Stack(self._queries, self._keys, tuple(self._layers), thumbnails, named, empty_layers)

    def _summarise(self, weights: Tensor) -> None:
        self._patterns = self._patterns.to(weights.device)
        entropy = row_entropy(weights).mean(dim=-1, keepdim=True)
        self._statistics.append(torch.cat([pattern_scores(weights, self._patterns), entropy], dim=-1)[0])
        self._thumbnails.append(_pool_rows(_pool_rows(weights[0]).mT).mT)

    def _once(self, tensor: Tensor, is_mask: bool) -> np.ndarray:
        """Layers share one mask and one bias, and so should their records."""
        if id(tensor) not in self._converted:
            shape = (len(self._queries), len(self._keys))
            array = (tensor[0, 0] > BLOCKED / 2).expand(shape) if is_mask else tensor[0]
            self._converted[id(tensor)] = (tensor, to_numpy(array))  # holding the tensor keeps its id unique
        return self._converted[id(tensor)][1]


def _pool_rows(weights: Tensor) -> Tensor:
    """Pool by maximum, so that a one-cell diagonal survives. Far quicker than max_pool2d."""
    n = weights.shape[-2]
    step = thumbnail_step(n)
    whole = n - n % step
    pooled = weights[:, :whole].unflatten(1, (-1, step)).amax(dim=2)
    return pooled if whole == n else torch.cat([pooled, weights[:, whole:].amax(1, keepdim=True)], dim=1)
