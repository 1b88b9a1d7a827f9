"""A page's state: a map from names to text, which lives in the URL.

Pages read it through the typed functions here, mostly by way of `controls`. The address bar shows
what the visitor chose. A shared link also carries the defaults, so later defaults cannot change it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from attention_core.io import links
from attention_core.io.saved_state import SavedState, Upload

T = TypeVar("T")

FOLLOWING = ("model", "text", "layer", "head")  # these go with the visitor from one model page to the next


@dataclass
class PageState:
    name: str
    chosen: dict[str, str] = field(default_factory=dict)  # by the visitor, or by their link
    uploads: dict[str, Upload] = field(default_factory=dict)
    shown: dict[str, str] = field(default_factory=dict)  # all that this run has read, defaults included
    shown_uploads: dict[str, Upload] = field(default_factory=dict)
    unread: set[str] = field(default_factory=set)  # came with a link, and no control has claimed it yet
    notes: list[str] = field(default_factory=list)
    scratch: dict[str, Any] = field(default_factory=dict)  # lasts for the visit, and is never shared


@dataclass
class _Visit:
    pages: dict[str, PageState] = field(default_factory=dict)
    current: PageState | None = None
    url: dict[str, str] | None = None  # the query as last read or written
    is_ahead_of_url: bool = False
    following: dict[str, str] = field(default_factory=dict)
    incoming: SavedState | None = None


def current() -> PageState:
    page = _visit().current
    assert page is not None, "state is read before the page has been opened"
    return page


def begin(name: str, follows_model: bool) -> None:
    """Take this run's state from a file just opened, the URL, or the last visit to the page."""
    visit, query = _visit(), st.query_params.to_dict()
    page = visit.pages.setdefault(name, PageState(name))
    has_arrived = visit.current is not page
    if visit.incoming and visit.incoming.page == name:
        _open(page, links.Link(visit.incoming.values, visit.incoming.notes))
        page.uploads, visit.incoming = dict(visit.incoming.uploads), None
    elif has_arrived and not query:
        if follows_model:
            _follow(page, visit.following)
    elif has_arrived or (query != visit.url and not visit.is_ahead_of_url):
        _open(page, links.from_query(query))
    visit.current, visit.url, visit.is_ahead_of_url = page, query, False
    page.shown, page.shown_uploads = {}, {}


def end(follows_model: bool, is_complete: bool) -> list[str]:
    """Write the URL, and return the notes to show. A page that halted has not read all its values."""
    visit, page = _visit(), current()
    if is_complete:
        if ignored := sorted(page.unread - page.shown.keys()):
            page.notes.append(f"These settings are not used here, and were ignored: {_brief(', '.join(ignored))}.")
        page.unread = set()
    values = {name: text for name, text in page.chosen.items() if name in page.shown or not is_complete}
    query = links.to_query(values) or {}
    if query != visit.url:
        visit.is_ahead_of_url = True
        st.query_params.from_dict(query)
    visit.url, visit.is_ahead_of_url = query, False
    if follows_model:
        visit.following = {name: page.chosen[name] for name in FOLLOWING if name in page.chosen}
        if visit.following:  # a text or a head makes sense only with the model that it was chosen for
            visit.following |= {name: page.shown[name] for name in ("model", "layer", "head") if name in page.shown}
    return list(dict.fromkeys(page.notes))


def update(values: Mapping[str, object] | None = None, /, **more: object) -> None:
    """Change some values. None returns one to its default."""
    page = current()
    for name, value in {**(values or {}), **more}.items():
        if value is None:
            page.chosen.pop(name, None)
        else:
            page.chosen[name] = to_text(value)
    page.notes = []
    _visit().is_ahead_of_url = True


def open_saved_state(saved: SavedState) -> None:
    """For callbacks: the run that follows goes to the saved state's page, in its state."""
    _visit().incoming = saved


def go(page: str, values: Mapping[str, object]) -> None:
    open_saved_state(SavedState(page, {name: to_text(value) for name, value in values.items()}))


def destination() -> str | None:
    incoming = _visit().incoming
    return incoming.page if incoming else None


def snapshot(is_complete: bool = True) -> SavedState:
    """Exactly what is on screen."""
    page = current()
    return SavedState(page.name, ({} if is_complete else page.chosen) | page.shown, dict(page.shown_uploads))


def upload(name: str) -> Upload | None:
    page = current()
    if name in page.uploads:
        page.shown_uploads[name] = page.uploads[name]
    return page.uploads.get(name)


def is_chosen(name: str) -> bool:
    return name in current().chosen


def to_text(value: object) -> str:
    return str(int(value)) if isinstance(value, bool) else str(value)


def read(name: str, default: T, parse: Callable[[str], T], expected: str) -> T:
    """The chosen value, or the default. A value that `parse` rejects is dropped, with a note."""
    page, value = current(), default
    if name in page.chosen:
        try:
            value = parse(page.chosen[name])
        except ValueError:
            page.notes.append(f"Ignored {name} = “{_brief(page.chosen.pop(name))}”: it must be {expected}.")
    page.shown[name] = page.chosen.get(name, to_text(default))
    return value


def text(name: str, default: str = "") -> str:
    return read(name, default, str, "text")


def flag(name: str, default: bool = False) -> bool:
    return read(name, default, lambda given: bool(["0", "1", "false", "true"].index(given.lower()) % 2), "0 or 1")


def option(name: str, options: Collection[str], default: str) -> str:
    names = list(options)
    listed = ", ".join(names if len(names) <= 10 else [*names[:3], "…", *names[-2:]])
    return read(name, default, lambda given: names[names.index(given)], f"one of {listed}")


def integer(name: str, default: int, low: int, high: int) -> int:
    return read(name, default, lambda given: _within(int(given), low, high), f"a whole number from {low} to {high}")


def number(name: str, default: float, low: float, high: float) -> float:
    return read(name, default, lambda given: _within(float(given), low, high), f"a number from {low} to {high}")


def several(name: str, options: Collection[str], default: list[str], expected: str = "") -> list[str]:
    """A comma-separated choice of any of the options."""

    def parse(given: str) -> str:
        if not set(filter(None, given.split(","))) <= set(options):
            raise ValueError(given)
        return given

    listed = read(name, ",".join(default), parse, expected or f"some of {', '.join(options)}")
    return list(dict.fromkeys(filter(None, listed.split(","))))


def _within(value: Any, low: float, high: float) -> Any:
    if not (low <= value <= high and math.isfinite(value)):
        raise ValueError(value)
    return value


def _brief(given: str) -> str:
    return given if len(given) <= 80 else given[:80] + "…"


def _open(page: PageState, link: links.Link) -> None:
    page.chosen, page.unread, page.notes, page.uploads = (
        dict(link.values),
        set(link.values),
        list(link.notes),
        {},
    )


def _follow(page: PageState, following: Mapping[str, str]) -> None:
    if any(following.get(name) not in (page.chosen.get(name), page.shown.get(name, "")) for name in FOLLOWING):
        page.chosen = dict(following)  # the page's other choices were about another model or text


def _visit() -> _Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = _Visit()
    return st.session_state["visit"]
