"""Follow a sentence through a real model, from its words to the next word."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import streamlit as st

from attention_core.experiments.gpt2 import gpt2_logits
from attention_core.models.catalogue import GPT2
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.follow_sentence import forming, picture, sources, subject, writers, writing
from attention_core.ui.visit import serving
from attention_core.ui.widgets import examples, model_picker, prompt_input, show

top, below = st.container(horizontal=True), st.container()
text_slot = top.container(horizontal=True, key="prompt-row")
with top:
    resets = (*subject.ABOUT_THE_PICTURE, "first", "reply", "off")
    typed = model_picker.pick_model(GPT2, modalities=("text",), resets=resets, width=330, is_labelled=False)
with below, prose.errors_in(below):
    card = serving.card(model_picker.confirmed(typed))
    subject.require_answer(card)
    with text_slot:
        asked = subject.ask(card)
    prompt_input.tell(asked)
    sentence = subject.pick_sentence(asked)
    writing.catch_up(card, sentence)
    followed = subject.followed(card, sentence)
    picture.draw(followed)
    subject.say_what_is_left_out(followed)
examples.offer()

st.subheader(say("Where does this head's score come from?"), anchor=False)
splitting = sources.draw(followed)

st.subheader(say("How does the answer form, layer by layer?"), anchor=False)
forming.draw(followed)

st.subheader(say("Which heads produce the answer?"), anchor=False)
writers.draw(followed)

prose.in_depth("follow_sentence", "The residual stream", "Choosing a word", "What the lens and direct effects show")
show.code(subject.probabilities(followed), gpt2_logits, printed=splitting)
