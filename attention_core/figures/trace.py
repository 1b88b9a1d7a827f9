"""One head's attention, stage by stage. The browser's picture and the exported tables both draw from this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace
from attention_core.experiments import arithmetic
from attention_core.figures import formula, readings
from attention_core.figures.charts import geometry
from attention_core.figures.figure import Export, Figure, exports_of
from attention_core.figures.scale import UNIT, Scale
from attention_core.figures.table import Cell, Table
from attention_core.lazy import cached_property
from attention_core.phrases import blanks, say

_STAGES = ("q", "k", "v", "scores", "scaled", "logits", "output")
# For someone who meets one idea at a time: the stacks of tables that each needs. views/web/trace/flow.js names them.
PARTS = {
    "vectors": ("q",),
    "score": ("q", "score"),
    "weights": ("score", "scale", "softmax"),
    "mix": ("softmax", "mix"),
}


@dataclass(frozen=True)
class TraceFigure(Figure):
    view = "trace"

    trace: AttentionTrace  # with no leading axes
    queries: Sequence[str]
    keys: Sequence[str] | None = None  # None: self-attention
    step: str = "softmax"
    cell: Cell = (0, 0)  # for "mix" the column is a dimension; otherwise it is a key
    id: str = ""  # goes before the ids of its tables, where a page has several traces
    sources: Mapping[str, str] | None = None  # the page's editable matrices behind q, k and v, whose arrows then drag
    keeps_choice: bool = False  # the chosen cell goes into the page's state as `step`, `row` and `column`
    choice_names: Mapping[str, str] | None = None  # or under these names, for the "step", a "key" and a "dimension"
    only: Sequence[str] | None = None  # one of the PARTS, drawn without the formula

    @property
    def key_labels(self) -> Sequence[str]:
        return self.queries if self.keys is None else self.keys

    @cached_property
    def read(self) -> AttentionTrace:
        return arithmetic.as_read(self.trace)

    def captions(self) -> dict[str, tuple[str, str]]:
        """The title of each table, and how it is made."""
        scale, d_k = self.trace.scale, self.trace.q.shape[-1]
        divisor = f"÷ √{d_k}" if np.isclose(scale, d_k**-0.5) else f"× {scale:.3g}"
        return {
            "q": ("X", say("word vectors")) if self.only == PARTS["vectors"] else ("Q", say("queries")),
            "k": ("Kᵀ", say("keys")),
            "v": ("V", say("values")),
            "score": (say("Scores"), "Q Kᵀ"),
            "scale": (say("Scaled"), say("not divided") if scale == 1 else divisor),
            "softmax": (say("Weights"), say("rows sum to 1") if self._sums_to_one() else "softmax"),
            "mix": (say("Output"), say("weights × V")),
        }

    def tables(self) -> list[Table]:
        trace, keys, captions = self.read, self.key_labels, self.captions()
        shared = Scale.fitting("signed", 1.8 * trace.scores)
        stages = {
            "score": (trace.scores, keys, shared),
            "scale": (trace.logits, keys, shared),
            "softmax": (np.where(trace.allowed, trace.weights, np.nan), keys, UNIT),
            "mix": (trace.output, None, None),
        }
        return [
            Table(self.id + step, captions[step][0], values, self.queries, columns, scale=scale)
            for step, (values, columns, scale) in stages.items()
        ]

    def data(self) -> dict[str, Any]:
        trace = self.read
        stages = {name: getattr(trace, name) for name in _STAGES}
        if trace.bias is not None:
            stages["bias"] = np.broadcast_to(trace.bias, trace.scores.shape)
        return packed(stages) | {
            "weights": trace.weights.tolist(),  # plain, so that a client without our views can check the answer
            "scale": float(trace.scale),
            "softcap": trace.softcap and float(trace.softcap),
            "sink": None if trace.sink is None else float(trace.sink),
            "queries": list(self.queries),
            "keys": list(self.key_labels),
            "is_self": self.keys is None,
            "step": self.step,
            "cell": [int(index) for index in self.cell],
            "captions": self.captions(),
            "sources": self.sources,
            "keeps_choice": self.keeps_choice,
            "choice_names": self.choice_names,
            "only": self.only,
            "words": _words(),
        }

    def exports(self) -> list[Export]:
        found, trace, labels = exports_of(*self.tables()), self.read, (self.queries, self.key_labels)
        if self.step != "mix" and trace.q.shape[1] == 2:
            angle = partial(geometry.angle, trace.q, trace.k, *labels, *self.cell)
            found.append(Export(f"{self.id}angle", say("Queries and keys"), angle))
        if self.step == "mix" and trace.v.shape[1] == 2:
            hull = partial(geometry.hull, trace.v, trace.output, trace.weights, *labels, self.cell[0])
            found.append(Export(f"{self.id}hull", say("Values and outputs"), hull))
        return found

    def _sums_to_one(self) -> bool:
        return bool(np.allclose(self.trace.weights.sum(axis=-1), 1))


def packed(matrices: Mapping[str, Floats]) -> dict[str, Any]:
    """Matrices as the bytes of float64, so that every digit and -inf arrive. shared/numbers.js unpacks them."""
    numbers = np.concatenate([matrix.ravel() for matrix in matrices.values()]).astype("<f8")
    return {"numbers": numbers.view(np.uint8), "shapes": {name: matrix.shape for name, matrix in matrices.items()}}


def _words() -> dict[str, object]:
    return {
        "formula": formula.words(with_steps=True),
        "reading": readings.row_words(),
        "working": arithmetic.words(),
        "of_key": blanks("Query {query}, key {key}"),
        "of_dimension": blanks("Query {query}, dimension {column}"),
        "query": blanks("The query of {token}"),
        "key": blanks("The key of {token}"),
        "value": blanks("The value of {token}"),
        "vector": blanks("The vector of {token}"),
        "output": say("output"),
        "arrows": say("The words as arrows"),
        "angles": say("The queries and keys as arrows, with the chosen angle"),
        "hull": say("Each output lies inside the shape that the values enclose"),
        "drag": say("Drag the tip of an arrow, or use the arrow keys."),
        "no_plane": say("With two dimensions, the vectors are drawn as arrows that you can drag."),
    }
