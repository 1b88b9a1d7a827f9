"""Attention with numbers small enough to check by hand."""

import streamlit as st

import attention_core as ac
from attention_core import masks
from attention_core.experiments import arithmetic, presets
from attention_core.figures.charts import geometry
from attention_core.text.maps import map_of_trace
from attention_core.ui import prose
from attention_core.ui.app import ensure_frame
from attention_core.ui.shell import tour
from attention_core.ui.visit import state
from attention_core.ui.widgets import controls, readings, show, snippets, stages
from attention_core.ui.widgets.editor import Editors, Matrix

ensure_frame(__file__)

inputs, results = st.columns([1, 3], gap="medium")
with inputs:
    modes = {"x": "Self: one X", "qkv": "Cross: Q, K, V"}
    is_self = controls.segments("inputs", "Attention", modes, "x", resets=("row", "column")) == "x"
    if is_self:
        matrices = [Matrix("x", "X", presets.X, "tokens", "d_k", "serves as Q, K and V")]
        editors = Editors(matrices, {"tokens": presets.TOKENS})
    else:
        matrices = [
            Matrix("q", "Q", presets.CROSS_Q, "queries", "d_k", "what each token looks for", "query"),
            Matrix("k", "K", presets.CROSS_K, "keys", "d_k", "how each token is found", "key"),
            Matrix("v", "V", presets.CROSS_V, "keys", "d_v", "what each token hands over", "value"),
        ]
        editors = Editors(matrices, {"queries": presets.CROSS_QUERIES, "keys": presets.TOKENS})
    for matrix in matrices:
        editors.draw(matrix.name)
    editors.paste_box()
    st.button("Start again", on_click=state.start_again, icon=":material/restart_alt:", type="tertiary")

with results, prose.errors_in(results):
    with controls.row():
        step = controls.segments("step", "Step", stages.STEPS, "score")
        is_scaled = controls.toggle("scaled", "Divide by √dₖ", True)
        is_causal = controls.toggle("causal", "Causal mask")

    given = editors.values()
    q, k, v = (given["x" if is_self else name] for name in "qkv")
    queries, keys = (editors.tokens("tokens" if is_self else axis) for axis in ("queries", "keys"))
    trace = ac.attend(q, k, v, mask=masks.causal() if is_causal else None, scale=None if is_scaled else 1.0)

    tour.note_trace(trace, queries, keys)

    last_column = (v.shape[1] if step == "mix" else len(keys)) - 1
    row = min(state.integer("row", 0, 0, 10**4), len(queries) - 1)
    column = min(state.integer("column", 2, 0, 10**4), last_column)
    tables = stages.pipeline(trace, queries, keys, step, (row, column))
    show.matrices("stages", tables, lambda step, row, column: state.update(step=step, row=row, column=column))

    words, picture = st.columns([4, 3], gap="medium")
    with words:
        prose.takeaway(readings.of_row(map_of_trace(trace, queries, None if is_self else keys), row))
        with st.container(border=True):
            target = f"dimension {column + 1}" if step == "mix" else f"key {prose.quoted(keys[column])}"
            prose.small(f"Query {prose.quoted(queries[row])}, {target}. Select any cell above.")
            is_angle = step in ("score", "scale")
            as_angle = arithmetic.as_angle(q[row], k[column]) if is_angle else []
            prose.working(arithmetic.explain(trace, step, row, column) + as_angle)
        prose.lesson("hand_lab", step)
    with picture:
        if is_angle and q.shape[1] == 2:
            drawing = geometry.angle(q, k, queries, keys, row, column)
            show.chart(
                "angle",
                "Queries and keys",
                drawing,
                "The queries and keys as arrows, with the chosen angle",
                "content",
            )
        elif not is_angle and v.shape[1] == 2:
            drawing = geometry.hull(v, trace.output, trace.weights, queries, keys, row)
            show.chart(
                "hull", "Values and outputs", drawing, "Each output lies inside the hull of the values", "content"
            )
        else:
            prose.small("With two dimensions, the vectors are drawn here.")

prose.in_depth("hand_lab", "Self-attention and cross-attention")
show.code(lambda: snippets.attention(trace, "masks.causal()" if is_causal else ""), ac.attend, ac.softmax)
