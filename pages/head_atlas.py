"""What each head does, measured over many sentences."""

import streamlit as st

from attention_core.io.corpus import SUFFIXES
from attention_core.models.catalogue import BERT
from attention_core.ui import atlas, controls, corpus_picker, model_picker, prose, serving, show, snippets
from attention_core.ui.frame import ensure_frame

ensure_frame(__file__)

with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    typed = model_picker.pick_model(BERT, kinds=("text",), resets=("layer", "head"), width=330)
    is_roles = (
        controls.segments("topic", "Measure", {"roles": "Roles", "syntax": "Syntax"}, "roles", resets=("corpus",))
        == "roles"
    )
    if is_roles:
        corpora = {"english": "Built-in English", "japanese": "Built-in Japanese", "paste": "Paste", "upload": "Upload"}
    else:
        corpora = {"treebank": "Model-labelled sample", "upload": "Upload CoNLL-U"}
    choice = controls.segments("corpus", "Over", corpora, next(iter(corpora)), resets=("relation",))

picked = corpus_picker.pick_corpus(choice, SUFFIXES if is_roles else ("conllu", "txt"))
card = serving.card(model_picker.confirmed(typed))
result = (atlas.roles if is_roles else atlas.syntax_heads)(card, picked)

prose.in_depth("head_atlas", "How the roles are measured" if is_roles else "How syntax heads are found")
imports = f"{snippets.MODEL_IMPORTS}\nfrom attention_core.io.corpus import built_in"
show.code(lambda: snippets.script(imports, snippets.load(card.name), result=result))
