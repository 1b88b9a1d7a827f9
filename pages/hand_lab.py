"""Attention with numbers small enough to check by hand."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import streamlit as st

import attention_core as ac
from attention_core import masks
from attention_core.figures import formula
from attention_core.figures.trace import PARTS, TraceFigure
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.hand_lab.inputs import editors_for
from attention_core.ui.shell.lessons import player, spotlight
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import at_once, given
from attention_core.ui.widgets import controls, show

picture = st.container()
numbers, choices = st.columns([5, 3], gap="medium")
with choices, st.container(horizontal=True, vertical_alignment="center"):
    modes = {"x": say("Self-attention"), "qkv": say("Cross-attention")}
    mode = controls.segments(
        "inputs", say("Attention"), modes, "x", resets=("row", "column"), label_visibility="collapsed"
    )
    st.button(say("Start again"), on_click=state.start_again, icon=":material/restart_alt:", type="tertiary")
    is_scaled = controls.toggle("scaled", say("Divide by √dₖ"), True)
    is_causal = controls.toggle("causal", say("Causal mask"))

is_self = mode == "x"
editors = editors_for(is_self)
with numbers:
    editors.draw()
    editors.paste_box()

with picture, prose.errors_in(picture):
    sources = {name: "x" if is_self else name for name in "qkv"}
    q, k, v = (given(source, editors.values()[source]) for source in sources.values())
    mask = at_once(masks.causal) if is_causal else None
    attending = at_once(ac.attend, q, k, v, mask=mask, scale=None if is_scaled else 1.0).named("trace")
    queries, keys = (editors.tokens("tokens" if is_self else axis) for axis in ("queries", "keys"))
    trace = serving.answer(attending)
    player.note_trace(trace, queries, keys)

    step = state.option("step", formula.steps(), "score")
    row = min(state.integer("row", 0, 0, 10**4), len(queries) - 1)
    column = min(state.integer("column", 2, 0, 10**4), (trace.v.shape[1] if step == "mix" else len(keys)) - 1)
    only = PARTS.get(spotlight.lit_stop()) if is_self else None
    figure = TraceFigure(
        trace, queries, None if is_self else keys, step, (row, column), sources=sources, keeps_choice=True, only=only
    )
    show.figure(figure, lead=True)

with choices:
    prose.lesson("hand_lab", step)
prose.in_depth("hand_lab", "Self-attention and cross-attention")
show.code(attending.attribute("weights"), ac.attend, ac.softmax)
