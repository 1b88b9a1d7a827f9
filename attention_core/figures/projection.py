"""X, its three views, the weights and the output. The browser's picture and the exports both draw from this."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from attention_core.attention import AttentionTrace
from attention_core.experiments import arithmetic, projection
from attention_core.experiments.presets import Projection
from attention_core.figures import formula, readings
from attention_core.figures.charts import geometry
from attention_core.figures.figure import Export, Figure, exports_of
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.figures.trace import packed
from attention_core.lazy import cached_property
from attention_core.phrases import blanks, say
from attention_core.text.maps import map_of_trace


@dataclass(frozen=True)
class ProjectionFigure(Figure):
    view = "projection"
    id = "stages"

    example: Projection
    remark: str = ""  # follows the sentence about the weights

    @cached_property
    def trace(self) -> AttentionTrace:
        return arithmetic.as_read(projection.trace_of(self.example))

    def tables(self) -> list[Table]:
        trace, tokens, captions = self.trace, self.example.tokens, _captions()
        views = [
            Table(id, id.upper(), values, tokens, note=captions[id][1], role=role, row_role=role)
            for id, role, values in (("q", "query", trace.q), ("k", "key", trace.k), ("v", "value", trace.v))
        ]
        (weights, of_weights), (output, of_output) = captions["softmax"], captions["mix"]
        return [
            *views,
            Table("softmax", weights, trace.weights, tokens, tokens, of_weights, UNIT),
            Table("mix", output, trace.output, tokens, note=of_output),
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
            "remark": self.remark,
            "words": _words(),
        }

    def exports(self) -> list[Export]:
        found, trace, x, tokens = exports_of(*self.tables()), self.trace, self.example.x, self.example.tokens
        is_flat = x.shape[1] == trace.q.shape[1] == trace.v.shape[1] == 2
        views = [*projection.in_a_plane(trace.q, trace.k), *projection.in_a_plane(trace.v)]
        titles = {"query": say("The query view"), "key": say("The key view"), "value": say("The value view")}
        for (role, title), points in zip(titles.items(), views, strict=True):
            groups = ({"X": (x, tokens)} if is_flat else {}) | {role: (points, tokens)}
            found.append(Export(f"{role}_view", title, partial(geometry.vectors, groups, title)))
        return found


def _captions() -> dict[str, tuple[str, str]]:
    return {
        "x": ("X", say("the tokens")),
        **{f"w{view}": (f"W{view}", "") for view in "qkv"},
        **{view: (view.upper(), f"= X W{view}") for view in "qkv"},
        "softmax": (say("Weights"), say("rows look at columns")),
        "mix": (say("Output"), say("weights × V")),
    }


def _words() -> dict[str, object]:
    return {
        "formula": formula.words(),
        "reading": readings.row_words(),
        "change": readings.change_words(),
        "working": arithmetic.words(),
        "x": say("Each token as an arrow"),
        "query": say("Each token's query in the plane"),
        "key": say("Each token's key in the plane"),
        "value": say("Each token's value in the plane"),
        "token": blanks("The vector of {token}"),
        "basis": blanks("Basis vector {row} of {matrix}"),
        "drag": say(
            "Each matrix bends the plane in its own way. Drag an arrow to change the matrix, or point at a cell"
            " to see its arithmetic."
        ),
        "point": say("Point at a cell to see its arithmetic."),
        "shadows": say(
            "These vectors have more than two dimensions, so they are drawn on the plane that fits them best. "
            "Point at a cell to see its number and its arithmetic."
        ),
    }
