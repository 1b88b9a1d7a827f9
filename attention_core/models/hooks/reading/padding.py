"""Some models mix neighbouring positions outside attention, as ConvBERT does, so padding leaks past their mask."""

from collections import defaultdict
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import pad

from attention_core.models.hooks.passes import Tensors

OnLayer = Callable[[int, Tensor], None]
Watch = Callable[[Tensors, OnLayer], None]


def is_ignored(watch: Watch, trial: Tensors) -> bool:
    """Whether the weights of a text stay the same when it is padded."""
    tensors = {**trial, "attention_mask": torch.ones_like(trial["input_ids"])}
    alone: list[Tensor] = []
    padded: list[Tensor] = []
    watch(tensors, lambda _, weights: alone.append(weights))
    longer = {name: pad(tensor, (0, 3)) for name, tensor in tensors.items()}
    watch(longer, lambda _, weights: padded.append(weights[..., :-3, :-3]))
    return torch.allclose(torch.cat(alone), torch.cat(padded), rtol=0, atol=1e-4)


def watch_each_alone(watch: Watch, tensors: Tensors, on_layer: OnLayer) -> None:
    """Run the texts of a batch that is padded on the right one by one, and pad their weights instead."""
    layers: dict[int, list[Tensor]] = defaultdict(list)
    longest = tensors["attention_mask"].shape[1]

    def keep(layer: int, weights: Tensor) -> None:
        layers[layer].append(pad(weights, (0, longest - weights.shape[-1]) * 2))

    for row, length in enumerate(tensors["attention_mask"].sum(dim=1).tolist()):
        watch({name: tensor[row, None, :length] for name, tensor in tensors.items()}, keep)
    for layer in list(layers):
        on_layer(layer, torch.cat(layers.pop(layer)))
