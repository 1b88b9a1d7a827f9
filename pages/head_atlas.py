"""What each head does, measured over many sentences."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

from attention_core.io.corpus import SUFFIXES
from attention_core.models.catalogue import BERT
from attention_core.phrases import say, say_as
from attention_core.ui import prose
from attention_core.ui.screens.head_atlas.layout import Layout
from attention_core.ui.screens.head_atlas.roles import roles
from attention_core.ui.screens.head_atlas.syntax import syntax_heads
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, corpus_picker, model_picker, show, snippets

layout = Layout.make()
with layout.choices, prose.errors_in(layout.choices):
    typed = model_picker.pick_model(BERT, modalities=("text",))
    topics = {"roles": say("Roles"), "syntax": say("Syntax")}
    is_roles = (
        controls.segments("topic", say_as("what to measure", "Measure"), topics, "roles", resets=("corpus",)) == "roles"
    )
    if is_roles:
        corpora = {
            "english": say("Built-in English"),
            "varied": say("Varied English"),
            "japanese": say("Built-in Japanese"),
            "paste": say("Paste"),
            "upload": say("Upload"),
        }
    else:
        corpora = {"treebank": say("Model-labelled sample"), "upload": say("Upload CoNLL-U")}
    choice = controls.segments(
        "corpus", say_as("over which sentences to measure", "Over"), corpora, next(iter(corpora)), resets=("relation",)
    )
    picked = corpus_picker.pick_corpus(choice, SUFFIXES if is_roles else ("conllu", "txt"))
    card = serving.card(model_picker.confirmed(typed))
result = (roles if is_roles else syntax_heads)(card, picked, layout)

prose.in_depth("head_atlas", "How the roles are measured" if is_roles else "How syntax heads are found")
show.code(lambda: snippets.script(snippets.MODEL_IMPORTS, snippets.load(card.name), result=result))
