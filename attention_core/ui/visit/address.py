"""Between a page's state and the address bar. One act writes one address, and arriving writes none.

A value too large for an address stays in the browser's storage, and the address holds its digest.
"""

import hashlib
from collections.abc import Mapping
from urllib.parse import urlencode

import streamlit as st

from attention_core.io import links
from attention_core.io.formats import FORMAT
from attention_core.phrases import phrase
from attention_core.ui import internals
from attention_core.ui.visit import holding, language
from attention_core.ui.visit.session import PageState, Query, Replacement, Visit, order, visit

_KEPT = "kept."
_PRESENTING = {links.PRESENT: "1"}
_TRAIL = 50  # far more acts than can be under way at once


def digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=10).hexdigest()


def query_of(values: Mapping[str, str], of: Visit) -> Query:
    """The largest values move to the browser's storage until the rest fit."""
    rest = dict(values)
    for name in sorted(values, key=lambda name: len(values[name]), reverse=True):
        if (query := links.to_query(rest)) is not None:
            return query | {"format": str(FORMAT)}
        text = rest.pop(name)
        rest[_KEPT + name] = key = digest(text.encode())
        if key not in of.large_values and len(text) <= of.large_values.maxsize:
            of.large_values[key] = of.orders.keep[key] = text
    return {**(links.to_query(rest) or {}), "format": str(FORMAT)} if rest else {}


def as_text(query: Query) -> str:
    return urlencode(query)


def read(name: str) -> None:
    """Make this page the current one, in the state of the address if the visitor has just come to that."""
    now, query, has_moved = visit(), st.query_params.to_dict(), internals.has_history_moved()
    page = now.pages.setdefault(name, PageState(name))
    # A request that was sent before the browser heard of an act still carries an address from the trail.
    if has_moved or now.current is not page or query not in now.trail:
        before = page.chosen
        _open(page, links.from_query(query, name))
        if now.orders.go and now.orders.go["page"] == name:
            _offer_back(page, before)
        now.current, now.trail, now.orders.go, now.is_record_fresh = page, [query], None, False
        now.handlers.clear()
        if "tour" not in page.chosen:  # a stop of the tour is not the visitor's own work
            own = {key: text for key, text in query.items() if key not in (links.LANGUAGE, links.PRESENT)}
            now.orders.left[name] = as_text(own)
    if has_moved or query != now.trail[-1]:  # an address for the page just left may have landed on this one
        st.query_params.from_dict(now.trail[-1])
    _bring_large_values(page)


def write(page: PageState) -> None:
    now = visit()
    query = query_of(page.chosen | {_KEPT + name: key for name, key in page.elsewhere.items()}, now)
    now.trail = [*now.trail[-_TRAIL:], query | language.in_links() | (_PRESENTING if is_presenting() else {})]
    if "tour" not in page.chosen:
        now.orders.left[page.name] = as_text(query)
    st.query_params.from_dict(now.trail[-1])


def has_acted() -> bool:
    """Whether the visitor has changed anything since a link, Back or Forward brought them to this address."""
    return len(visit().trail) > 1


def is_presenting() -> bool:
    return any(query.items() >= _PRESENTING.items() for query in visit().trail[-1:])


def start_presenting() -> None:
    """From a callback. The browser ends it by itself, so that Esc needs no server."""
    trail = visit().trail
    trail.append(trail[-1] | _PRESENTING)
    st.query_params.from_dict(trail[-1])


def take_found(found: Mapping[str, str | None]) -> None:
    """The browser's answer to a `find` order. Anything that it lacks is named, and falls to its default."""
    now = visit()
    if now.current and not holding.has_room_for(found.values(), now):
        now.current.elsewhere.clear()
        holding.refuse_text()
        return
    for key, text in found.items():
        if isinstance(text, str) and len(text) <= now.large_values.maxsize and digest(text.encode()) == key:
            now.large_values[key] = text
    if page := now.current:
        lost = [name for name, key in page.elsewhere.items() if key in found and key not in now.large_values]
        for name in lost:
            del page.elsewhere[name]
            page.notes.append(
                phrase(
                    "This address leaves “{name}” in the browser that made it, because it is too large for a link, "
                    "so the example stands in its place. To pass it on, save an experiment file from Share.",
                    name=name,
                )
            )


def _open(page: PageState, link: links.Link) -> None:
    page.chosen = {name: text for name, text in link.values.items() if not name.startswith(_KEPT)}
    page.elsewhere = {name.removeprefix(_KEPT): key for name, key in link.values.items() if name.startswith(_KEPT)}
    page.from_link, page.notes, page.is_on_screen = set(page.chosen), list(link.notes), False
    page.unclaimed = set(page.chosen) if link.is_handwritten else set()


def _offer_back(page: PageState, before: dict[str, str]) -> None:
    """A button or a file has opened this page over the work that was there. A lesson keeps its own apart."""
    is_lost = any(before.get(name) and before[name] != page.chosen.get(name) for name in page.own_work)
    page.replacement = None  # an earlier offer was about another stop, or other work
    if is_lost and "tour" not in before | page.chosen:
        page.replacement = Replacement(dict.fromkeys(page.chosen) | before, dict.fromkeys(before) | page.chosen)


def _bring_large_values(page: PageState) -> None:
    now = visit()
    for name, key in list(page.elsewhere.items()):
        if key in now.large_values:
            page.chosen[name] = now.large_values[page.elsewhere.pop(name)]
    wanted = sorted(page.elsewhere.values())
    if not wanted:
        now.orders.find = None
    elif not now.orders.find or now.orders.find["digests"] != wanted:
        now.orders.find = order(digests=wanted)
