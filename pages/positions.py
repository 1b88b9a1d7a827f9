"""Attention is blind to order until it is told."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

from attention_core.phrases import say
from attention_core.ui.screens.positions import shuffle, signals
from attention_core.ui.widgets import controls

topics = {"shuffle": say("Shuffle"), "sinusoids": say("Sinusoids"), "rope": "RoPE", "alibi": "ALiBi"}
topic = controls.segments("topic", say("Topic"), topics, "shuffle", label_visibility="collapsed")

if topic == "shuffle":
    shuffle.draw()
elif topic == "sinusoids":
    signals.sinusoids()
elif topic == "rope":
    signals.rope()
else:
    signals.alibi()
