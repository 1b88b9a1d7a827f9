"""The logit lens: the likeliest answer after each layer, at each token."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.phrases import blanks, say

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class LensFigure:
    title: str
    tokens: Sequence[str]
    positions: Sequence[int]
    labels: Sequence[Sequence[str]]  # (layers, positions)
    probabilities: Floats
    is_final: Bools  # already the last layer's answer

    def data(self) -> dict[str, Any]:
        cell = blanks("After layer {layer}, at “{token}”: “{answer}”, {percent}%")
        return vars(self) | {
            "probabilities": self.probabilities.tolist(),
            "is_final": self.is_final.tolist(),
            "words": {"layer": say("Layer"), "cell": cell},
        }

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        rows = [
            (layer, self.positions[column], self.tokens[column], self.labels[layer][column], probability)
            for (layer, column), probability in np.ndenumerate(self.probabilities)
        ]
        return pd.DataFrame(rows, columns=["layer", "position", "token", "label", "probability"])
