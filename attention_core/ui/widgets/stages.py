"""The stages of a trace as tables, for the labs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from attention_core.attention import AttentionTrace
from attention_core.experiments import arithmetic
from attention_core.experiments.projection import Change
from attention_core.figures.scale import UNIT, Scale
from attention_core.figures.table import Cell, Table
from attention_core.multihead import MultiHeadTrace

STEPS = {"score": "1 Score", "scale": "2 Scale", "softmax": "3 Softmax", "mix": "4 Mix"}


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


def pipeline(trace: AttentionTrace, queries: Sequence[str], keys: Sequence[str], step: str, cell: Cell) -> list[Table]:
    """All four stages, with the chosen cell selected and the cells that it was made from marked."""
    whole_row = [(cell[0], column) for column in range(len(keys))]
    inputs = {"scale": ("score", [cell]), "softmax": ("scale", whole_row), "mix": ("softmax", whole_row)}
    source, used = inputs.get(step, ("", []))

    def marks(stage: str) -> dict:
        is_chosen = stage == step
        return {
            "selected": cell if is_chosen else None,
            "active": is_chosen,
            "marked": used if stage == source else (),
        }

    shared = Scale.fitting("signed", 1.8 * trace.scores)
    divisor = "not divided" if trace.scale == 1 else f"÷ √{trace.q.shape[-1]}"
    return [
        Table("score", "Scores", trace.scores, queries, keys, "Q Kᵀ", shared, **marks("score")),
        Table("scale", "Scaled", trace.logits, queries, keys, divisor, shared, **marks("scale")),
        weights_table(trace, queries, keys, **marks("softmax")),
        Table("mix", "Output", trace.output, queries, None, "weights × V", **marks("mix")),
    ]


def projected(trace: AttentionTrace, tokens: Sequence[str], change: Change) -> list[Table]:
    """Q, K, V, the weights and the output, with the cells that the last edit changed marked."""

    def marks(stage: str, note: str) -> dict:
        cells = [(int(i), int(j)) for i, j in np.argwhere(change.cells[stage])]
        return {"marked": cells, "note": ("changed" if cells else "unchanged") if change.edited else note}

    return [
        Table("q", "Q", trace.q, tokens, role="query", **marks("Q", "= X Wq")),
        Table("k", "K", trace.k, tokens, role="key", row_role="key", **marks("K", "= X Wk")),
        Table("v", "V", trace.v, tokens, role="value", row_role="value", **marks("V", "= X Wv")),
        weights_table(trace, tokens, tokens, **marks("weights", "query by key")),
        Table("mix", "Output", trace.output, tokens, **marks("output", "weights × V")),
    ]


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
