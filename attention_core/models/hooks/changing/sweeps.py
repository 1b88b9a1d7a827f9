"""One sweep serves ablation, patching, paths and circuits. This is its plain form, in whole passes.

A change at any site of one head reaches the rest of the model only through that head's output. So a sweep works
out once what each head would give, and each trial swaps some of the outputs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from attention_core.arrays import Bools
from attention_core.models.card import Card, Head
from attention_core.models.hooks.capture import Call, Probe
from attention_core.models.hooks.changing.activations import Kept, activation, keep_site, output_with, restored
from attention_core.models.hooks.changing.interventions import Change, HeadSite
from attention_core.models.hooks.changing.path_patching import through_paths
from attention_core.models.hooks.logits import Place, read_logits
from attention_core.models.hooks.passes import Tensors
from attention_core.models.hooks.silencing import silenced
from attention_core.models.hooks.speed.shortcuts import Shortcuts


@dataclass(frozen=True)
class Batch:
    """Texts of one length, whose answers are read at one place. So nothing is padded."""

    tensors: Tensors
    place: Place
    donors: Tensors | None = None  # the texts that replacements come from
    answers: Sequence[int] | None = None  # if given, no other token's logit is needed

    @property
    def length(self) -> int:
        return self.tensors["input_ids"].shape[1]

    def in_pass(self, position: int) -> int:
        """Where a position of the prompt lies. It may count from the prompt's end."""
        return int(self.place.prompt_positions(self.length)[position])


class Sweep:
    """A clean run, kept so that trials can start from it. A trial is a mask (layers, heads) of heads to change."""

    def __init__(self, network: Any, card: Card, batch: Batch, change: Change) -> None:
        self._batch, self._change, self._layers = batch, change, card.shape()[0]
        self._clean: list[Tensor] = []  # each layer's output: (texts, heads, n, d_v)
        self._changed: list[Tensor] = []  # the same, with each head under the change
        donated = _donated(network, card, batch, change)
        self.baseline = self._clean_pass(network, lambda call: self._note(call, donated))  # (texts, positions, answers)

    def logits(self, network: Any, trials: Bools) -> Tensor:
        """(trials, texts, positions, answers), with everything after the changed heads free to respond."""
        return self._pass(network, len(trials), lambda call: self._swapped(call.output(), call.index, trials))

    def path_logits(self, network: Any, trials: Bools, receivers: Sequence[Head], site: HeadSite) -> Tensor:
        """The same, when the changed heads reach only the receivers' `site`, or with none only the logits."""
        held = [self._held(layer, trials) for layer in range(self._layers)]
        return through_paths(lambda probe: self._pass(network, len(trials), probe), held, receivers, site)

    def _note(self, call: Call, donated: Sequence[Kept] | None) -> Tensor:
        site = self._change.site
        self._clean.append(call.output())
        own = self._clean[-1] if site == "output" else activation(call, site)
        self._changed.append(output_with(call, site, _replacement(call, own, self._batch, self._change, donated)))
        return self._clean[-1]

    def _clean_pass(self, network: Any, probe: Probe) -> Tensor:
        return self._pass(network, 1, probe)[0]

    def _pass(self, network: Any, copies: int, probe: Probe, shortcuts: Shortcuts | None = None) -> Tensor:
        """The trials share one pass, each on its own copy of the texts."""
        logits = read_logits(network, self._copies(copies), self._batch.place, probe, shortcuts or Shortcuts())
        return logits.unflatten(0, (copies, -1))

    def _copies(self, count: int) -> Tensors:
        return {name: torch.cat([tensor] * count) for name, tensor in self._batch.tensors.items()}

    def _held(self, layer: int, trials: Bools) -> Tensor:
        """The clean output, but for each trial's changed heads."""
        return self._swapped(self._clean[layer].repeat(len(trials), 1, 1, 1), layer, trials)

    def _swapped(self, output: Tensor, layer: int, trials: Bools) -> Tensor:
        if not trials[:, layer].any():
            return output
        is_changed = torch.tensor(trials[:, layer], device=output.device)[:, None, :, None, None]
        return torch.where(is_changed, self._changed[layer], output.unflatten(0, (len(trials), -1))).flatten(0, 1)


def estimate(network: Any, card: Card, batch: Batch, change: Change, score: Callable[[Tensor], Tensor]) -> Tensor:
    """Attribution patching: (replacement - clean) times the score's gradient, as (texts, layers, heads, n).

    `score` turns logits (texts, positions, answers) into one number for each text.
    """
    donated = _donated(network, card, batch, change)
    dials: list[Tensor] = []  # how far each head has moved towards its replacement, at each position: not at all

    def probe(call: Call) -> Tensor:
        own = activation(call, change.site)
        with torch.no_grad():
            towards = _replacement(call, own, batch, change, donated) - own
        dials.append(own.new_zeros(own.shape[:-1], requires_grad=True))
        return output_with(call, change.site, own + dials[-1][..., None] * towards)

    with torch.inference_mode(False), torch.enable_grad():
        logits = read_logits(
            network, batch.tensors, batch.place, probe, Shortcuts(answers=batch.answers), gradients=True
        )
        return torch.stack(torch.autograd.grad(score(logits).sum(), dials), dim=1)


def _donated(network: Any, card: Card, batch: Batch, change: Change) -> list[Kept] | None:
    return None if batch.donors is None else keep_site(network, batch.donors, change.site, card.shape()[0])


def _replacement(call: Call, own: Tensor, batch: Batch, change: Change, donated: Sequence[Kept] | None) -> Tensor:
    """What stands at the site of every head of this layer, under the change."""
    if donated is None:
        other = silenced(own, 0.0, change.mode, batch.place)
    else:
        other = restored(call, change.site, donated[call.index])
    if change.position is None:
        return other
    is_there = torch.arange(batch.length, device=own.device)[:, None] == batch.in_pass(change.position)
    return torch.where(is_there, other, own)
