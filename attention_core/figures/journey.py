"""A sentence's way through a model, as the numbers that views/web/journey draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from attention_core.arrays import Floats
from attention_core.figures.charts.bars import bars
from attention_core.figures.charts.base import Chart
from attention_core.figures.figure import Event, Export, Figure
from attention_core.figures.table import Table
from attention_core.phrases import say

MAX_TOP_K = 50
_TAIL_GROUPS = 200


@dataclass(frozen=True, eq=False)
class JourneyNumbers:
    labels: Sequence[str]  # of the tokens in the window
    ids: Sequence[int]
    start: int  # the window's first position
    weights: Floats  # (layers, heads, window, window + 1); the last column is all the keys outside the window
    strips: Mapping[str, Floats]  # each (..., window, numbers)
    logits: Floats

    def data(self) -> dict[str, Any]:
        return {
            "labels": list(self.labels),
            "ids": list(self.ids),
            "start": self.start,
            "layers": self.weights.shape[0],
            "heads": self.weights.shape[1],
            "percent": np.rint(100 * self.weights).astype(np.uint8),  # rounded once, so that what is written is right
            "shapes": {name: strip.shape for name, strip in self.strips.items()},
            "strips": np.concatenate([_levels(strip).ravel() for strip in self.strips.values()]),
            "groups": logit_groups(self.logits),
        }


@dataclass(frozen=True, eq=False)
class JourneyFigure(Figure[Event]):
    view = "journey"
    id = "picture"

    scene: Mapping[
        str, Any
    ]  # the data of `JourneyNumbers`, which a page keeps, with the visitor's choices and the words
    answers: Sequence[str]
    probabilities: Floats  # of those answers
    weights: Table  # of the head on screen

    def data(self) -> dict[str, Any]:
        return {**self.scene, "max_top_k": MAX_TOP_K}

    def chart(self) -> Chart:
        drawing = bars(self.answers, self.probabilities.tolist(), say("probability"))
        return drawing.properties(title=say("Likeliest answers"))

    def exports(self) -> list[Export]:
        title, labels = say("Likeliest answers"), (self.answers, [say("probability")])
        ribbons = say("The ribbons are not exported. The weights and answers that they show are.")
        answers = Export("answers", title, self.chart, self.probabilities[:, None], labels, left_out=ribbons)
        return [answers, *self.weights.exports()]


def logit_groups(logits: Floats) -> list[list[float]]:
    """[logit, count], falling: the likeliest one by one, then the rest in narrow bands.

    That is enough for the browser to reshape the bars by itself, at a hundredth of the vocabulary's size.
    """
    falling = np.sort(logits)[::-1].astype(np.float64)
    groups = [[logit, 1] for logit in falling[:MAX_TOP_K].tolist()]
    if len(tail := falling[MAX_TOP_K:]):
        bands = ((tail[0] - tail) * _TAIL_GROUPS / (tail[0] - tail[-1] or 1)).astype(int)
        counts, sums = np.bincount(bands), np.bincount(bands, tail)
        groups += [
            [round(total / count, 4), count]
            for total, count in zip(sums.tolist(), counts.tolist(), strict=True)
            if count
        ]
    return groups


def _levels(strip: Floats) -> np.ndarray:
    """0 to 255, with 0 in the middle. A few huge numbers, as at a first token, must not wash out the rest."""
    typical = np.exp(np.log(np.abs(strip) + 1e-6).mean(axis=(-2, -1), keepdims=True))
    return np.rint(127.5 + 127.5 * np.tanh(strip / (3 * typical))).astype(np.uint8)
