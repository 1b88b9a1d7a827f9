"""What a visitor makes the server hold, within the share of its memory that all visitors have together."""

import threading
from collections.abc import Iterable
from weakref import WeakSet

import streamlit as st

from attention_core.phrases import say
from attention_core.server.uploads import Room, StoredFile
from attention_core.settings import settings
from attention_core.ui import internals, prose
from attention_core.ui.visit import waiting
from attention_core.ui.visit.session import Visit

_LONG_TEXT = 100_000  # characters
_COPIES = 3  # of a text in a page's state: Streamlit keeps its widget's old and new value too

room = Room(settings().files_bytes)
_with_long_texts: WeakSet[Visit] = WeakSet()
_counting = threading.Lock()
_thread = threading.local()  # it lasts while the visitor's scripts follow one another, and no longer


class _Opened:
    def __init__(self) -> None:
        self.contents: dict[StoredFile, bytes] = {}


def read(file: StoredFile, name: str) -> bytes:
    """A large file waits for its room, and keeps that until the page has been drawn."""
    opened = vars(_thread).setdefault("opened", _Opened())
    if file not in opened.contents:
        if (nbytes := file.bytes_in_use(name)) and internals.is_in_script():
            with waiting.in_status_line() as report:
                message = say("Waiting for the server: it is reading other visitors' files.")
                room.take(opened, nbytes, lambda: report(message, None))
        opened.contents[file] = file.read()
    return opened.contents[file]


def has_room_for(texts: Iterable[object], of: Visit) -> bool:
    """For what is pasted, or comes back from the browser. The visitor's earlier texts go first: it has them too."""
    length = sum(len(text) for text in texts if isinstance(text, str))
    if length < _LONG_TEXT:
        return True
    with _counting:
        _with_long_texts.add(of)
        others = sum(_characters(each) for each in _with_long_texts if each is not of)
    spare = settings().texts_bytes - others - _COPIES * length
    if spare < _characters(of):
        of.large_values.clear()
    return spare >= 0 or others < _LONG_TEXT


def refuse_text() -> None:
    message = say("The server has no room for so long a text now. Upload it as a file, or try again later.")
    st.toast(prose.literal(message), duration="infinite")


def _characters(visit: Visit) -> int:
    in_pages = (text for page in list(visit.pages.values()) for text in list(page.chosen.values()))
    return int(visit.large_values.currsize) + (_COPIES - 1) * sum(len(each) for each in in_pages)
