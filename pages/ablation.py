"""Test a head by changing it."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)


import streamlit as st

from attention_core.analysis.scoring.places import require_prediction_head
from attention_core.models.catalogue import GPT2
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.ablation import head_switches, own_formula, pruning, rewiring, sight, subject
from attention_core.ui.visit import serving
from attention_core.ui.widgets import answer_picker, controls, model_picker, prompt_input, set_picker, show

# Each draws its result, and returns the calls that compute it.
CHANGES = {
    "heads": (say("Switch heads off"), head_switches.switch_heads_off),
    "block": (say("Block attention"), rewiring.block_a_link),
    "kernel": (say("Change the attention"), rewiring.swap_the_kernel),
    "formula": (say("Your own formula"), own_formula.rescore),
}
ABOUT_THE_TEXT = ("word", "query", "key", "patch_from")
ABOUT_THE_MODEL = (
    *ABOUT_THE_TEXT,
    "first",
    "reply",
    "target",
    "versus",
    "off",
    "heads",
    "limits",
    "tolerance",
    "rows",
    *set_picker.meanings(),
)

titles = {name: title for name, (title, _) in CHANGES.items()} | {"prune": say("Prune heads")}

top, below = st.container(horizontal=True), st.container()
text_slot, choices = top.container(horizontal=True, key="prompt-row"), st.container(horizontal=True)
with top:
    typed = model_picker.pick_model(GPT2, modalities=("text",), resets=ABOUT_THE_MODEL, width=330, is_labelled=False)
with below, prose.errors_in(below):
    card = serving.card(model_picker.confirmed(typed))
    with choices:
        titles = ({"picture": say("Take the picture away")} if card.vision else {}) | titles
        usual = "picture" if prompt_input.has_a_picture(card) else "heads"
        change = controls.segments("experiment", say("Experiment"), titles, usual, label_visibility="collapsed")
    require_prediction_head(card)
    card.require_qkv()
    if change != "prune":  # which reads a set of texts, not this one
        with text_slot:
            reply = "␣Mary" if change == "heads" and card.name == GPT2 else ""
            example = subject.example_text(card)
            asked = prompt_input.ask(card, example, ABOUT_THE_TEXT, reply=reply, draws_reply=change != "heads")
        prompt_input.tell(asked)
        asked.require_text(say("Type something above to see the model's attention."))
        picked = answer_picker.pick(asked, say("Pick a word, or drag over several, to test just that."))
        if change != "picture":
            under_test = subject.subject_of(asked, picked, leads_to_a_job=change == "heads")

if change == "prune":
    *printed, result = pruning.prune_heads(card)
elif change == "picture":
    *printed, result = sight.take_the_picture_away(asked, picked)
else:
    *printed, result = CHANGES[change][1](under_test)
    prose.in_depth("ablation", "What does an effect mean?")
show.code(result, printed=printed)
