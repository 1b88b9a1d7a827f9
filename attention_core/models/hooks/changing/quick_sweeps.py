"""The sweep, tuned. A trial computes only what its change can reach:

- no layer below the first changed head
- in a causal model, no position before the first changed token
- after the last attention, only the positions that predict
- along a path, no query, key or value of a head that is held
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from attention_core.arrays import Bools
from attention_core.errors import is_out_of_memory
from attention_core.models.card import Card, Head
from attention_core.models.hooks.capture import Call, Finished, Probe, probing
from attention_core.models.hooks.changing.activations import activation
from attention_core.models.hooks.changing.interventions import Change, HeadSite
from attention_core.models.hooks.changing.path_patching import received
from attention_core.models.hooks.changing.sweeps import Batch, Sweep
from attention_core.models.hooks.logits import Place
from attention_core.models.hooks.passes import PICTURE, forward
from attention_core.models.hooks.speed.shortcuts import Shortcuts, remembering, taking

_agrees_with_plain: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()


def sweep_of(network: Any, card: Card, batch: Batch, change: Change) -> Sweep:
    return (QuickSweep if can_take_shortcuts(network, card) else Sweep)(network, card, batch, change)


class QuickSweep(Sweep):
    def __init__(self, network: Any, card: Card, batch: Batch, change: Change) -> None:
        self._first = _first_changed(batch, change) if card.causal else 0
        self._openings: list[tuple[Tensor, Tensor]] = []  # each layer's K and V before that position
        # A classifier may pool all the positions.
        self._at_the_end = {} if card.task == "classify" else {card.shape()[0] - 1: batch.place.positions}
        super().__init__(network, card, batch, change)

    def logits(self, network: Any, trials: Bools) -> Tensor:
        start = self._first_layer(trials)

        def probe(call: Call) -> Tensor:
            if call.index == start:
                return self._held(start, trials)
            return self._swapped(self._with_clean_opening(call, len(trials)).output(), call.index, trials)

        later = dict.fromkeys(range(self._layers), slice(self._first, None)) if self._first else {}
        return self._pass(network, len(trials), probe, self._from(start, [start], later | self._at_the_end))

    def path_logits(self, network: Any, trials: Bools, receivers: Sequence[Head], site: HeadSite) -> Tensor:
        start, layers = self._first_layer(trials), range(self._layers)
        if not receivers:  # with attention held, no position affects another
            only_read = dict.fromkeys(layers, self._batch.place.positions) if self._at_the_end else {}
            shortcuts = self._from(start, layers, only_read)
            return self._pass(network, len(trials), lambda call: self._held(call.index, trials), shortcuts)
        arrived = self._arriving(network, trials, {layer for layer, _ in receivers}, site)

        def receive(call: Call) -> Tensor:
            return received(call, arrived[call.index], receivers, site) if call.index in arrived else call.output()

        return self._pass(network, len(trials), receive, self._from(min(arrived), (), self._at_the_end))

    def _arriving(self, network: Any, trials: Bools, receiving: set[int], site: HeadSite) -> dict[int, Tensor]:
        """What reaches the site in these layers while every head is held. The pass ends at the last of them."""
        start, arrived, tensors = self._first_layer(trials), {}, self._copies(len(trials))

        def hold(call: Call) -> Tensor:
            if call.index in receiving and call.index > start:
                arrived[call.index] = activation(call, site)
                if call.index == max(receiving):
                    raise Finished
            return self._held(call.index, trials)

        shortcuts = self._from(start, set(range(self._layers)) - receiving, {})
        with (
            taking(shortcuts, tuple(tensors["input_ids"].shape), slice(None), hold) as probe,
            probing(probe, first_index=len(shortcuts.reused)),
        ):
            forward(network, tensors)
        return arrived

    def _clean_pass(self, network: Any, probe: Probe) -> Tensor:
        def keep_openings(call: Call) -> Tensor:
            self._openings.append((call.k[:, :, : self._first].clone(), call.v[:, :, : self._first].clone()))
            return probe(call)

        with remembering() as self._outputs:
            return self._pass(network, 1, keep_openings, Shortcuts(answers=self._batch.answers))[0]

    def _from(self, start: int, known: Container[int], rows: Mapping[int, slice]) -> Shortcuts:
        return Shortcuts(self._outputs[:start], known, rows, self._batch.answers)

    def _first_layer(self, trials: Bools) -> int:
        return int(min(np.flatnonzero(trials.any(axis=(0, 2))), default=self._layers - 1))

    def _with_clean_opening(self, call: Call, copies: int) -> Call:
        if not self._first:
            return call
        k, v = (
            torch.cat([opening.repeat(copies, 1, 1, 1), own[:, :, self._first :]], dim=2)
            for opening, own in zip(self._openings[call.index], (call.k, call.v), strict=True)
        )
        return replace(call, k=k, v=v)


def _first_changed(batch: Batch, change: Change) -> int:
    """In a causal model nothing before this position can move. Leaving out only a few costs more than it saves."""
    if PICTURE in batch.tensors:  # two pictures have the same ids, and Gemma 3's tokens see the picture's later ones
        return 0
    first = batch.in_pass(change.position or 0)
    if batch.donors is not None:
        differs = (batch.tensors["input_ids"] != batch.donors["input_ids"]).any(dim=0)
        first = max(first, int(differs.int().argmax()))
    return min(first, batch.place.position) if 4 * first >= batch.length else 0


def can_take_shortcuts(network: Any, card: Card) -> bool:
    """Tried once for each model. They fail where layers share keys, or positions mix outside attention."""
    if card.empty_layers or card.dtype != "float32":
        return False
    if network not in _agrees_with_plain:
        batch = Batch({"input_ids": torch.arange(3, 9)[None]}, Place(5), answers=[3, 4])
        layers, heads = card.shape()

        def results(kind: type[Sweep]) -> Tensor:
            sweep = kind(network, card, batch, Change(position=3))
            first, last = (np.arange(layers * heads).reshape(1, layers, heads) == at for at in (0, layers * heads - 1))
            found = [sweep.logits(network, first), sweep.logits(network, last)]
            found.append(sweep.path_logits(network, first, (), "query"))
            return torch.cat(found)[..., slice(None) if card.classes else batch.answers]

        plain = results(Sweep)
        try:
            _agrees_with_plain[network] = torch.allclose(results(QuickSweep), plain, rtol=1e-4, atol=1e-3)
        except Exception as problem:  # each architecture fails in its own way
            if is_out_of_memory(problem):
                raise
            _agrees_with_plain[network] = False
    return _agrees_with_plain[network]
