"""Test a head by changing it."""

import streamlit as st

from attention_core.analysis.predictions import require_prediction_head
from attention_core.models.catalogue import GPT2
from attention_core.ui import controls, model_inputs, model_picker, prose, serving, show, snippets, testing_heads
from attention_core.ui.frame import ensure_frame
from attention_core.ui.testing_heads import EXPERIMENTS

ensure_frame(__file__)

ABOUT_THE_TEXT = ("first", "word", "query", "key", "patch_from")
top, below = st.container(horizontal=True, vertical_alignment="center"), st.container()
with top:
    typed = model_picker.pick_model(
        GPT2, kinds=("text",), resets=(*ABOUT_THE_TEXT, "target", "versus", "off", "heads", "limits"), width=330
    )
with below, prose.errors_in(below):
    card = serving.card(model_picker.confirmed(typed))
    require_prediction_head(card)
    card.require_qkv()
    with top:
        given = model_inputs.Input(
            controls.text("text", "Text", testing_heads.example_text(card), lines=2, resets=ABOUT_THE_TEXT)
        )
    run = model_inputs.run(card.name, given)

with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
    titles = {name: title for name, (title, _) in EXPERIMENTS.items()}
    experiment = controls.segments("experiment", "Experiment", titles, "heads", label_visibility="collapsed")
    if experiment == "kernel":
        controls.presets("Attention sinks", testing_heads.sink_presets(), label_visibility="collapsed")

result = EXPERIMENTS[experiment][1](testing_heads.Subject(str(given.source), given.options["max_tokens"], run))

prose.in_depth("ablation", "What does an effect mean?")
show.code(
    lambda: snippets.script(
        "from attention_core import analysis, masks, models", snippets.load(card.name), result=result
    )
)
