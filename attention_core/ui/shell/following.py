"""The model, the prompt, its answer and the head on screen go with the visitor from one model page to the next.

The browser opens the next page with them, unless the visitor has work of their own there. Then that page offers them.
"""

from dataclasses import dataclass, field

import streamlit as st

from attention_core.models.catalogue import CATALOGUE
from attention_core.phrases import said, say
from attention_core.ui import prose
from attention_core.ui.visit import address, state
from attention_core.ui.visit.session import PageState, visit
from attention_core.ui.visit.sitemap import MODEL_PAGES, PAGES
from attention_core.ui.widgets import conversation, model_picker
from attention_core.ui.widgets.prompt_input import ANSWER_NAMES, PROMPT_NAMES, brief

FOLLOWS = {"": False} | {name: name in MODEL_PAGES for name in PAGES}
_READ_SETS = ("head_atlas", "circuits")  # and pass a prompt on unread
_SHOW_ONE_HEAD = ("follow_sentence", "inspect_heads", "compare_heads")


@dataclass
class _Carried:
    page: str = ""
    values: dict[str, str] = field(default_factory=dict)


def note(page: PageState, shown: dict[str, str]) -> None:
    """`shown` is what the page's run before this one read, defaults included."""
    if not FOLLOWS[page.name]:
        return
    values, latest = _values_of(page, shown), st.session_state.get("carried", _Carried())
    if latest.page != page.name:
        left_behind = page.memory(_Carried)
        differs = "text" in latest.values and _without_head(latest.values) != _without_head(values)
        left_behind.page, left_behind.values = latest.page, latest.values if differs else {}
    st.session_state["carried"] = _Carried(page.name, values)
    visit().orders.following = address.as_text(address.query_of(values, visit()))


def offer(page: PageState) -> None:
    """Until the visitor's first act on this page."""
    if not FOLLOWS[page.name] or not page.from_link or "tour" in page.chosen:
        return
    if page.name in _READ_SETS:
        if "text" in page.chosen and page.name != "circuits":  # which offers it as a row
            prose.small(say("This page reads a set of texts. Your own is kept for the other pages."))
    elif (left := page.memory(_Carried)).values:
        label = say(
            "Use the prompt from {page}: {text}", page=said(PAGES[left.page].title), text=brief(left.values["text"])
        )
        options = {"type": "tertiary", "icon": ":material/move_down:"}
        st.button(prose.literal(label), "bring", on_click=state.start_again, args=(left.values,), **options)  # type: ignore[arg-type]


def _values_of(page: PageState, shown: dict[str, str]) -> dict[str, str]:
    """A text or a head makes sense only with the model that it was chosen for, so the model goes with it."""
    names = ("model", "layer", "head", *PROMPT_NAMES, *ANSWER_NAMES)
    values = {
        name: text for name, text in page.chosen.items() if name in names or name.startswith(conversation.PREFIXES)
    }
    if values.keys() & {"text", "layer", "head", *ANSWER_NAMES} or "documents" in page.chosen:
        values |= _with_documents(shown | page.chosen)
    model = values.get("model", PAGES[page.name].model)
    if values.keys() <= {"chat"} or (model in CATALOGUE and CATALOGUE[model].modality != "text"):
        return {}
    if "reply" not in values and "target" in page.chosen and shown.get("reply"):
        values["reply"] = shown["reply"]
    if "text" not in values and values.keys() & {"pair", *ANSWER_NAMES} and "text" in shown:
        values["text"] = shown["text"]  # they were about this page's example
    if page.name in _SHOW_ONE_HEAD:  # what the visitor has not chosen of it is the model's usual head
        values = dict(zip(("layer", "head"), map(str, model_picker.default_head(model)), strict=True)) | values
        if values["head"] == model_picker.MEAN and page.name == "inspect_heads":
            del values["head"]
    return {"model": model} | values


def _with_documents(values: dict[str, str]) -> dict[str, str]:
    """Long contexts keeps its documents apart from its question. To the other pages they are one text."""
    documents = values.get("documents", "").strip()
    return {"text": f"{documents}\n\n{values.get('text', '')}"} if documents else {}


def _without_head(values: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in values.items() if name not in ("layer", "head")}
