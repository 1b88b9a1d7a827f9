"""What n squared costs, and four ways around it."""

from attention_core.ui.app import ensure_frame
from attention_core.ui.screens.efficient_attention import kernel_costs, kernel_walkthroughs
from attention_core.ui.widgets import controls

ensure_frame(__file__)

TOPICS = {
    "cost": ("Cost", kernel_costs.cost),
    "flash": ("Flash", kernel_walkthroughs.flash),
    "sparse": ("Sparse", kernel_walkthroughs.sparse),
    "linear": ("Linear", kernel_walkthroughs.linear),
    "cache": ("KV cache", kernel_walkthroughs.cache),
    "race": ("Race", kernel_costs.run_race),
}
titles = {name: title for name, (title, _) in TOPICS.items()}
_, draw = TOPICS[controls.segments("topic", "Topic", titles, "cost", resets=("causal",), label_visibility="collapsed")]
draw()
