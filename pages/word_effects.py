"""Which words drove this prediction?"""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import streamlit as st

from attention_core.analysis.labelled.evaluation import gives_one_class
from attention_core.analysis.scoring.places import require_answers
from attention_core.models.catalogue import SST2
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.word_effects import errors, explained, regions, subject, trials
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, examples, model_inputs, model_picker, set_picker, show

ABOUT_THE_MODEL = (*subject.ABOUT_THE_TEXT, "first", "reply", "target", "versus", *set_picker.meanings())

top, below = st.container(horizontal=True, key="inspected-input"), st.container(key="inspected-notes")
with top:
    typed = model_picker.pick_model(SST2, modalities=("text", "image"), resets=ABOUT_THE_MODEL, width=300)
with below, prose.errors_in(below):
    card = serving.card(model_picker.confirmed(typed))
    require_answers(card)
    with top:
        given, options = subject.ask(card)
    model_inputs.tell(given)

if regions.is_chosen(given):
    with prose.errors_in(st.container()):
        *printed, result = regions.test_the_map(given)
    regions.offer_the_other(given)
    prose.in_depth("word_effects", "Does the map of a picture tell the truth?")
    show.code(result, printed=printed)
else:
    with below, prose.errors_in(below):
        regions.offer_the_other(given)
        asked = subject.pick(given, options)
    found = explained.explain(asked)
    examples.offer()

    # Each draws its result, and returns the call that computes it.
    tests = {"trial": (say("Masking test"), trials.on_this_input)}
    if card.modality == "text":
        tests["set"] = (say("Masking test on many texts"), trials.over_a_set)
    if gives_one_class(card):
        tests["errors"] = (say("Accuracy and errors"), errors.over_a_labelled_set)
    st.subheader(say("Put it to the test"), anchor=False)
    titles = {name: title for name, (title, _) in tests.items()}
    test = controls.segments("test", say("Test"), titles, "trial", resets=("rows",), label_visibility="collapsed")
    tested = tests[test][1](asked, found)

    prose.in_depth("word_effects", "What does each method measure?", "What does the masking test show?")
    show.code(found.together, printed=[tested])
