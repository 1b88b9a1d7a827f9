"""Prompts that a model has read lately. One that comes again, or begins like one of them, is not read again."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache
from torch import Tensor

from attention_core.kernels.eviction import Tally
from attention_core.models.hooks.caching.context import STRETCH, Context
from attention_core.models.hooks.capture import Call, Probe
from attention_core.models.hooks.passes import to_numpy
from attention_core.settings import MB

KEPT_BYTES = 128 * MB  # for each model. The latest prompt stays, however long it is

_kept: WeakKeyDictionary[Any, LRUCache[tuple[tuple[int, ...], bool], Reading]] = WeakKeyDictionary()
_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class Reading:
    """A prompt, as far as it has been read."""

    context: Context
    tallies: tuple[Tally, ...] = ()  # for each layer, if they were asked for

    def further(self, network: Any, ids: Sequence[int], with_tallies: bool, probe: Probe | None = None) -> Reading:
        """One more stretch of `ids`. The tallies are of the weights before `probe` changes anything."""
        tallies = []

        def tallying(call: Call) -> Tensor:
            heads, shared = call.q.shape[1], call.k.shape[1]
            summed = call.q.new_zeros(shared, call.q.shape[2], call.k.shape[2])

            def add(some: slice, weights: Tensor) -> None:
                for head, own in zip(range(heads)[some], weights[0], strict=True):
                    summed[head * shared // heads].add_(own, alpha=shared / heads)

            output = call.output(add)
            before = self.tallies[call.index] if self.tallies else Tally.empty(shared)
            tallies.append(before.after(to_numpy(summed)))
            return probe(call) if probe else output

        stretch = ids[len(self.context) :][:STRETCH]
        context = self.context.read(network, stretch, tallying if with_tallies else probe or Call.fused_output)
        return Reading(context, tuple(tallies))

    @property
    def nbytes(self) -> int:
        return self.context.nbytes + sum(each.nbytes for each in self.tallies)


def reading_of(
    network: Any, layers: int, ids: Sequence[int], with_tallies: bool = False, up_to: int | None = None
) -> Reading:
    """All of `ids`, or at least the first `up_to`, as the unchanged model reads them."""
    key = tuple(ids), with_tallies
    with _lock:
        kept = _kept.setdefault(network, LRUCache(KEPT_BYTES, lambda each: min(each.nbytes, KEPT_BYTES)))
        reading = kept.get((key[0], True)) or kept.get(key) or _best_start(list(kept.values()), layers, *key)
    while len(reading.context) < min(len(ids), len(ids) if up_to is None else up_to):
        reading = reading.further(network, ids, with_tallies)
        with _lock:
            kept[key] = reading
    return reading


def forget(network: Any) -> None:
    with _lock:
        _kept.pop(network, None)


def forget_earlier() -> bool:
    """Keep only each model's latest prompt, which a job may be in the middle of. Says whether there were others."""
    with _lock:
        earlier = [kept.popitem() for kept in _kept.values() for _ in range(len(kept) - 1)]
    return bool(earlier)


def _best_start(kept: Sequence[Reading], layers: int, ids: Sequence[int], with_tallies: bool) -> Reading:
    best = Reading(Context(layers))
    for each in kept:
        count = min(len(ids), len(each.context))
        differs = np.flatnonzero(np.not_equal(ids[:count], each.context.ids[:count]))
        same = int(differs[0]) if len(differs) else count
        if same > len(best.context) and not with_tallies:  # a tally cannot be wound back
            best = Reading(each.context.first(same))
    return best
