"""The logit lens: the likeliest answer after each layer, at each token."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.charts.colours import PAPER
from attention_core.figures.fields import digest
from attention_core.figures.figure import Export, Figure
from attention_core.phrases import blanks, say

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class LensFigure(Figure):
    view = "lens"
    id = "lens"

    title: str
    tokens: Sequence[str]
    positions: Sequence[int]
    labels: Sequence[Sequence[str]]  # (layers, positions)
    probabilities: Floats
    is_final: Bools  # already the last layer's answer
    selected: tuple[int, int]  # a layer and a column

    def data(self) -> dict[str, Any]:
        cell = blanks("After layer {layer}, at “{token}”: “{answer}”, {percent}%")
        return vars(self) | {
            "probabilities": self.probabilities.tolist(),
            "is_final": self.is_final.tolist(),
            "words": {"layer": say("Layer"), "cell": cell},
            "shows": digest((self.tokens, self.positions, self.labels, digest(self.probabilities))),
        }

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        rows = [
            (layer, self.positions[column], self.tokens[column], self.labels[layer][column], probability)
            for (layer, column), probability in np.ndenumerate(self.probabilities)
        ]
        return pd.DataFrame(rows, columns=["layer", "position", "token", "label", "probability"])

    def exports(self) -> list[Export]:
        return [Export(self.id, self.title, self.chart, table=self.frame)]

    def chart(self) -> Chart:
        # Cells are placed by position, so that equal tokens stay apart.
        axis = alt.Axis(labelExpr=f"tokens[indexof({list(self.positions)}, datum.value)]", labelAngle=0, orient="top")
        base = plot(self.frame()).encode(
            x=alt.X("position:O", title=say("token"), axis=axis), y=alt.Y("layer:O", title=say("layer"))
        )
        scale = alt.Scale(domain=[0, 1], range=PAPER["weights"])
        cells = base.mark_rect(stroke="white").encode(
            color=alt.Color("probability:Q", scale=scale, title=say("probability"))
        )
        ink = alt.when(alt.datum.probability > 0.55).then(alt.value("white")).otherwise(alt.value("black"))
        words = base.mark_text(limit=66).encode(text="label:N", color=ink)
        size = {"width": 70 * len(self.positions), "height": 22 * len(self.labels)}
        drawing = alt.layer(cells, words).add_params(alt.param(name="tokens", value=list(self.tokens)))
        return drawing.properties(title=self.title, **size)
