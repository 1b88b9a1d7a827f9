"""What each head does: measured over many sentences, or read from its weights."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

from attention_core.models.catalogue import BERT
from attention_core.phrases import say, say_as
from attention_core.ui import prose
from attention_core.ui.screens.head_atlas import repeat, roles, syntax, weights
from attention_core.ui.screens.head_atlas.layout import Layout
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, model_picker, show

# Each draws its topic, and returns the calls behind it: the main one first.
TOPICS = {
    "roles": (say("Roles"), roles.draw, ["How the roles are measured"]),
    "syntax": (say("Syntax"), syntax.draw, ["How syntax heads are found"]),
    "weights": (say_as("a model's matrices", "Weight matrices"), weights.draw, []),
    "repeat": (say("Repeated words"), repeat.draw, []),
}

layout = Layout.make()
with layout.choices, prose.errors_in(layout.choices):
    typed = model_picker.pick_model(BERT, modalities=("text",), resets=("off",))
    titles = {name: title for name, (title, *_) in TOPICS.items()}
    resets = ("corpus", "measure", "about")
    topic = controls.segments("topic", say_as("what to measure", "What to measure"), titles, "roles", resets=resets)
    card = serving.card(model_picker.confirmed(typed))
_, draw, lessons = TOPICS[topic]
with prose.errors_in(layout.choices):
    result, *others = draw(card, layout)

prose.in_depth("head_atlas", *lessons, *["Reading a head from its weights"] * (topic != "repeat"))
show.code(result, printed=others)
