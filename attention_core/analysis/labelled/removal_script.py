"""The code that takes a list of heads out of a model, for use away from this package."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from attention_core.models.card import Head

if TYPE_CHECKING:
    from attention_core.models.model import Model

_IN_TRANSFORMERS = """\
from transformers import {network}

heads = {heads}

network = {network}.from_pretrained({source})
for layer, head in heads:  # zero the part of the output matrix that reads the head
    matrix = network.get_submodule(f"{path}").weight
    matrix.data[{columns}head * {size} : (head + 1) * {size}] = 0
"""
_HERE = """\
from attention_core import analysis, models

heads = {heads}

model = models.load({name!r})
print(analysis.predict(model, "Your own text", [analysis.Ablate(heads)]))
"""


def removal_source(model: Model, heads: Sequence[Head]) -> str:
    """A script for transformers alone, if each layer has an output matrix of its own. Else one for this package."""
    import torch

    name, card = model.card.name.removeprefix("local:"), model.card
    matrices = [block.output_matrix for block in model.sites.blocks] if card.anatomy else []
    names = {module: path for path, module in model.network.named_modules()}
    pattern = names[matrices[-1]].replace(f".{len(matrices) - 1}.", ".{layer}.", 1) if matrices else ""
    is_regular = all(names[matrix] == pattern.format(layer=layer) for layer, matrix in enumerate(matrices))
    if not is_regular or len(set(matrices)) != card.shape()[0]:
        return _HERE.format(name=name, heads=list(heads))
    is_linear = isinstance(matrices[0], torch.nn.Linear)  # GPT-2 stores its matrices transposed
    repository, _, revision = (name, "", "") if model.card.name.startswith("local:") else name.partition("@")
    return _IN_TRANSFORMERS.format(
        network=type(model.network).__name__,
        heads=list(heads),
        source=repr(repository) + (f", revision={revision!r}" if revision else ""),
        path=pattern,
        columns=":, " if is_linear else "",
        size=matrices[0].get_parameter("weight").shape[is_linear] // card.shape()[1],
    )
