"""A needle in a haystack: whether it was found, for each length of text and each depth in it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.charts.colours import ink, rgb
from attention_core.figures.figure import Export, Figure
from attention_core.figures.scale import UNIT
from attention_core.phrases import say


@dataclass(frozen=True, eq=False)
class NeedlesFigure(Figure):
    view = "needles"

    id: str
    title: str
    story: tuple[str, str, str, str]  # the text before the needle, the needle, the text after it, and the question
    lengths: Sequence[int]
    depths: Sequence[float]
    probabilities: Floats  # (lengths, depths) of the right answer; NaN until it has been tried
    recalled: Bools

    @property
    def _labels(self) -> tuple[list[str], list[str]]:
        return [f"{each:,}" for each in self.lengths], [f"{each:.0%}" for each in self.depths]

    def _cell(self, row: int, column: int) -> dict[str, Any]:
        if np.isnan(chance := float(self.probabilities[row, column])):
            return {"value": None, "mark": "…", "text": ""}
        return {"value": chance, "mark": "✓" if self.recalled[row, column] else "✗", "text": f"{chance:.0%}"}

    def data(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "story": self.story,
            "rows": self._labels[0],
            "columns": self._labels[1],
            "depths": list(self.depths),
            "cells": [[self._cell(i, j) for j in range(len(self.depths))] for i in range(len(self.lengths))],
            "scale": asdict(UNIT),
            "words": {
                "length": say("Tokens of other text"),
                "depth": say("How deep the needle lies in the text"),
                "key": say("✓ The model gave the whole answer. ✗ It did not."),
                "chance": say("probability of the right answer"),
            },
        }

    def exports(self) -> list[Export]:
        return [Export(self.id, self.title, self.chart, self.probabilities, self._labels)]

    def chart(self) -> Chart:
        (rows, columns), cells = self._labels, []
        for i, j in np.argwhere(np.isfinite(self.probabilities)).tolist():
            chance, verdict = self.probabilities[i, j], say("found") if self.recalled[i, j] else say("missed")
            paint = {"fill": "#{:02x}{:02x}{:02x}".format(*rgb(chance, UNIT)), "ink": ink(chance, UNIT)}
            cells.append({"row": rows[i], "column": columns[j], "text": [verdict, f"{chance:.0%}"]} | paint)
        grid = plot(cells).encode(
            x=alt.X("column:O", sort=columns, title=say("How deep the needle lies in the text")),
            y=alt.Y("row:O", sort=rows, title=say("Tokens of other text")),
        )
        return alt.layer(
            grid.mark_rect(stroke="white").encode(fill=alt.Fill("fill:N", scale=None)),
            grid.mark_text(dy=-6).encode(text="text:N", fill=alt.Fill("ink:N", scale=None)),
        ).properties(width=70 * len(columns), height=46 * len(rows), title=self.title)
