"""A `Run` as the plain data that the standalone view reads."""

from typing import Any

import numpy as np

from attention_core.models.patterns import STATISTICS
from attention_core.models.run import Layer, Run, Stack, WeightsOnlyLayer
from attention_core.views.fields import colour_levels, head_fields
from attention_core.views.standalone import RunView


def view_of(run: Run, layer: int, head: int, kind: str | None, token: int | None) -> RunView:
    run.card.check_head(layer, head, kind)
    content = {
        "stacks": {name: _stack(run, name, stack) for name, stack in run.stacks.items()},
        "start": {"kind": run.card.kind(kind), "layer": int(layer), "head": int(head), "token": token and int(token)},
    }
    return RunView(f"Attention in {run.card.name}", content)


def _stack(run: Run, kind: str, stack: Stack) -> dict[str, Any]:
    heads = run.card.shape(kind)[1]
    return {
        "heads": heads,
        "shared": head_fields(stack.queries, stack.keys, None if kind == "decoder" else run.picture),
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
