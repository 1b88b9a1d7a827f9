"""Examples in the visitor's own language. They are offered, never the default, so that a link means the same to all."""

from attention_core import languages
from attention_core.phrases import language, say
from attention_core.ui.visit import state
from attention_core.ui.widgets import controls


def offer() -> None:
    if found := languages.examples(language()).get(state.current().name):
        controls.presets(say("Examples in your language"), found, label_visibility="collapsed")
