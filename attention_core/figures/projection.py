"""X, its three views, the weights and the output. The browser's picture and the exports both draw from this."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from attention_core.attention import AttentionTrace
from attention_core.experiments import arithmetic, projection
from attention_core.experiments.presets import Projection
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Cell, Table
from attention_core.figures.trace import packed
from attention_core.lazy import cached_property
from attention_core.phrases import say
from attention_core.text.maps import map_of_trace


@dataclass(frozen=True)
class ProjectionFigure:
    example: Projection
    before: Projection  # the last edit

    @cached_property
    def trace(self) -> AttentionTrace:
        return arithmetic.as_read(projection.trace_of(self.example))

    def tables(self) -> list[Table]:
        """Q, K, V, the weights and the output, with the cells that the last edit changed marked."""
        trace, tokens, captions = self.trace, self.example.tokens, _captions()
        change = projection.what_changed(self.before, self.example)

        def changed(stage: str) -> list[Cell]:
            return [(int(i), int(j)) for i, j in np.argwhere(change.cells[stage])]

        views = [
            Table(
                id,
                id.upper(),
                values,
                tokens,
                note=captions[id][1],
                role=role,
                row_role=role,
                marked=changed(id.upper()),
            )
            for id, role, values in (("q", "query", trace.q), ("k", "key", trace.k), ("v", "value", trace.v))
        ]
        (weights, of_weights), (output, of_output) = captions["softmax"], captions["mix"]
        return [
            *views,
            Table("softmax", weights, trace.weights, tokens, tokens, of_weights, UNIT, marked=changed("weights")),
            Table("mix", output, trace.output, tokens, note=of_output, marked=changed("output")),
        ]

    def data(self) -> dict[str, Any]:
        trace = self.trace
        matrices = {name: getattr(self.example, name) for name in ("x", "wq", "wk", "wv")}
        matrices |= {
            name: getattr(trace, name) for name in ("q", "k", "v", "scores", "scaled", "logits", "weights", "output")
        }
        matrices |= {
            "match_plane": projection.best_plane(trace.q, trace.k),
            "value_plane": projection.best_plane(trace.v),
        }
        return packed(matrices) | {
            "scale": float(trace.scale),
            "tokens": self.example.tokens,
            "row": map_of_trace(trace, self.example.tokens).telling_row(),
            "captions": _captions(),
        }


def _captions() -> dict[str, tuple[str, str]]:
    return {
        "x": ("X", say("the tokens")),
        **{f"w{view}": (f"W{view}", "") for view in "qkv"},
        **{view: (view.upper(), f"= X W{view}") for view in "qkv"},
        "softmax": (say("Weights"), say("query by key")),
        "mix": (say("Output"), say("weights × V")),
    }
