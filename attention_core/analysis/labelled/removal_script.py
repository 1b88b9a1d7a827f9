"""The code that takes a list of heads out of a model, for use away from this package."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attention_core.models.card import Head
from attention_core.models.checkpoints.hub import parse_name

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
    """A script for transformers alone, if that can load the model and each layer has an output matrix of its own.

    Otherwise, as for an adapter, it is a script for this package.
    """
    import torch

    name, card = model.card.name.removeprefix("local:"), model.card
    matrices = [block.output_matrix for block in model.sites.blocks] if card.anatomy else []
    names = {module: path for path, module in model.network.named_modules()}
    pattern = names[matrices[-1]].replace(f".{len(matrices) - 1}.", ".{layer}.", 1) if matrices else ""
    is_regular = all(names[matrix] == pattern.format(layer=layer) for layer, matrix in enumerate(matrices))
    if model.has_adapter or not is_regular or len(set(matrices)) != card.shape()[0]:
        return _HERE.format(name=name, heads=list(heads))
    is_linear = isinstance(matrices[0], torch.nn.Linear)  # GPT-2 stores its matrices transposed
    return _IN_TRANSFORMERS.format(
        network=type(model.network).__name__,
        heads=list(heads),
        source=_source(card.name),
        path=pattern,
        columns=":, " if is_linear else "",
        size=matrices[0].get_parameter("weight").shape[is_linear] // card.shape()[1],
    )


def _source(name: str) -> str:
    """The arguments of `from_pretrained`."""
    if name.startswith("local:") or Path(name).is_dir():
        return repr(name.removeprefix("local:"))
    found = parse_name(name)
    options = {"subfolder": found.folder, "revision": found.revision}
    return ", ".join([repr(found.repo), *(f"{option}={value!r}" for option, value in options.items() if value)])
