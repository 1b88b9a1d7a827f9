"""The reason for one weight of a real head, and the way from there into the hand lab."""

import numpy as np
import streamlit as st

from attention_core.attention import AttentionTrace
from attention_core.experiments import arithmetic
from attention_core.figures.scale import Scale
from attention_core.figures.table import Cell, Table
from attention_core.io import links
from attention_core.io.matrices import to_cells
from attention_core.models.layers import Layer
from attention_core.settings import settings
from attention_core.text.maps import HeadMap
from attention_core.ui import prose
from attention_core.ui.screens.inspect_heads.inspector import Chosen
from attention_core.ui.visit import state
from attention_core.ui.widgets import show
from attention_core.ui.widgets.pins import Pin

_MOST_TOKENS_BY_HAND = 16
_STRIP = 32  # dimensions in one row of the product's strips


def explain(chosen: Chosen, shown: HeadMap, pin: Pin) -> None:
    """The arithmetic behind the pinned cell; with only a query pinned, behind its largest weight."""
    run, stack = chosen.run, chosen.run.stack(chosen.kind)
    row = shown.telling_row() if pin.row is None else pin.row
    column = int(shown.values[row].argmax()) if pin.column is None else pin.column
    queries, keys = shown.rows.positions[row], shown.columns.positions[column]
    if run.card.limitation:
        st.info(
            prose.literal(f"{run.card.name} {run.card.limitation}, so only its weights can be shown, not Q, K and V.")
        )
        return
    if chosen.head is None:
        from attention_core.figures.charts import curves

        heads = range(run.card.shape(chosen.kind)[1])
        shares = [
            float(run.weights(chosen.layer, head, chosen.kind)[np.ix_(queries, keys)].sum() / len(queries))
            for head in heads
        ]
        prose.takeaway(
            f"The layer's weight, {np.mean(shares):.4f}, is the plain mean of its heads. Choose one for its arithmetic."
        )
        names = [f"{chosen.layer}.{head}" for head in heads]
        show.chart(
            "layer_mean",
            "Each head's weight",
            curves.bars(names, shares, "weight"),
            "Each head's weight on the pinned cell",
            480,
        )
        return
    trace = run.head(chosen.layer, chosen.head, chosen.kind)
    block = trace.weights[np.ix_(queries, keys)]
    i, j = np.unravel_index(block.argmax(), block.shape)
    query, key = queries[int(i)], keys[int(j)]
    notes = [f"From {prose.quoted(stack.queries.labels[query])} to {prose.quoted(stack.keys.labels[key])}."]
    if block.size > 1:
        notes.append(f"This is the strongest of the {block.size} token pairs that were merged into the cell.")
    record = run.layer(chosen.layer, chosen.kind)
    if len(record.k) < len(record.q):
        shared = record.kv_head(chosen.head)
        notes.append(f"Head {chosen.head} uses key/value head {shared}: {len(record.q)} heads share {len(record.k)}.")
    prose.takeaway(" ".join(notes))
    _work_through(trace, stack.queries.labels[query], stack.keys.labels[key], (query, key))
    _offer_hand_lab(chosen, chosen.head, (query, key))


def _offer_hand_lab(chosen: Chosen, head: int, cell: tuple[int, int]) -> None:
    stack, record = chosen.run.stack(chosen.kind), chosen.run.layer(chosen.layer, chosen.kind)
    is_causal = record.allowed is not None and not record.allowed.all()
    obstacle = _obstacle_to_hand_lab(record)

    def send() -> None:
        trace = record.trace(head)
        values: dict[str, object] = {name: links.join_grid(to_cells(getattr(trace, name))) for name in "qkv"}
        values |= {
            "queries": links.join_list(stack.queries.labels),
            "keys": links.join_list(stack.keys.labels),
        }
        values |= {"inputs": "qkv", "scaled": record.scale != 1, "causal": is_causal, "step": "softmax"}
        state.go("hand_lab", values | {"row": cell[0], "column": cell[1]})

    st.button(
        "Edit this head in the hand lab",
        icon=":material/edit_note:",
        on_click=send,
        disabled=bool(obstacle),
        help=obstacle or None,
    )


def _obstacle_to_hand_lab(record: Layer) -> str:
    (n, d_k), (m, d_v), side = record.q.shape[1:], record.v.shape[1:], settings().max_matrix_side
    if max(n, m) > _MOST_TOKENS_BY_HAND or max(d_k, d_v) > side:
        return f"It takes up to {_MOST_TOKENS_BY_HAND} tokens of up to {side} dimensions from a model."
    if record.bias is not None or record.softcap or record.sinks is not None:
        return "This head adds a position bias, a cap or a sink, which the hand lab does not have."
    has_plain_mask = record.allowed is None or record.allowed.all() or np.array_equal(record.allowed, np.tri(n))
    if not (has_plain_mask and np.isclose(record.scale, [1, d_k**-0.5]).any()):
        return "This head has a scale or a mask that the hand lab does not have."
    return ""


def _work_through(trace: AttentionTrace, query: str, key: str, cell: Cell) -> None:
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
