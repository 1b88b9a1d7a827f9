"""A `Run` as the plain data that the standalone view reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from attention_core.figures.fields import colour_levels, head_fields
from attention_core.models.card import Card, Head
from attention_core.models.layers import Layer, Stack, WeightsOnlyLayer
from attention_core.models.patterns import STATISTICS
from attention_core.text.picture import Picture
from attention_core.views.standalone import RunView


def view_of(
    card: Card, stacks: Mapping[str, Stack], picture: Picture | None, kind: str, start: Head, token: int | None
) -> RunView:
    layer, head = start
    content = {
        "stacks": {name: _stack(stack, None if name == "decoder" else picture) for name, stack in stacks.items()},
        "start": {"kind": kind, "layer": int(layer), "head": int(head), "token": token and int(token)},
    }
    return RunView(f"Attention in {card.name}", content)


def _stack(stack: Stack, picture: Picture | None) -> dict[str, Any]:
    heads = stack.thumbnails.shape[1]
    return {
        "heads": heads,
        "shared": head_fields(stack.queries, stack.keys, picture),
        "layers": [_layer(layer, heads) for layer in stack.layers],
        "thumbnails": colour_levels(stack.thumbnails),
        "thumbnail_shape": stack.thumbnails.shape[2:],
        "statistics": {STATISTICS[name]: values.ravel().tolist() for name, values in stack.statistics.items()},
    }


def _layer(layer: Layer | WeightsOnlyLayer, heads: int) -> dict[str, Any]:
    """The weights, or Q and K where those are smaller: then the browser does the softmax."""
    if isinstance(layer, Layer) and layer.q.size + layer.k.size < heads * layer.q.shape[1] * layer.k.shape[1]:
        return {name: getattr(layer, name) for name in ("q", "k", "scale", "allowed", "bias", "softcap", "sinks")}
    return {"weights": np.stack([layer.weights(head) for head in range(heads)]), "allowed": layer.allowed}
