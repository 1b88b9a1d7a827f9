"""Every head of a real model, on the visitor's own input."""

import streamlit as st

from attention_core import attend
from attention_core.models.catalogue import BERT
from attention_core.ui import prose
from attention_core.ui.app import ensure_frame
from attention_core.ui.screens.inspect_heads import inspector, why
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, measures, model_inputs, model_picker, pins, show

ensure_frame(__file__)

top, below = st.container(horizontal=True, key="model-input"), st.container()
with top:
    typed = model_picker.pick_model(
        BERT, resets=(*pins.NAMES, "first", "kind", "generate", "chat", "target"), width=330
    )
with below, prose.errors_in(below):
    card = serving.card(model_picker.confirmed(typed))
    with top:
        given = model_inputs.ask(card)
    run = model_inputs.run(card.name, given)
    if run.written:
        prose.takeaway(f"The model wrote: {run.written}")

overview, detail = st.columns([2, 3], gap="medium")
with overview, st.container(horizontal=True, vertical_alignment="bottom"):
    kind = "self"
    if len(card.shapes) > 1:
        kind = controls.menu("kind", "Attention", inspector.KINDS, "cross", resets=pins.NAMES)
    sort, tint = inspector.pick_order(run, kind)

with detail, prose.errors_in(detail):
    with st.container(horizontal=True, vertical_alignment="bottom"):
        layer, head = model_picker.pick_head(card, model_picker.default_head(card.name), kind, offers_mean=True)
        view = measures.pick_view(card, kind)
    chosen = inspector.Chosen(run, serving.run_key(card.name, given.source, **given.options), kind, layer, head, view)
    shown = chosen.map()
    pin = pins.Pin(shown, inspector.first_query(run, kind))
    if given.generate:
        inspector.step_through_generation(run, pin, shown)
    inspector.one_head(chosen, shown, pin)

with overview, prose.errors_in(overview):
    inspector.all_heads(chosen, shown, sort, tint, pin.row)
inspector.offer_as_html(chosen, shown, pin)

st.subheader("Why this weight?", anchor=False)
why.explain(chosen, shown, pin)
if card.modality == "image":
    st.subheader("How far do the heads look?", anchor=False)
    inspector.distance_by_layer(run)

prose.in_depth("inspect_heads", "Reading a head")
show.code(lambda: model_inputs.snippet(card.name, given, f"{view.source('run', layer, head, kind)}.values"), attend)
