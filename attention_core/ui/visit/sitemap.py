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

# The menu and the home page are arranged by the question that a visitor has, from the easiest to the hardest.
_WHAT = phrase("What is attention?")
_DESIGN = phrase("Why this design?")
_WHERE = phrase("Where do heads look?")
_CAUSE = phrase("Why this answer?")
_LENGTH = phrase("How does it scale?")
QUESTIONS = {
    _WHAT: phrase("Start here. You need only to multiply and add."),
    _DESIGN: phrase("Take a part away, and see what goes wrong."),
    _WHERE: phrase("Open a real model, from one text up to many."),
    _CAUSE: phrase("Looking is not proof. Change something, and measure."),
    _LENGTH: phrase("Long texts are costly. See what today's models do about it."),
}


@dataclass(frozen=True)
class Entry:
    name: str  # the file in pages/, and the URL path
    section: str  # one of the QUESTIONS, or none for a page that stands in the menu by itself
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
        _WHAT,
        phrase("Hand lab"),
        "edit_note",
        phrase("Attention with numbers small enough to check by hand."),
    ),
    Entry(
        "follow_sentence",
        _WHAT,
        phrase("Follow a sentence"),
        "route",
        phrase("Watch a real model turn your words into the next word."),
        GPT2,
    ),
    Entry(
        "projection_lab",
        _WHAT,
        phrase("Projection lab"),
        "transform",
        phrase("How a token gets its query, its key and its value."),
    ),
    Entry(
        "multi_head",
        _WHAT,
        phrase("Multi-head"),
        "call_split",
        phrase("Several heads look at once, each in its own way."),
    ),
    Entry(
        "scaling",
        _DESIGN,
        phrase("Scaling and entropy"),
        "thermostat",
        phrase("Why scores are divided by √dₖ before softmax."),
    ),
    Entry(
        "masks",
        _DESIGN,
        phrase("Masks"),
        "visibility_off",
        phrase("Stop a token from seeing others, such as later ones."),
    ),
    Entry(
        "positions",
        _DESIGN,
        phrase("Positions"),
        "format_list_numbered",
        phrase("How a model is told the order of the words."),
    ),
    Entry("training", _DESIGN, phrase("Training"), "trending_down", phrase("Watch a tiny model learn where to look.")),
    Entry(
        "inspect_heads",
        _WHERE,
        phrase("Inspect heads"),
        "grid_view",
        phrase("One text: browse every head, and see where it looks."),
        BERT,
    ),
    Entry(
        "compare_heads",
        _WHERE,
        phrase("Compare heads"),
        "compare",
        phrase("Side by side: what changes with another head, text or model."),
        BERT,
    ),
    Entry(
        "head_atlas",
        _WHERE,
        phrase("Head atlas"),
        "map",
        phrase("Many texts: find the job that each head usually does."),
        BERT,
    ),
    Entry(
        "word_effects",
        _CAUSE,
        phrase("Word effects"),
        "ink_highlighter",
        phrase("Find the words that drove a prediction."),
        SST2,
    ),
    Entry(
        "ablation",
        _CAUSE,
        phrase("Ablation"),
        "power_settings_new",
        phrase("Switch a head off, and see whether the answer changes."),
        GPT2,
    ),
    Entry(
        "circuits",
        _CAUSE,
        phrase("Circuits"),
        "account_tree",
        phrase("Trace the heads that work together on one task."),
        GPT2,
    ),
    Entry(
        "efficient_attention",
        _LENGTH,
        phrase("Efficient attention"),
        "bolt",
        phrase("Twice the text is four times the work. Four ways to save."),
    ),
    Entry(
        "modern_attention",
        _LENGTH,
        phrase("Today's attention"),
        "auto_awesome",
        phrase("What recent models change in attention, and why."),
    ),
    Entry(
        "long_context",
        _LENGTH,
        phrase("Long contexts"),
        "manage_search",
        phrase("Which passage an answer used, and what a model can forget."),
        SMOL,
    ),
)
PAGES = {entry.name: entry for entry in _ENTRIES}
LABS = [entry.name for entry in _ENTRIES if entry.section and not entry.model]
MODEL_PAGES = [entry.name for entry in _ENTRIES if entry.model]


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
