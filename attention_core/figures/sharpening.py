"""One row of weights beside its scaled twin, at every width that the slider reaches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from attention_core.experiments.scaling import GrowingRow
from attention_core.figures import formula
from attention_core.figures.figure import Export, Figure
from attention_core.figures.frames import Frames
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.metrics import entropy
from attention_core.phrases import say

_NEARLY_ALL = 0.99


@dataclass(frozen=True)
class Sharpening(Figure):
    view = "sharpening"
    id = "row"

    row: GrowingRow
    keys: Sequence[str]
    d_k: int

    @property
    def frames(self) -> Frames:
        captions = [f"dₖ = {width:,}" for width in self.row.widths]
        return Frames("row_d_k", say("Numbers in each vector, dₖ"), self.row.widths, captions, self.d_k, seconds=0.16)

    def table(self) -> Table:
        """The frame on screen."""
        weights = np.array([each[self.frames.index] for each in self.row.weights.values()])
        title = say("One row at dₖ = {d_k:,}", d_k=self.d_k)
        return Table("row", title, weights, list(_titles().values()), self.keys, scale=UNIT, row_role="muted")

    def takeaway(self, frame: int) -> str:
        unscaled, scaled = (self.row.weights[name][frame] for name in ("unscaled", "scaled"))
        d_k, key = self.row.widths[frame], self.keys[int(unscaled.argmax())]
        if d_k == 1:
            return say("At dₖ = 1 the divisor is 1, so the two rows are the same. Drag dₖ up.")
        if unscaled.max() >= _NEARLY_ALL:
            return say(
                "At dₖ = {d_k:,} and with no scaling, “{key}” takes nearly all the weight. With scaling it gets "
                "{scaled:.3f}.",
                d_k=d_k,
                key=key,
                scaled=scaled.max(),
            )
        return say(
            "At dₖ = {d_k:,} and with no scaling, “{key}” gets a weight of {unscaled:.3f}. With scaling it gets"
            " {scaled:.3f}.",
            d_k=d_k,
            key=key,
            unscaled=unscaled.max(),
            scaled=scaled.max(),
        )

    def data(self) -> dict[str, Any]:
        twins = [
            {
                "id": name,
                "title": title,
                "scores": self.row.scores[name].round(6).tolist(),
                "weights": self.row.weights[name].round(6).tolist(),
                "notes": [say("entropy {nats:.2f}", nats=nats) for nats in entropy(self.row.weights[name])],
            }
            for name, title in _titles().items()
        ]
        return {
            "keys": list(self.keys),
            "twins": twins,
            "takeaways": [self.takeaway(frame) for frame in range(len(self.row.widths))],
            "frames": self.frames.data(),
            "formula": formula.words(),
            "words": {"weight": say("weight"), "key": say("key"), "score": say("score")},
        }

    def exports(self) -> list[Export]:
        return self.table().exports()


def _titles() -> dict[str, str]:
    return {"unscaled": say("Unscaled"), "scaled": say("Scaled")}
