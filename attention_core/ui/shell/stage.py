"""Presenting and embeds. The browser arranges both, in views/web/stage/. This gives it their words and links."""

import streamlit as st

from attention_core.io.formats import FORMAT
from attention_core.io.lesson_files import PLAYING
from attention_core.phrases import said, say
from attention_core.ui.shell import qr
from attention_core.ui.shell.lessons import player
from attention_core.ui.visit import address, keeper, sitemap, state


def present_button() -> None:
    st.button(say("Present"), key="present", on_click=address.start_presenting, icon=":material/co_present:")


def bar() -> None:
    """Call this before the page's body, so that the way out need not wait for a long job."""
    if not (address.is_presenting() or st.context.is_embedded):
        return
    name = state.current().name
    link = _link()
    words = {
        "label": say("About this view"),
        "hint": say("Step with ← → or a clicker"),
        "controls": say("Controls"),
        "follow": say("QR code"),
        "scan": say("Follow on your phone"),
        "code": say("QR code of the link"),
        "close": say("Close"),
        "full": say("Full screen"),
        "leave": say("Stop presenting (Esc)"),
        "open": say("Open in Attention Lab"),
    }
    data = {
        "title": said(sitemap.PAGES[name].title) if name else "Attention Lab",
        "link": link or sitemap.address(name, {}),
        "code": _code(link) if address.is_presenting() else None,
        "words": words,
    }
    keeper.mount("stage", "bar", data)


def _link() -> str | None:
    """What was chosen, without the defaults that Share adds: a shorter link makes a coarser code."""
    saved, place = state.snapshot(is_complete=False), player.here()
    if saved.uploads or state.current().elsewhere:
        return None
    own = {name: text for name, text in saved.values.items() if name not in PLAYING}
    if place and own == place.view():  # each student then gets their own numbers
        return player.short_link(place)
    return sitemap.address(saved.page, own | (place.names() if place else {}) | {"format": str(FORMAT)})


def _code(link: str | None) -> dict[str, str]:
    if link is None:
        why = say("A link cannot carry an upload, or this much input. Pass it on as an experiment file, from Share.")
        return {"picture": "", "note": why}
    code = qr.code_of(link)
    return {"picture": code.picture, "note": said(code.note)}
