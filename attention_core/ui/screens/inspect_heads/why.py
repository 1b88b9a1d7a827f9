"""The reason for one cell of a real head, and the way from there into the hand lab."""

import numpy as np
import streamlit as st

from attention_core.analysis.weights.arithmetic import Working
from attention_core.arrays import Floats
from attention_core.figures.scale import Scale
from attention_core.figures.table import Table, Tables
from attention_core.io import links
from attention_core.io.matrices import to_cells
from attention_core.models.layers import Layer
from attention_core.phrases import say, sentences
from attention_core.settings import settings
from attention_core.ui import prose
from attention_core.ui.screens.inspect_heads.chosen import Chosen
from attention_core.ui.visit import serving, state
from attention_core.ui.widgets import show

_MOST_TOKENS_BY_HAND = 16
_STRIP = 32  # dimensions in one row of a vector's strip


def explain(chosen: Chosen) -> None:
    """The arithmetic behind the pinned cell; with only a query pinned, behind its largest."""
    run, shown, pin = chosen.run, chosen.shown, chosen.pin
    if run.card.limitation:
        reason = say(
            "{limitation}, so only its weights can be shown, not Q, K and V.",
            limitation=run.card.limitation,
        )
        st.info(prose.literal(reason))
        return
    row = shown.telling_row() if pin.row is None else pin.row
    column = int(shown.values[row].argmax()) if pin.column is None else pin.column
    measure, earlier = chosen.view.measure, None
    if measure == "rollout" and chosen.layer:
        earlier = serving.answer(chosen.view.measured(chosen.running, chosen.layer - 1, None, chosen.kind))
    block = shown.rows.positions[row], shown.columns.positions[column]
    working = Working(run, chosen.kind, chosen.layer, chosen.head, measure, chosen.values, block, earlier)
    query, key = working.pair
    names = prose.quoted(chosen.stack.queries.labels[query]), prose.quoted(chosen.stack.keys.labels[key])

    prose.takeaway(_subject(chosen, working, *names))
    with st.container(horizontal=True, gap="medium", key="why"):
        prose.working(working.to_cell() + working.to_output())
        show.figure(Tables(*_strips(working, *names)))
    _offer_hand_lab(chosen, working.worked_head, working.pair)


def _subject(chosen: Chosen, working: Working, query: str, key: str) -> str:
    head, record = working.worked_head, chosen.run.layer(chosen.layer, chosen.kind)
    parts = [say("The query is {query} and the key is {key}.", query=query, key=key)]
    if (pairs := len(working.block[0]) * len(working.block[1])) > 1:
        parts.append(say("This cell merges {count} pairs of tokens, and this pair is the strongest.", count=pairs))
    if chosen.head is None:
        parts.append(
            say(
                "The calculation starts from head {head}, which gives this pair the most weight.",
                head=f"{chosen.layer}.{head}",
            )
        )
    if len(record.k) < len(record.q):
        parts.append(
            say(
                "Head {head} uses key/value head {shared}. In this layer, {heads} heads share {count} sets of "
                "keys and values.",
                head=head,
                shared=record.kv_head(head),
                heads=len(record.q),
                count=len(record.k),
            )
        )
    return sentences(*parts)


def _strips(working: Working, query: str, key: str) -> list[Table]:
    """Each vector on the way, dimension by dimension."""
    trace, position = working.trace, working.pair[1]
    q, k, v, output = trace.q[0], trace.k[position], trace.v[position], trace.output[0]
    matched, mixed = Scale.fitting("signed", q, k), Scale.fitting("signed", v, output)
    return [
        _strip("q", say("Query q"), q, matched, "query", query),
        _strip("k", say("Key k"), k, matched, "key", key),
        _strip("product", "q × k", q * k, Scale.fitting("signed", q * k)),
        _strip("v", say("Value v"), v, mixed, "value", key),
        _strip("output", say("Output"), output, mixed, "accent", query),
    ]


def _strip(id: str, title: str, vector: Floats, scale: Scale, role: str = "", token: str = "") -> Table:
    width = _STRIP if len(vector) % _STRIP == 0 else len(vector)
    rows = [f"{start + 1}–{start + width}" for start in range(0, len(vector), width)]
    note = say("one cell for each dimension; red is positive, up to {high:.2f}", high=scale.high)
    if token:
        note = say("of {token}; red is positive, up to {high:.2f}", token=token, high=scale.high)
    return Table(id, title, vector.reshape(-1, width), rows, [""] * width, note, scale, role, "muted", compact=True)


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
        say("Edit this head in the hand lab"),
        icon=":material/edit_note:",
        on_click=send,
        disabled=bool(obstacle),
        help=obstacle or None,
    )


def _obstacle_to_hand_lab(record: Layer) -> str:
    (n, d_k), (m, d_v), side = record.q.shape[1:], record.v.shape[1:], settings().max_matrix_side
    if max(n, m) > _MOST_TOKENS_BY_HAND or max(d_k, d_v) > side:
        return say(
            "The hand lab takes a head of up to {tokens} tokens and {side} dimensions.",
            tokens=_MOST_TOKENS_BY_HAND,
            side=side,
        )
    if record.bias is not None or record.softcap or record.sinks is not None:
        return say(
            "This head uses a position bias, a soft cap on its scores or an attention sink, which the hand "
            "lab does not have."
        )
    has_plain_mask = record.allowed is None or record.allowed.all() or np.array_equal(record.allowed, np.tri(n))
    if not (has_plain_mask and np.isclose(record.scale, [1, d_k**-0.5]).any()):
        return say("This head has a scale or a mask that the hand lab does not have.")
    return ""
