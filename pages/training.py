"""Watch a pattern form from nothing."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

from attention_core.phrases import say
from attention_core.ui.screens.training import contests, watch
from attention_core.ui.widgets import controls

topics = {"watch": say("Watch it learn"), "scaling": say("Scaled or not"), "distance": say("Attention vs RNN")}
topic = controls.segments(
    "topic", say("Experiment"), topics, "watch", resets=("d_k", "seeds"), label_visibility="collapsed"
)

if topic == "watch":
    watch.draw()
elif topic == "scaling":
    contests.scaled_or_not()
else:
    contests.against_an_rnn()
