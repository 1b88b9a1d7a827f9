"""The server's half of the line to the browser. views/web/app/keeper.js is the other.

Views send their acts through the keeper, numbered, and again until they are acknowledged. Each is done once, in order.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import streamlit as st

from attention_core import phrases
from attention_core.ui.visit import address, language, record, state
from attention_core.ui.visit.session import Event, visit
from attention_core.views import assets

_KEEPER = "keeper"
# The script of a component travels with every rerun, so the views' code goes once, and these pass their calls to it.
_KEEPER_STUB = """export default (call) => {
  (globalThis.attentionLab ??= []).push(["keep", call]);
};"""
_VIEW_STUB = """export default (call) => {
  (globalThis.attentionLab ??= []).push(["update", call]);
  return () => globalThis.attentionLab.push(["unmount", call]);
};"""


def load_views() -> None:
    st.html(f"<style>{assets.stylesheet('app')}</style>")
    _component("bundle", f"{assets.script('app')}\nexport default () => {{}};")(key="bundle")


def send_orders(pages: Mapping[str, bool]) -> None:
    """`pages` says of each page whether the model and text follow the visitor to it."""
    now = visit()
    data = vars(now.orders) | {"answered": max(now.answered.values(), default=0), "pages": pages}
    data["languages"] = language.for_keeper()
    _component(_KEEPER, _KEEPER_STUB)(key=_KEEPER, data=assets.encode(data), on_acts_change=_receive)


def mount(
    view: str, key: str, data: Mapping[str, Any], on_event: Callable[[Event], None] | None = None, lead: bool = False
) -> None:
    """Draw `views/web/<view>/view.js`. Pages call `show.figure`, which calls this."""
    now, key = visit(), f"{state.current().name}.{view}.{key}"
    if now.is_unseen:
        return
    if on_event:
        now.handlers[key] = on_event
    about = {"view": view, "key": key, "answered": now.answered.get(key, 0), "lead": lead}
    about |= {"lang": phrases.language(), "quotation": phrases.blanks("“{label}”"), "resets": state.current().resets}
    _component("view", _VIEW_STUB)(key=key, data=assets.encode({**data, "mount": about}))


def latest_act() -> Event:
    """Of those that started this run. It is empty if a control of Streamlit's did, or there is no browser."""
    return (st.session_state.get(_KEEPER, {}).get("acts") or [{}])[-1]


def _component(name: str, script: str) -> Callable[..., Any]:
    # Registered on every use, because each runtime has its own registry; the same definition is a no-op.
    return st.components.v2.component(f"attention_lab_{name}", js=script, isolate_styles=False)


def _receive() -> None:
    now = visit()
    for act in st.session_state[_KEEPER].get("acts") or ():
        if act["number"] > max(now.answered.values(), default=0):
            now.answered[act["view"]] = act["number"]
            _do(act["view"], act["event"], act.get("resets", state.current().resets))


def _do(view: str, event: Event, seen: int) -> None:
    now = visit()
    if view == _KEEPER:
        address.take_found(event.get("found", {}))
        record.restore(event.get("record", {}))
        for key in event.get("kept", ()):
            now.orders.keep.pop(key, None)
        if "typed" in event:
            _take_typed(**event["typed"])
    elif view.partition(".")[0] == state.current().name:  # or the visitor has left that page
        with state.act(seen):
            if "set" in event:
                state.update(event["set"])
            elif view in now.handlers:
                now.handlers[view](event)


def _take_typed(id: str, text: str, is_gone: bool) -> None:
    """Streamlit drops what was typed into a field that has been replaced, or has left the screen."""
    page = state.current()
    for widget in [*page.replaced, *(page.widgets.values() if is_gone else ())]:
        if widget.id == id and isinstance(widget.value, str | int | float):
            with suppress(ValueError):  # it is not a number
                if (typed := type(widget.value)(text)) != widget.value:
                    widget.store(typed)
            return
