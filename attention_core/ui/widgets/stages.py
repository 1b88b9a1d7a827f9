"""The stages of a trace as tables, for the labs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from attention_core.attention import AttentionTrace
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.phrases import say


def weights_table(trace: AttentionTrace, queries: Sequence[str], keys: Sequence[str], **options: Any) -> Table:
    values = np.where(trace.allowed, trace.weights, np.nan)
    defaults: dict[str, Any] = {
        "id": "softmax",
        "title": say("Weights"),
        "note": say("softmax of each row"),
        "scale": UNIT,
        "masked_text": "0",
    }
    return Table(values=values, rows=queries, columns=keys, **(defaults | options))
