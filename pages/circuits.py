"""Find which heads do a task, who feeds them, and whether they are enough."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import streamlit as st

from attention_core.analysis.scoring.places import require_prediction_head
from attention_core.models.catalogue import GPT2
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.circuits import graph, prompt_sets, proof, scores, senders, shelf, writers
from attention_core.ui.screens.circuits.task import Layout, Task
from attention_core.ui.visit import serving, state
from attention_core.ui.widgets import controls, model_picker, prompt_rows, show

# Each step has a title and a question. It draws its result, and returns the call that computes it.
STEPS = {
    "task": (say("1 Task"), say("Does the model do the task?"), scores.scores),
    "heads": (say("2 Heads"), say("Which heads write the answer?"), writers.writers),
    "paths": (say("3 Paths"), say("Which earlier heads do they read from?"), senders.senders),
    "graph": (say("4 Graph"), say("What does each head do?"), graph.graph),
    "proof": (say("5 Test"), say("Test the circuit (faithfulness)"), proof.proof),
}

with st.container(horizontal=True, vertical_alignment="center"):
    titles = {name: title for name, (title, _, _) in STEPS.items()}
    step = controls.segments("step", say("Step"), titles, "task", label_visibility="collapsed")
    menus = st.container(horizontal=True, wrap=False, width=520)
    origin_slot = menus.container(width="content")
    with menus:
        typed = model_picker.pick_model(
            GPT2,
            modalities=("text",),
            resets=("position", "paper"),
            is_labelled=False,
            also=lambda model: shelf.changing_to(model=model),
        )
state.protect(*shelf.THE_WORK)
above, layout = st.container(), Layout.make()
with above, prose.errors_in(above):
    card = serving.card(model_picker.confirmed(typed))
    require_prediction_head(card)
    card.require_qkv()
    with origin_slot:
        origin = prompt_sets.pick_origin(card)
    if step == "task":
        prompt_sets.offer_own_prompt(card)
    with layout.choices if origin in prompt_sets.SAMPLES else above:
        picked = prompt_sets.pick_prompts(card, origin, is_editing=step == "task")
    with layout.choices, controls.row():
        picked = prompt_rows.pick(card, picked, origin)
    task = Task(card, picked, layout)
    task.list_skipped()

scores.what_it_reads(task)
if scores.can_go_on(task):
    if step not in ("task", "graph"):  # before a long sweep, so that a click during it shows at once
        graph.beside(task)
    result = STEPS[step][2](task)
    if later := list(STEPS)[list(STEPS).index(step) + 1 :]:
        with layout.advice if step == "task" else layout.choices:
            label = say("Next: {question}", question=STEPS[later[0]][1])
            controls.action(label, {"step": later[0]}, type="primary", icon=":material/arrow_forward:")
    if step == "task":
        graph.beside(task)
else:
    result = scores.scores(task)

prose.in_depth("circuits", "How to find the indirect-object circuit", "What the methods measure")
show.code(result)
