"""A matrix with its labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.attention import AttentionTrace
from attention_core.phrases import in_english
from attention_core.text.axes import Axis
from attention_core.text.tokens import Tokens

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class HeadMap:
    values: Floats  # (rows, columns)
    rows: Axis
    columns: Axis  # the same object as `rows` in self-attention
    allowed: Bools | None = None
    hidden_share: float = 0.0  # the mean weight that the rows give to keys that are not shown

    def with_gaps(self) -> Floats:
        return self.values if self.allowed is None else np.where(self.allowed, self.values, np.nan)

    def telling_row(self) -> int:
        """The query with the strongest link to some other word: a good one to open on."""
        links = np.abs(self.values) * ~np.array(self.columns.resting)
        if self.rows is self.columns:
            np.fill_diagonal(links, 0)
        return int((links.max(axis=1) - np.array(self.rows.resting)).argmax())


def map_of_trace(trace: AttentionTrace, queries: Sequence[str], keys: Sequence[str] | None = None) -> HeadMap:
    rows = Axis.of(Tokens.plain(queries))
    return HeadMap(trace.weights, rows, rows if keys is None else Axis.of(Tokens.plain(keys)), trace.allowed)


def map_of_matrix(values: Floats) -> HeadMap:
    rows, columns = (Axis.of(Tokens.plain([str(i) for i in range(length)])) for length in values.shape)
    return HeadMap(values, rows, columns)


def regroup(values: Floats, rows: Axis, columns: Axis) -> Floats:
    """Sum the weight that goes to a word, and average the weight that comes from it (Clark et al. 2019)."""
    summed = rows.summed(columns.summed(values, -1), -2)
    return summed if summed is values else summed / rows.sizes[:, None].astype(values.dtype)


def matrix_frame(values: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    """A labelled matrix. Labels carry their position, so that equal tokens stay apart, and are in English."""
    import pandas as pd

    frame = pd.DataFrame(values, columns=[f"{j}: {in_english(label)}" for j, label in enumerate(columns)])
    frame.insert(0, "row", [f"{i}: {in_english(label)}" for i, label in enumerate(rows)])
    return frame
