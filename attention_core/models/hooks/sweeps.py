"""One sweep serves ablation, patching, paths and circuits.

A change at any site of one head reaches the rest of the model only through that head's output. So a sweep works
out once what each head would give, and each trial swaps some outputs and runs only what comes after them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from attention_core.arrays import Bools
from attention_core.models.card import Card, Head
from attention_core.models.hooks.capture import Call, Finished, Probe, probing
from attention_core.models.hooks.interventions import Change, HeadSite
from attention_core.models.hooks.passes import Tensors, forward
from attention_core.models.hooks.patching import Kept, activation, keep_site, output_with, restored
from attention_core.models.hooks.shortcuts import Shortcuts, taking

_takes_shortcuts: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()


@dataclass(frozen=True)
class Batch:
    """Prompts of one length, whose prediction is read at one position. So nothing is padded."""

    tensors: Tensors
    donors: Tensors | None  # the texts that replacements come from
    position: int
    answers: Sequence[int] | None = None  # if given, no other token's logit is needed

    @property
    def length(self) -> int:
        return self.tensors["input_ids"].shape[1]

    def repeated(self, times: int) -> Tensors:
        return {name: tensor.repeat(times, 1) for name, tensor in self.tensors.items()}


class Sweep:
    """A clean run, kept so that trials can start from it. A trial is a mask (layers, heads) of heads to change."""

    def __init__(self, network: Any, card: Card, batch: Batch, change: Change, is_quick: bool | None = None) -> None:
        self._is_quick = _can_take_shortcuts(network, card) if is_quick is None else is_quick
        self._batch = batch if self._is_quick else replace(batch, answers=None)
        self._layers = card.shape()[0]
        self._reads_one_position = card.task != "classify"  # a classifier may pool them all
        self._first = _first_changed(batch, change) if card.causal and self._is_quick else 0
        self._clean: list[Tensor] = []  # each layer's output: (prompts, heads, n, d_v)
        self._changed: list[Tensor] = []  # the same, with each head under the change
        self._openings: list[tuple[Tensor, Tensor]] = []  # K and V before the first changed position
        donated = None if batch.donors is None else keep_site(network, batch.donors, change.site, self._layers)

        def note(call: Call) -> Tensor:
            self._clean.append(call.output())
            self._openings.append((call.k[:, :, : self._first].clone(), call.v[:, :, : self._first].clone()))
            own = self._clean[-1] if change.site == "output" else activation(call, change.site)
            other = _replacement(call, change, own, donated)
            if change.position is not None:
                other = torch.where(_at(change.position, own), other, own)
            self._changed.append(output_with(call, change.site, other))
            return self._clean[-1]

        shortcuts = Shortcuts(remember=self._is_quick)
        self.baseline = read_logits(network, self._batch, note, shortcuts)[0]  # (prompts, answers)
        self._remembered = shortcuts.remembered

    def logits(self, network: Any, trials: Bools) -> Tensor:
        """(trials, prompts, answers), with everything after the changed heads free to respond."""
        start = _first_layer(trials, self._layers)
        shortcuts = self._shortcuts(len(trials), start, known=[start])

        def probe(call: Call) -> Tensor:
            if call.index == start:
                output = _tiled(self._clean[start], len(trials))
            else:
                output = self._with_clean_opening(call, len(trials)).output()
            shortcuts.compute(self._needed_after(call.index, slice(self._first, None)))
            return self._swapped(output, call.index, trials)

        return read_logits(network, self._batch, probe, shortcuts)

    def path_logits(self, network: Any, trials: Bools, receivers: Sequence[Head], site: HeadSite) -> Tensor:
        """Path patching (Wang et al. 2022): every other head's output is held, and the MLPs are recomputed.

        With no receivers, those are the logits. Otherwise only what reaches their `site` goes into a fresh run.
        """
        start, receiving = _first_layer(trials, self._layers), {layer for layer, _ in receivers}
        held = self._shortcuts(len(trials), start, [each for each in range(self._layers) if each not in receiving])
        arrived: dict[int, Tensor] = {}

        def hold(call: Call) -> Tensor:
            if call.index in receiving and call.index > start:
                arrived[call.index] = activation(call, site)
                if call.index == max(receiving):
                    raise Finished
            # With attention held, no position affects another.
            held.compute(slice(None) if receivers else self._needed_after(self._layers - 1, slice(None)))
            return self._swapped(_tiled(self._clean[call.index], len(trials)), call.index, trials)

        if not receivers:
            return read_logits(network, self._batch, hold, held)
        with probing(hold, first_index=held.skip_below), taking(held):
            forward(network, self._batch.repeated(len(trials)))
        fresh = self._shortcuts(len(trials), min(arrived), known=[])

        def receive(call: Call) -> Tensor:
            fresh.compute(self._needed_after(call.index, slice(None)))
            if call.index not in arrived:
                return call.output()
            value, heads = activation(call, site), [head for layer, head in receivers if layer == call.index]
            value[:, heads] = arrived[call.index][:, heads]
            return output_with(call, site, value)

        return read_logits(network, self._batch, receive, fresh)

    def _shortcuts(self, copies: int, start: int, known: Sequence[int]) -> Shortcuts:
        if not self._is_quick:
            return Shortcuts(batch=copies)
        shape = (copies * len(self.baseline), self._batch.length)
        skip_below = start if self._remembered else 0
        return Shortcuts(skip_below=skip_below, batch=copies, remembered=self._remembered, shape=shape, known=known)

    def _needed_after(self, layer: int, otherwise: slice) -> slice:
        """After the last attention, only the position that predicts still matters."""
        is_last = layer == self._layers - 1 and self._reads_one_position
        return slice(self._batch.position, self._batch.position + 1) if is_last else otherwise

    def _with_clean_opening(self, call: Call, copies: int) -> Call:
        if not self._first:
            return call
        k, v = (
            torch.cat([_tiled(opening, copies), own[:, :, self._first :]], dim=2)
            for opening, own in zip(self._openings[call.index], (call.k, call.v), strict=True)
        )
        return replace(call, k=k, v=v)

    def _swapped(self, output: Tensor, layer: int, trials: Bools) -> Tensor:
        if not trials[:, layer].any():
            return output
        is_changed = torch.tensor(trials[:, layer], device=output.device)[:, None, :, None, None]
        return torch.where(is_changed, self._changed[layer], output.unflatten(0, (len(trials), -1))).flatten(0, 1)


def estimate(network: Any, card: Card, batch: Batch, change: Change, score: Callable[[Tensor], Tensor]) -> Tensor:
    """Attribution patching: (replacement - clean) times the score's gradient, as (prompts, layers, heads, n).

    `score` turns logits (prompts, answers) into one number for each prompt.
    """
    donated = None if batch.donors is None else keep_site(network, batch.donors, change.site, card.shape()[0])
    dials: list[Tensor] = []  # how far each head has moved towards its replacement, at each position: not at all

    def probe(call: Call) -> Tensor:
        own = activation(call, change.site)
        with torch.no_grad():
            towards = _replacement(call, change, own, donated) - own
            if change.position is not None:
                towards *= _at(change.position, own)
        dials.append(own.new_zeros(own.shape[:-1], requires_grad=True))
        return output_with(call, change.site, own + dials[-1][..., None] * towards)

    with torch.inference_mode(False), torch.enable_grad():
        scores = score(read_logits(network, batch, probe, Shortcuts(), gradients=True)[0])
        return torch.stack(torch.autograd.grad(scores.sum(), dials), dim=1)


def read_logits(network: Any, batch: Batch, probe: Probe, shortcuts: Shortcuts, gradients: bool = False) -> Tensor:
    """(copies, prompts, answers), from one pass over `shortcuts.batch` copies of the prompts."""
    shortcuts.positions, shortcuts.answers = slice(batch.position, batch.position + 1), batch.answers
    with probing(probe, first_index=shortcuts.skip_below, gradients=gradients), taking(shortcuts):
        logits = forward(network, batch.repeated(shortcuts.batch), with_head=True).logits
    if logits.ndim == 3:
        logits = logits[:, 0 if shortcuts.has_cut_positions else batch.position]
    return logits.unflatten(0, (shortcuts.batch, -1))


def _replacement(call: Call, change: Change, own: Tensor, donated: Sequence[Kept] | None) -> Tensor:
    if donated is not None:
        return restored(call, change.site, donated[call.index])
    return (own.mean(dim=-2, keepdim=True) if change.mode == "mean" else own.new_zeros(())).expand_as(own)


def _at(position: int, like: Tensor) -> Tensor:
    """(n, 1): true at one position, which may count from the end."""
    length = like.shape[-2]
    return torch.arange(length, device=like.device)[:, None] == position % length


def _tiled(tensor: Tensor, times: int) -> Tensor:
    return tensor.repeat(times, 1, 1, 1)


def _first_layer(trials: Bools, layers: int) -> int:
    return int(min(np.flatnonzero(trials.any(axis=(0, 2))), default=layers - 1))


def _first_changed(batch: Batch, change: Change) -> int:
    """In a causal model nothing before this position can move. Leaving out only a few costs more than it saves."""
    first = (change.position or 0) % batch.length
    if batch.donors is not None:
        differs = (batch.tensors["input_ids"] != batch.donors["input_ids"]).any(dim=0)
        first = max(first, int(differs.int().argmax()))
    return min(first, batch.position) if 4 * first >= batch.length else 0


def _can_take_shortcuts(network: Any, card: Card) -> bool:
    """Tried once for each model. They fail where layers share keys, or positions mix outside attention."""
    if card.empty_layers or card.dtype != "float32":
        return False
    if network not in _takes_shortcuts:
        batch = Batch({"input_ids": torch.arange(3, 9)[None]}, None, position=5, answers=[3, 4])
        layers, heads = card.shape()

        def results(is_quick: bool) -> Tensor:
            sweep = Sweep(network, card, batch, Change(position=3), is_quick)
            first, last = (np.arange(layers * heads).reshape(1, layers, heads) == at for at in (0, layers * heads - 1))
            found = [sweep.logits(network, first), sweep.logits(network, last)]
            found.append(sweep.path_logits(network, first, (), "query"))
            return torch.cat(found)[..., slice(None) if card.classes else batch.answers]

        plain = results(is_quick=False)
        try:
            _takes_shortcuts[network] = torch.allclose(results(is_quick=True), plain, rtol=1e-4, atol=1e-3)
        except Exception:  # each architecture fails in its own way
            _takes_shortcuts[network] = False
    return _takes_shortcuts[network]
