"""What n squared costs, and four ways around it."""

from attention_core.ui import controls
from attention_core.ui.efficiency import TOPICS
from attention_core.ui.frame import ensure_frame

ensure_frame(__file__)

titles = {name: title for name, (title, _) in TOPICS.items()}
_, draw = TOPICS[controls.segments("topic", "Topic", titles, "cost", resets=("causal",), label_visibility="collapsed")]
draw()
