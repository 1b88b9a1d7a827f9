"""What n squared costs, and four ways around it."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

from attention_core.phrases import say
from attention_core.ui.screens.efficient_attention import cache, cost, flash, linear, race, sparse
from attention_core.ui.widgets import controls

TOPICS = {
    "cost": (say("Cost"), cost.draw),
    "flash": (say("Flash"), flash.draw),
    "sparse": (say("Sparse"), sparse.draw),
    "linear": (say("Linear"), linear.draw),
    "cache": (say("KV cache"), cache.draw),
    "race": (say("Speed test"), race.draw),
}
titles = {name: title for name, (title, _) in TOPICS.items()}
topic = controls.segments("topic", say("Topic"), titles, "cost", resets=("causal",), label_visibility="collapsed")
_, draw = TOPICS[topic]
draw()
