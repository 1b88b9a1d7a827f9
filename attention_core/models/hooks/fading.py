"""Fading tokens out of an input. Occlusion, integrated gradients and the trial are all questions about that.

Each token has a presence: at 1 it is itself, and at 0 it is a blank. The blank is the mask token, or the average of
the vocabulary in a model that has none, or the mean colour of the model's training pictures.
"""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from attention_core.arrays import Floats
from attention_core.models.hooks.answering import Place
from attention_core.models.hooks.capture import Call, Probe, probing
from attention_core.models.hooks.passes import Tensors
from attention_core.models.hooks.shortcuts import Shortcuts
from attention_core.text.picture import Picture

_WORDS_AT_ONCE = 1024
_takes_shortcut: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()


class Fading:
    """It keeps the input's embeddings, and no part of the network."""

    def __init__(
        self, network: Any, tensors: Tensors, place: Place, mask_id: int | None, picture: Picture | None
    ) -> None:
        self.place, self._picture = place, picture
        self._others = {name: tensor for name, tensor in tensors.items() if name not in ("input_ids", "pixel_values")}
        if picture is not None:
            self._whole = tensors["pixel_values"].to(network.device)
            self._blank = self._whole.new_zeros(())
        else:
            embed = network.get_input_embeddings()
            self._whole = embed(tensors["input_ids"].to(network.device)).float()
            self._blank = _average(embed) if mask_id is None else embed(torch.tensor(mask_id, device=network.device))
            self._blank = self._blank.float()

    def logits(self, network: Any, presence: Floats) -> Floats:
        """(batch, tokens) -> (batch, answers)."""
        probe, shortcuts = self._with_shortcut(network, presence.shape)
        with probing(probe):
            return self.place.logits(network, self._faded(self._whole.new_tensor(presence)), shortcuts).cpu().numpy()

    def slopes(self, network: Any, presence: Floats, score: Callable[[Tensor], Tensor]) -> tuple[Floats, Floats]:
        """The scores (batch,), and how fast each rises with each token's presence (batch, tokens)."""
        probe, shortcuts = self._with_shortcut(network, presence.shape)
        with probing(probe, gradients=True):
            marked = self._whole.new_tensor(presence).requires_grad_()
            scores = score(self.place.logits(network, self._faded(marked), shortcuts))
            return scores.detach().cpu().numpy(), torch.autograd.grad(scores.sum(), marked)[0].cpu().numpy()

    def _with_shortcut(self, network: Any, shape: tuple[int, ...]) -> tuple[Probe, Shortcuts]:
        """After the last layer's attention, only the position that is read needs its linear layers."""
        shortcuts, position = Shortcuts(shape=shape), self.place.position
        if self.place.spans is not None or not self._reads_one_position(network, shape[1]):
            return Call.fused_output, shortcuts
        return partial(_then_only, position, network, shortcuts), shortcuts

    def _reads_one_position(self, network: Any, length: int) -> bool:
        """Some classifiers average over the text, so try the shortcut once on each network before relying on it."""
        if network not in _takes_shortcut:
            presence = self._whole.new_ones(1, length)
            with probing(Call.output):
                plain = self.place.logits(network, self._faded(presence))
            shortcuts = Shortcuts(shape=tuple(presence.shape))
            with probing(partial(_then_only, self.place.position, network, shortcuts)):
                quick = self.place.logits(network, self._faded(presence), shortcuts)
            if length == 1:  # which proves nothing
                return False
            _takes_shortcut[network] = torch.allclose(quick, plain, rtol=1e-4, atol=1e-4)
        return _takes_shortcut[network]

    def _faded(self, presence: Tensor) -> Tensors:
        others = {name: tensor.expand(len(presence), *tensor.shape[1:]) for name, tensor in self._others.items()}
        if self._picture is None:
            return others | {"inputs_embeds": torch.lerp(self._blank, self._whole, presence[..., None])}
        patches = presence[:, self._picture.first_key :].reshape(-1, 1, *self._picture.grid)
        seen_height, seen_width = self._picture.pixels.shape[:2]
        pixels = torch.nn.functional.interpolate(patches, (seen_height, seen_width))
        unseen = (0, self._whole.shape[-1] - seen_width, 0, self._whole.shape[-2] - seen_height)
        return others | {"pixel_values": self._whole * torch.nn.functional.pad(pixels, unseen)}


def _then_only(position: int, network: Any, shortcuts: Shortcuts, call: Call) -> Tensor:
    if call.index == network.config.num_hidden_layers - 1:
        shortcuts.compute(slice(position, position + 1))
    return call.fused_output()


def _average(embed: Any) -> Tensor:
    """Through the module, which may scale what it looks up."""
    ids = torch.arange(len(embed.weight), device=embed.weight.device)
    total = torch.zeros(embed.weight.shape[1], device=ids.device)
    for some in ids.split(_WORDS_AT_ONCE):  # a list of partial sums would keep each block's memory from being reused
        total += embed(some).float().sum(0)
    return total / len(ids)
