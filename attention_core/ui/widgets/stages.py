"""The stages of a trace as tables, for the labs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from attention_core.attention import AttentionTrace
from attention_core.experiments import arithmetic
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.multihead import MultiHeadTrace


def weights_table(trace: AttentionTrace, queries: Sequence[str], keys: Sequence[str], **options: Any) -> Table:
    values = np.where(trace.allowed, trace.weights, np.nan)
    defaults: dict[str, Any] = {
        "id": "softmax",
        "title": "Weights",
        "note": "softmax of each row",
        "scale": UNIT,
        "masked_text": "0",
    }
    return Table(values=values, rows=queries, columns=keys, **(defaults | options))


def multi_head_shapes(trace: MultiHeadTrace) -> list[arithmetic.Line]:
    stages = [
        ("Input", trace.x, "", "batch, length, width"),
        ("1 Split Q", trace.heads.q, "query", "batch, heads, length, dₖ"),
        ("1 Split K, V", trace.shared_k, "key", "batch, key/value heads, keys, dₖ"),
        ("2 Weights", trace.heads.weights, "accent", "batch, heads, length, keys"),
        ("2 Mixed", trace.heads.output, "value", "batch, heads, length, dₖ"),
        ("3 Concatenate", trace.concatenated, "", "batch, length, heads × dₖ"),
        ("4 Project", trace.output, "", "batch, length, width"),
        ("5 Add, LayerNorm", trace.normalised, "", "batch, length, width"),
    ]
    return [
        arithmetic.Line(title, [(str(array.shape), role or "plain"), (f" {axes}", "")])
        for title, array, role, axes in stages
    ]
