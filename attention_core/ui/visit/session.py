"""What the server holds of one visit. It is only a cache: the address and the browser's storage can restore it."""

import secrets
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st
from cachetools import LRUCache

from attention_core.languages import ENGLISH
from attention_core.server.uploads import StoredFile
from attention_core.settings import MB, settings

T = TypeVar("T")
Event = dict[str, Any]
Query = dict[str, str]


@dataclass
class Widget:
    """What the browser holds for one of a page's controls."""

    value: object
    version: object
    store: Callable[[Any], None]
    id: str = field(default_factory=lambda: secrets.token_hex(4))


@dataclass
class Act:
    seen: int | None = None  # the date of the picture that it was made on, if any
    reset: set[str] = field(default_factory=set)  # the names that it has returned to their defaults
    is_replacing: bool = False  # it has replaced some of the visitor's own work


@dataclass(frozen=True)
class Replacement:
    """An act that replaced some of the visitor's work: all that it changed. None stands for a default."""

    before: dict[str, str | None]
    after: dict[str, str | None]


@dataclass
class PageState:
    name: str
    chosen: dict[str, str] = field(default_factory=dict)  # by the visitor, or by their link
    shown: dict[str, str] = field(default_factory=dict)  # all that this run has read, defaults included
    from_link: set[str] = field(default_factory=set)  # the names that came with the address, until the first act
    unclaimed: set[str] = field(default_factory=set)  # in a handwritten link, so perhaps mistyped
    elsewhere: dict[str, str] = field(default_factory=dict)  # the digests of large values that only the browser has
    notes: list[str] = field(default_factory=list)
    is_on_screen: bool = False  # `shown` is of the state as it is now
    is_complete: bool = False  # the latest run reached the page's end
    act: Act | None = None  # the one under way
    resets: int = 0  # how many acts of controls have returned a name to its default. It dates each picture
    reset_at: dict[str, int] = field(default_factory=dict)  # that count, when each name was last reset
    own_work: set[str] = field(default_factory=set)  # the names that hold what visitors type, paint or upload
    replacement: Replacement | None = None  # the latest, for Undo
    asks_before_download: bool = False  # a stranger's lesson chose the model
    widgets: dict[str, Widget] = field(default_factory=dict)
    replaced: deque[Widget] = field(default_factory=lambda: deque(maxlen=8))  # fields that may still be typed in
    stopped_jobs: dict[Hashable, int | None] = field(default_factory=dict)  # by key: the count at which it stopped
    _memories: dict[type, Any] = field(default_factory=dict)

    def memory(self, kind: type[T]) -> T:
        """What one part of the page remembers between runs, as a dataclass of its own. It is never shared."""
        return self._memories.setdefault(kind, kind())


@dataclass
class Orders:
    """For the keeper in the browser. An order with an id is carried out once, however often it is sent."""

    left: dict[str, str] = field(default_factory=dict)  # each page's query, for the menu to return to
    following: str | None = None
    record: dict[str, str] = field(default_factory=dict)
    keep: dict[str, str] = field(default_factory=dict)
    find: dict[str, Any] | None = None
    send_record: dict[str, str] | None = None
    go: dict[str, Any] | None = None
    forget: dict[str, str] | None = None


def _large_things() -> LRUCache[str, Any]:
    """Room for the largest allowed and a little more, so that Back finds the one before."""
    return LRUCache(2 * settings().upload_mb * MB, getsizeof=len)


@dataclass(eq=False)
class Visit:
    language: str = ENGLISH
    is_unseen: bool = False  # nobody is there: the page runs only for its numbers, to mark homework
    asked_language: str | None = None  # by the link or the switch, as opposed to the browser
    pages: dict[str, PageState] = field(default_factory=dict)
    current: PageState | None = None
    trail: list[Query] = field(default_factory=list)  # the addresses since the visitor arrived; the last is now
    large_values: LRUCache[str, str] = field(default_factory=_large_things)  # by digest
    files: LRUCache[str, StoredFile] = field(default_factory=_large_things)  # uploads, by digest
    record: dict[str, str] = field(default_factory=dict)
    is_record_fresh: bool = False  # the browser has been asked for it since the visitor arrived at this address
    earlier_drafts: list[str] = field(default_factory=list)  # of their own lesson, for Undo
    stop_ids: tuple[str, list[str]] | None = None  # that lesson, packed, and what each of its stops is known by
    orders: Orders = field(default_factory=Orders)
    handlers: dict[str, Callable[[Event], None]] = field(default_factory=dict)  # by the key of their view
    answered: dict[str, int] = field(default_factory=dict)  # the number of each view's latest act


def visit() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit()
    return st.session_state["visit"]


def order(**details: Any) -> dict[str, Any]:
    return {"id": secrets.token_hex(6), **details}
