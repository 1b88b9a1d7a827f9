"""Every head of a real model, on the visitor's own input."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import streamlit as st

from attention_core import attend
from attention_core.models.catalogue import BERT
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.inspect_heads import inspector, looking, sources, why
from attention_core.ui.screens.inspect_heads.chosen import pick
from attention_core.ui.shell import below
from attention_core.ui.visit import serving
from attention_core.ui.widgets import (
    examples,
    head_writes,
    model_inputs,
    model_picker,
    pins,
    prediction,
    show,
    weights_file,
)

top, notes = st.container(horizontal=True, key="inspected-input"), st.container(key="inspected-notes")
detail, overview = st.columns([3, 2], gap="medium")
stale = (*pins.NAMES, "kind", "measure", "sort", "tint")
asked, first_picked, looked = None, None, None
if weights_file.is_chosen():
    with notes, prose.errors_in(notes):
        running = weights_file.ask(stale).running
else:
    weights_file.offer(say("Open your own weights"), stale)
    with top:
        typed = model_picker.pick_model(BERT, resets=(*pins.NAMES, "first", "kind", "target", "reply"), width=300)
    with notes, prose.errors_in(notes):
        card = serving.card(model_picker.confirmed(typed))
        with top:
            asked = model_inputs.ask(card)
        model_inputs.tell(asked)
        if tower := looking.tower(asked):
            running, asked = tower, None
        else:
            running = model_inputs.run(asked)
            looked = looking.show_looks(asked, running)
            first_picked = looked.first_picked if looked else inspector.pick_answer(asked, serving.answer(running))
run = serving.answer(running)

with overview, st.container(horizontal=True, vertical_alignment="bottom"):
    chosen = pick(running, first_picked)
beside = overview.container()
with detail, prose.errors_in(detail):
    figure = inspector.one_head(chosen, is_lead=not looked)
with overview, prose.errors_in(overview):
    inspector.all_heads(chosen)
with detail:
    inspector.reading(chosen)
    examples.offer()
    if first_picked is not None:
        inspector.step_through_generation(chosen)

splitting = []
if rest := below.first_screen(is_needed=sources.are_beside()):
    explained, sourced = rest.container(), rest.container()
    with prose.errors_in(sourced):
        splitting = sources.draw(chosen, asked, beside, sourced)
    with explained:
        if asked and first_picked is None:
            prediction.of_prompt(run.card, asked.prompt)
        st.subheader(say("Why this weight?"), anchor=False)
        why.explain(chosen)
    with rest:
        if asked and run.card.modality == "text" and chosen.head is not None:
            head_writes.of_run(run, (chosen.layer, chosen.head), chosen.query)
        if run.card.modality == "image":
            st.subheader(say("How far do the heads look?"), anchor=False)
            inspector.distance_by_layer(run)

inspector.offer_as_html(chosen, figure, looked.figure if looked else None)
if looked:
    prose.in_depth("inspect_heads", "Where did it look?")
prose.in_depth("inspect_heads", "Reading a head")
show.code(looked.maps if looked else chosen.mapping.attribute("values"), attend, printed=splitting)
