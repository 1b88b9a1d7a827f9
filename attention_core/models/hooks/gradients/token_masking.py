"""Fading tokens out of an input. Occlusion, integrated gradients and the masking trial are all questions about that.

Each token of the prompt has a presence: at 1 it is itself, and at 0 it is a blank. The blank is the mask token, or
the average of the vocabulary in a model that has none, or the mean colour of the model's training pictures.
"""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from attention_core.arrays import Floats
from attention_core.models.hooks.capture import Call
from attention_core.models.hooks.logits import Place, read_logits
from attention_core.models.hooks.passes import Tensors, embeddings, to_numpy
from attention_core.models.hooks.speed.shortcuts import Shortcuts
from attention_core.text.picture import Picture

_WORDS_AT_ONCE = 1024
_averages: WeakKeyDictionary[Any, Tensor] = WeakKeyDictionary()
_reads_only_its_place: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()


class TokenMasking:
    """It keeps the input's embeddings, and no part of the network."""

    def __init__(
        self, network: Any, tensors: Tensors, place: Place, mask_id: int | None, picture: Picture | None, causal: bool
    ) -> None:
        self._place, self._picture = place, picture
        # Given embeddings, a causal classifier cannot see its padding, and reads the very last position.
        self._seen = slice(place.positions.stop if causal else None)
        self._others = {name: tensor for name, tensor in tensors.items() if name not in ("input_ids", "pixel_values")}
        if picture is not None:
            self._whole = tensors["pixel_values"].to(network.device)
            self._blank = self._whole.new_zeros(())
        else:
            embed = network.get_input_embeddings()
            self._whole = embeddings(network, tensors).float()
            self._blank = _average(embed) if mask_id is None else embed(torch.tensor(mask_id, device=network.device))
            self._blank = self._blank.float()

    def logits(self, network: Any, presence: Floats) -> Tensor:
        """(batch, the prompt's tokens) -> (batch, positions, answers)."""
        faded = self._faded(self._whole.new_tensor(presence))
        return read_logits(network, faded, self._place, Call.fused_output, self._shortcuts(network))

    def slopes(self, network: Any, presence: Floats, score: Callable[[Tensor], Tensor]) -> tuple[Floats, Floats]:
        """The scores (batch,), and how fast each rises with each token's presence (batch, tokens)."""
        shortcuts = self._shortcuts(network)
        with torch.inference_mode(False), torch.enable_grad():
            marked = self._whole.new_tensor(presence).requires_grad_()
            faded = self._faded(marked)
            scores = score(read_logits(network, faded, self._place, Call.fused_output, shortcuts, gradients=True))
            return to_numpy(scores), to_numpy(torch.autograd.grad(scores.sum(), marked)[0])

    def _shortcuts(self, network: Any) -> Shortcuts:
        """After the last attention, only the positions that are read need their linear layers.

        Some classifiers average over the text, so that is tried once on each network before it is relied on.
        """
        if self._place.spans or self._picture is not None:
            return Shortcuts()
        quick = Shortcuts(rows={network.config.num_hidden_layers - 1: self._place.positions})
        if network not in _reads_only_its_place:
            whole = self._faded(self._whole.new_ones(1, self._whole.shape[1] - len(self._place.added)))
            if whole["inputs_embeds"].shape[1] == self._place.count:  # which would prove nothing
                return Shortcuts()
            plain, cut = (read_logits(network, whole, self._place, shortcuts=each) for each in (Shortcuts(), quick))
            _reads_only_its_place[network] = torch.allclose(cut, plain, rtol=1e-4, atol=1e-4)
        return quick if _reads_only_its_place[network] else Shortcuts()

    def _faded(self, presence: Tensor) -> Tensors:
        others = {name: tensor.expand(len(presence), *tensor.shape[1:]) for name, tensor in self._others.items()}
        if self._picture is None:
            added = self._place.added  # the answer's own tokens always stay
            before, after = presence[:, : added.start], presence[:, added.start :]
            presence = torch.cat([before, presence.new_ones(len(presence), len(added)), after], dim=1)
            inputs = others | {"inputs_embeds": torch.lerp(self._blank, self._whole, presence[..., None])}
            return {name: tensor[:, self._seen] for name, tensor in inputs.items()}
        patches = presence[:, self._picture.first_key :].reshape(-1, 1, *self._picture.grid)
        seen_height, seen_width = self._picture.pixels.shape[:2]
        pixels = torch.nn.functional.interpolate(patches, (seen_height, seen_width))
        unseen = (0, self._whole.shape[-1] - seen_width, 0, self._whole.shape[-2] - seen_height)
        return others | {"pixel_values": self._whole * torch.nn.functional.pad(pixels, unseen)}


def _average(embed: Any) -> Tensor:
    """Through the module, which may scale what it looks up."""
    if embed in _averages:
        return _averages[embed]
    ids = torch.arange(len(embed.weight), device=embed.weight.device)
    total = torch.zeros(embed.weight.shape[1], device=ids.device)
    for some in ids.split(_WORDS_AT_ONCE):  # a list of partial sums would keep each block's memory from being reused
        total += embed(some).float().sum(0)
    return _averages.setdefault(embed, total / len(ids))
