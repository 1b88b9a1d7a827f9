"""Presenting and embeds. The browser arranges both, in views/web/stage/. This gives it their words and links."""

from contextlib import suppress

import streamlit as st

from attention_core.errors import InputError
from attention_core.io.formats import FORMAT
from attention_core.io.lesson_files import PLAYING
from attention_core.phrases import said, say, sentences
from attention_core.ui.shell import qr
from attention_core.ui.shell.lessons import draft, on_phones, player, sources
from attention_core.ui.shell.lessons.built_in import NEWCOMER
from attention_core.ui.visit import address, keeper, sitemap, state


def present_button() -> None:
    st.button(say("Present"), key="present", on_click=_start, icon=":material/co_present:")


def bar() -> None:
    """Call this before the page's body, so that the way out need not wait for a long job."""
    if not (address.is_presenting() or st.context.is_embedded):
        return
    name = state.current().name
    link, left_out = _link()
    words = {
        "label": say("About this view"),
        "hint": say("Step with ← → or a clicker"),
        "controls": say("Show the controls"),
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
        "code": _code(link, left_out) if address.is_presenting() else None,
        "words": words,
    }
    keeper.mount("stage", "bar", data)


def _start() -> None:
    player.unrecorded_answers().clear()
    address.start_presenting()


def _link() -> tuple[str | None, str]:
    """What was chosen, without the defaults that Share adds: a shorter link makes a coarser code.

    With it comes a sentence, if it leaves something out.
    """
    saved, place = state.snapshot(is_complete=False), player.here()
    if saved.uploads or state.current().elsewhere:
        return None, ""
    if saved.page == sources.LESSONS_PAGE:
        with suppress(InputError):  # the page says what is wrong with it
            return _part_of(_lesson_on_show(), None)
    own = {name: text for name, text in saved.values.items() if name not in PLAYING}
    if place and own == place.view():  # each student then gets their own numbers
        return _part_of(place.source, place.index)
    link = sitemap.address(saved.page, own | (place.names() if place else {}) | {"format": str(FORMAT)})
    if place and address.is_presenting() and not qr.fits(link):
        link, left_out = _part_of(place.source, place.index)
        return link, sentences(left_out, say("It opens the stop as it was written, without your changes."))
    return link, ""


def _lesson_on_show() -> sources.Source:
    value = state.latest("lesson", draft.MINE if draft.has_stops() else NEWCOMER.name)
    return draft.preview() if value == draft.MINE else sources.find(value)


def _part_of(source: sources.Source, index: int | None) -> tuple[str | None, str]:
    """An embed's link has no need to be short."""
    return on_phones.link_to(source, index) if address.is_presenting() else (on_phones.whole_link(source, index), "")


def _code(link: str | None, left_out: str) -> dict[str, str]:
    if link is None:
        why = say("A link cannot carry an upload, or this much input. Pass it on as an experiment file, from Share.")
        return {"picture": "", "note": why}
    code = qr.code_of(link)
    return {"picture": code.picture, "note": sentences(left_out if code.picture else "", code.note)}
