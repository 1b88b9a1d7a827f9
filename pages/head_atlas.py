"""What each head does, measured over many sentences."""

from attention_core.io.corpus import SUFFIXES
from attention_core.models.catalogue import BERT
from attention_core.ui import controls, corpus_picker, model_picker, prose, serving, show, snippets
from attention_core.ui.frame import ensure_frame
from attention_core.ui.parts.roles import roles
from attention_core.ui.parts.syntax import syntax_heads

ensure_frame(__file__)

with controls.row():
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
result = (roles if is_roles else syntax_heads)(card, picked)

prose.in_depth("head_atlas", "How the roles are measured" if is_roles else "How syntax heads are found")
show.code(lambda: snippets.script(snippets.MODEL_IMPORTS, snippets.load(card.name), result=result))
