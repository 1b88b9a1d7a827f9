"""The stages of a trace as tables, and one cell's arithmetic. The hand lab and real heads share these."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from attention_core.attention import AttentionTrace
from attention_core.experiments import arithmetic
from attention_core.experiments.mistakes import MISTAKES
from attention_core.experiments.projection import Change
from attention_core.multihead import MultiHeadTrace
from attention_core.ui import controls, prose, show
from attention_core.ui.figures import UNIT, Cell, Scale, Table

STEPS = {"score": "1 Score", "scale": "2 Scale", "softmax": "3 Softmax", "mix": "4 Mix"}
_STRIP = 32  # dimensions in one row of the product's strips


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


def mistakes(trace: AttentionTrace, tokens: Sequence[str]) -> None:
    """A switch for each common mistake, and for those that are on, the wrong result beside the right one."""
    with st.container(horizontal=True, gap="medium"):
        chosen = [
            name for name, (title, _) in MISTAKES.items() if controls.toggle(f"mistake_{name}", title, name == "axis")
        ]
    for name in chosen:
        outcome = MISTAKES[name][1](trace)
        is_scores = name == "shapes"
        dimensions = [str(i + 1) for i in range(len(outcome.wrong))]
        options: dict = {"scale": None if is_scores else UNIT, "masked_text": "NaN"}
        tables = [
            Table(
                "wrong",
                f"✗ {outcome.wrong_title}",
                outcome.wrong,
                dimensions if is_scores else tokens,
                None if is_scores else tokens,
                role="alert",
                **options,
            ),
            Table("right", f"✓ {outcome.right_title}", outcome.right, tokens, tokens, role="value", **options),
        ]
        pictures, words = st.columns(2, vertical_alignment="center")
        with pictures:
            show.matrices(f"mistake.{name}", tables)
        with words:
            prose.takeaway(outcome.finding)


def why_this_weight(trace: AttentionTrace, query: str, key: str, cell: Cell) -> None:
    """From q and k, dimension by dimension, to the weight."""
    q, k = trace.q[cell[0]], trace.k[cell[1]]
    vectors, product = Scale.fitting("signed", q, k), q * k
    strips = []
    for name, title, values, role, scale in (
        ("q", "Query q", q, "query", vectors),
        ("k", "Key k", k, "key", vectors),
        ("product", "q × k", product, "", Scale.fitting("signed", product)),
    ):
        width = _STRIP if len(values) % _STRIP == 0 else len(values)
        rows = [f"{start + 1}–{start + width}" for start in range(0, len(values), width)]
        of = {"q": f"of {prose.quoted(query)}", "k": f"of {prose.quoted(key)}"}.get(name, "by dimension")
        note = f"{of}; red is positive, up to {scale.high:.2f}"
        strips.append(
            Table(
                name,
                title,
                values.reshape(-1, width),
                rows,
                [""] * width,
                note,
                scale,
                role,
                "muted",
                compact=True,
            )
        )
    pictures, sums = st.columns(2, gap="medium")
    with pictures:
        show.matrices("vectors", strips)
    with sums, st.container(border=True):
        prose.working(arithmetic.explain(trace, "softmax", *cell))
