"""The pages, and the addresses that lead to them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import streamlit as st

from attention_core.io import links
from attention_core.models.catalogue import BERT, GPT2, SMOL, SST2
from attention_core.phrases import phrase
from attention_core.settings import APP_ROOT
from attention_core.ui.visit import language, state

LABS, MODELS = phrase("From scratch"), phrase("Real models")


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
    Entry("lessons", "", phrase("Lessons"), "school", phrase("Take a lesson, or make your own.")),
    Entry(
        "hand_lab",
        LABS,
        phrase("Hand lab"),
        "edit_note",
        phrase("Attention with numbers small enough to check by hand."),
    ),
    Entry(
        "projection_lab",
        LABS,
        phrase("Projection lab"),
        "transform",
        phrase("Q, K and V are three views of the same tokens."),
    ),
    Entry("scaling", LABS, phrase("Scaling and entropy"), "thermostat", phrase("Why scores are divided by √dₖ.")),
    Entry("masks", LABS, phrase("Masks"), "visibility_off", phrase("Who may look at whom.")),
    Entry("multi_head", LABS, phrase("Multi-head"), "call_split", phrase("Split, attend, concatenate, project.")),
    Entry(
        "positions",
        LABS,
        phrase("Positions"),
        "format_list_numbered",
        phrase("Attention is blind to order until it is told."),
    ),
    Entry(
        "efficient_attention",
        LABS,
        phrase("Efficient attention"),
        "bolt",
        phrase("What n² costs, and four ways around it."),
    ),
    Entry(
        "modern_attention",
        LABS,
        phrase("Today's attention"),
        "auto_awesome",
        phrase("What current models change, and why."),
    ),
    Entry("training", LABS, phrase("Training"), "trending_down", phrase("Watch a pattern form from nothing.")),
    Entry(
        "follow_sentence",
        MODELS,
        phrase("Follow a sentence"),
        "route",
        phrase("Through a real model, from its words to the next word."),
        GPT2,
    ),
    Entry(
        "inspect_heads",
        MODELS,
        phrase("Inspect heads"),
        "grid_view",
        phrase("Every head of a real model, on your own input."),
        BERT,
    ),
    Entry(
        "compare_heads",
        MODELS,
        phrase("Compare heads"),
        "compare",
        phrase("Heads, sentences and models side by side."),
        BERT,
    ),
    Entry(
        "head_atlas",
        MODELS,
        phrase("Head atlas"),
        "map",
        phrase("What each head does, in sentences and by its weights."),
        BERT,
    ),
    Entry(
        "word_effects",
        MODELS,
        phrase("Word effects"),
        "ink_highlighter",
        phrase("Which words drove this prediction?"),
        SST2,
    ),
    Entry("ablation", MODELS, phrase("Ablation"), "power_settings_new", phrase("Test a head by changing it."), GPT2),
    Entry(
        "circuits",
        MODELS,
        phrase("Circuits"),
        "account_tree",
        phrase("Which heads do a task, and who feeds them."),
        GPT2,
    ),
    Entry(
        "long_context",
        MODELS,
        phrase("Long contexts"),
        "manage_search",
        phrase("Which passage the answer used, and what the cache can forget."),
        SMOL,
    ),
)
PAGES = {entry.name: entry for entry in _ENTRIES}


def address(page: str, values: Mapping[str, object]) -> str | None:
    """The full URL of a page in this state, or None if the state is too large for one."""
    query = links.to_query({name: state.to_text(value) for name, value in values.items()})
    here = urlsplit(st.context.url or "http://localhost:8501")
    root = here.path.rstrip("/").removesuffix(f"/{state.current().name}").removesuffix("/~/+")  # Cloud's frame
    url = f"{here.scheme}://{here.netloc}{root}/{page}"
    if query is None:
        return None
    query |= language.in_links()
    return f"{url}?{urlencode(query, safe='/,')}" if query else url
