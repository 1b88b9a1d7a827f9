"""`Evict`, carried out. A dropped entry is masked, which gives the numbers that deleting it would."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from attention_core.arrays import Bools, Floats
from attention_core.kernels.eviction import BY_POSITION_ALONE, POLICIES, Entries, Tally, survivors
from attention_core.models.hooks.capture import BLOCKED, Call, Probe
from attention_core.models.hooks.changing.interventions import Evict
from attention_core.models.hooks.passes import to_numpy


class Evicting:
    """A probe for one text, whose queries must come in order. From position `start` on, each sees `budget` keys."""

    def __init__(self, evict: Evict, budget: int, start: int, tallies: Sequence[Tally], then: Probe) -> None:
        self._evict, self._budget, self._start, self._then = evict, budget, start, then
        self._tallies = dict(enumerate(tallies))
        self._chances: dict[int, np.random.Generator] = {}
        self._is_allowed = torch.empty(0)
        self.kept: dict[int, Bools] = {}  # what the latest query saw, in each layer that chooses: (heads, tokens)

    def __call__(self, call: Call) -> Tensor:
        is_same_everywhere = self._evict.policy in BY_POSITION_ALONE
        if call.index == 0 or not is_same_everywhere:
            self._is_allowed = self._allowed(call, 1 if is_same_everywhere else call.k.shape[1])
        mask = torch.where(self._is_allowed, 0.0 if call.mask is None else call.mask, BLOCKED)
        if mask.shape[1] > 1:
            mask = mask.repeat_interleave(call.q.shape[1] // mask.shape[1], dim=1)
        return self._then(replace(call, mask=mask))

    def _allowed(self, call: Call, shared: int) -> Tensor:
        """(1, key/value heads, queries, keys)."""
        n, m = call.q.shape[2], call.k.shape[2]
        weights = _weights(call) if self._evict.reads_the_weights else None
        allowed = np.zeros((1, shared, n, m), bool)
        for row, count in enumerate(range(m - n + 1, m + 1)):
            allowed[0, :, row, :count] = is_kept = self._make_room(call.index, shared, count)
            if weights is not None:
                self._count(call, weights[:, :, row, :count], is_kept)
        return torch.from_numpy(allowed).to(call.q.device)

    def _make_room(self, layer: int, shared: int, count: int) -> Bools:
        """Token number `count` joins this layer's cache."""
        is_kept = np.ones((shared, count), bool)
        if layer in self.kept:
            is_kept[:, :-1] = self.kept[layer]
        else:
            self._tallies.setdefault(layer, Tally.empty(shared))
            self._chances[layer] = np.random.default_rng([self._evict.seed, layer])
        if count > max(self._start, self._budget):
            position, tally = np.arange(count), self._tallies[layer].widened(count)
            sinks, chance = min(self._evict.sinks, self._budget - 1), self._chances[layer]
            cache = Entries(position, position[::-1], tally.total, tally.recent, self._budget, sinks, chance)
            is_kept = survivors(is_kept, POLICIES[self._evict.policy](cache), self._budget)
        self.kept[layer] = is_kept
        return is_kept

    def _count(self, call: Call, over_all: Floats, is_kept: Bools) -> None:
        """A softmax over fewer keys is the one over all of them, shared out again."""
        left = over_all * is_kept[:, None]
        on_sink = 0 if call.sinks is None else (1 - over_all.sum(axis=-1, keepdims=True)).clip(0)
        left /= left.sum(axis=-1, keepdims=True) + on_sink + np.finfo(np.float32).tiny
        self._tallies[call.index] = self._tallies[call.index].after(left.mean(axis=1, keepdims=True))


def _weights(call: Call) -> Floats:
    """(key/value heads, the query heads that share each, n, m)."""
    (heads, n), (shared, m) = call.q.shape[1:3], call.k.shape[1:3]
    if n == 1 and call.sinks is None and call.bias is None:
        call = replace(call, q=call.q.reshape(1, shared, heads // shared, -1))  # as queries, they need no copy of K
    return to_numpy(call.weights()).reshape(shared, heads // shared, n, m)
