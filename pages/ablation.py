"""Test a head by changing it."""

import streamlit as st

from attention_core.analysis.predictions import require_prediction_head
from attention_core.models.catalogue import GPT2
from attention_core.ui import prose
from attention_core.ui.app import ensure_frame
from attention_core.ui.screens.ablation import head_switches, rewiring, subject
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, model_inputs, model_picker, show, snippets

ensure_frame(__file__)

# Each draws its result, and returns the expression that computes it.
CHANGES = {
    "heads": ("Switch heads off", head_switches.switch_heads_off),
    "block": ("Block a link", rewiring.block_a_link),
    "kernel": ("Swap the kernel", rewiring.swap_the_kernel),
}
ABOUT_THE_TEXT = ("first", "word", "query", "key", "patch_from")
top, below = st.container(horizontal=True), st.container()
with top:
    typed = model_picker.pick_model(
        GPT2, modalities=("text",), resets=(*ABOUT_THE_TEXT, "target", "versus", "off", "heads", "limits"), width=330
    )
with below, prose.errors_in(below):
    card = serving.card(model_picker.confirmed(typed))
    require_prediction_head(card)
    card.require_qkv()
    with top:
        given = model_inputs.of_text(
            controls.text("text", "Text", subject.example_text(card), lines=2, resets=ABOUT_THE_TEXT)
        )
    run = model_inputs.run(card.name, given)

with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
    titles = {name: title for name, (title, _) in CHANGES.items()}
    change = controls.segments("experiment", "Experiment", titles, "heads", label_visibility="collapsed")
    if change == "kernel":
        controls.presets("Attention sinks", rewiring.sink_presets(), label_visibility="collapsed")

result = CHANGES[change][1](subject.Subject(str(given.source), given.max_tokens, run))

prose.in_depth("ablation", "What does an effect mean?")
show.code(
    lambda: snippets.script(
        "from attention_core import analysis, masks, models", snippets.load(card.name), result=result
    )
)
