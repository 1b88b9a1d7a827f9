"""Test a head by changing it."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

from dataclasses import replace

import streamlit as st

from attention_core.analysis.predictions import require_prediction_head
from attention_core.models.catalogue import GPT2
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.ablation import head_switches, pruning, rewiring, subject
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, model_inputs, model_picker, set_picker, show, snippets

# Each draws its result, and returns the lines of Python that compute it.
CHANGES = {
    "heads": (say("Switch heads off"), head_switches.switch_heads_off),
    "block": (say("Block a link"), rewiring.block_a_link),
    "kernel": (say("Swap the kernel"), rewiring.swap_the_kernel),
}
ABOUT_THE_TEXT = ("first", "word", "query", "key", "patch_from")
ABOUT_THE_MODEL = (
    *ABOUT_THE_TEXT,
    "target",
    "versus",
    "off",
    "heads",
    "limits",
    "tolerance",
    "rows",
    *set_picker.MEANINGS,
)

titles = {name: title for name, (title, _) in CHANGES.items()} | {"prune": say("Prune")}

top, below = st.container(horizontal=True, wrap=False, key="one-line"), st.container()
text_slot, choices = top.container(), st.container(horizontal=True)
with choices:
    change = controls.segments("experiment", say("Experiment"), titles, "heads", label_visibility="collapsed")
with top:
    typed = model_picker.pick_model(GPT2, modalities=("text",), resets=ABOUT_THE_MODEL, width=330, is_labelled=False)
with below, prose.errors_in(below):
    card = serving.card(model_picker.confirmed(typed))
    require_prediction_head(card)
    card.require_qkv()
    if change != "prune":  # which reads a set of texts, not this one
        with text_slot:
            example = subject.example_text(card)
            text = controls.text(
                "text", say("Text"), example, lines=2, resets=ABOUT_THE_TEXT, label_visibility="collapsed"
            )
        given = model_inputs.of_text(text)
        if card.takes_pairs:
            with choices, controls.folded(say("More")):
                pair = controls.text("pair", say("A second sentence"), lines=2, resets=ABOUT_THE_TEXT, width=380)
            given = replace(given, pair=pair.strip() or None)
            model_inputs.show_folded(card, given)
        run = model_inputs.run(card.name, given, leads_to_a_job=change == "heads")

if change == "prune":
    *lines, result = pruning.prune_heads(card)
else:
    *lines, result = CHANGES[change][1](subject.Subject(text, given.max_tokens, run, given.pair))
    prose.in_depth("ablation", "What does an effect mean?")
show.code(
    lambda: snippets.script(
        "from attention_core import analysis, masks, models", snippets.load(card.name), *lines, result=result
    )
)
