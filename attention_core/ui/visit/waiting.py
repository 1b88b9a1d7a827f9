"""What a visitor sees while the server works for them."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from attention_core.phrases import say
from attention_core.server.downloads import Report
from attention_core.ui import prose

_SECONDS_BETWEEN_UPDATES = 0.5
_UPDATES_A_SECOND = 30  # for all visitors together: each takes the interpreter from the work that they are waiting for


@contextmanager
def in_status_line() -> Iterator[Report]:
    """Reports go to the line under the page's heading. Quick work draws nothing."""
    status = st.session_state["status"]
    has_reported, began = False, time.monotonic()

    def is_slow() -> bool:
        return time.monotonic() - began > _SECONDS_BETWEEN_UPDATES

    def show(message: str, fraction: float | None) -> None:
        nonlocal has_reported
        if message or is_slow():
            has_reported = True
            status.progress(fraction or 0.0, prose.literal(message or say("Working…")))

    try:
        yield sparingly(show, is_slow)
    finally:
        if has_reported:
            status.empty()


def about(seconds: float) -> str:
    if seconds >= 120:
        return say("about {minutes:,} min", minutes=round(seconds / 60))
    return say("about {seconds} s", seconds=5 * math.ceil(seconds / 5) if seconds > 10 else round(seconds))


def start_button(action: str, seconds: float, key: str, on_click: Callable[[], None]) -> None:
    label = say("{action} ({time})", action=action, time=about(seconds))
    st.button(prose.literal(label), key, on_click=on_click, icon=":material/play_arrow:")


def sparingly(show: Report, extra: Callable[[], object] = lambda: None) -> Report:
    """Show a report only when it, or `extra()`, has changed. Any report ends the wait if the visitor has moved on."""
    shown, shown_at = None, 0.0

    def report(message: str, fraction: float | None) -> None:
        nonlocal shown, shown_at
        st.session_state.get("status")  # any use of the session is a point at which Streamlit can end the script
        news = (message, fraction, extra())
        if news != shown and time.monotonic() - shown_at > _pause():
            shown, shown_at = news, time.monotonic()
            show(message, fraction)

    return report


def _pause() -> float:
    """Each waiting visitor has a thread."""
    return max(_SECONDS_BETWEEN_UPDATES, threading.active_count() / _UPDATES_A_SECOND)
