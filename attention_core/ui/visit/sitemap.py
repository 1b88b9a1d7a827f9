"""The pages, and the addresses that lead to them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import streamlit as st

from attention_core.io import links
from attention_core.models.catalogue import BERT, GPT2, SST2
from attention_core.settings import APP_ROOT
from attention_core.ui.visit import state

LABS, MODELS = "From scratch", "Real models"


@dataclass(frozen=True)
class Entry:
    name: str  # the file in pages/, and the URL path
    section: str
    title: str
    icon: str
    summary: str
    model: str = ""  # the one that a model page opens on

    @property
    def script(self) -> Path:
        return APP_ROOT / "pages" / f"{self.name}.py"


_ENTRIES = (
    Entry("hand_lab", LABS, "Hand lab", "edit_note", "Attention with numbers small enough to check by hand."),
    Entry(
        "projection_lab",
        LABS,
        "Projection lab",
        "transform",
        "Q, K and V are three views of the same tokens.",
    ),
    Entry("scaling", LABS, "Scaling and entropy", "thermostat", "Why scores are divided by √dₖ."),
    Entry("masks", LABS, "Masks", "visibility_off", "Who may look at whom."),
    Entry("multi_head", LABS, "Multi-head", "call_split", "Split, attend, concatenate, project."),
    Entry(
        "positions",
        LABS,
        "Positions",
        "format_list_numbered",
        "Attention is blind to order until it is told.",
    ),
    Entry("efficient_attention", LABS, "Efficient attention", "bolt", "What n² costs, and four ways around it."),
    Entry("training", LABS, "Training", "trending_down", "Watch a pattern form from nothing."),
    Entry(
        "follow_sentence",
        MODELS,
        "Follow a sentence",
        "route",
        "Through a real model, from its words to the next word.",
        GPT2,
    ),
    Entry(
        "inspect_heads",
        MODELS,
        "Inspect heads",
        "grid_view",
        "Every head of a real model, on your own input.",
        BERT,
    ),
    Entry("compare_heads", MODELS, "Compare heads", "compare", "Heads, sentences and models side by side.", BERT),
    Entry("head_atlas", MODELS, "Head atlas", "map", "What each head does, measured over many sentences.", BERT),
    Entry("word_effects", MODELS, "Word effects", "ink_highlighter", "Which words drove this prediction?", SST2),
    Entry("ablation", MODELS, "Ablation", "power_settings_new", "Test a head by changing it.", GPT2),
    Entry("circuits", MODELS, "Circuits", "account_tree", "Which heads do a task, and who feeds them.", GPT2),
)
PAGES = {entry.name: entry for entry in _ENTRIES}


def address(page: str, values: Mapping[str, object]) -> str | None:
    """The full URL of a page in this state, or None if the state is too large for one."""
    query = links.to_query({name: state.to_text(value) for name, value in values.items()})
    here = urlsplit(st.context.url or "http://localhost:8501")
    root = here.path.rstrip("/").removesuffix(f"/{state.current().name}").removesuffix("/~/+")  # Cloud's frame
    url = f"{here.scheme}://{here.netloc}{root}/{page}"
    return None if query is None else f"{url}?{urlencode(query, safe='/,')}" if query else url
