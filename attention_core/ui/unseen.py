"""Running a page with no browser, for its numbers. Marking thus uses the very code that each student's page ran."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait

import streamlit as st
from cachetools import LRUCache, cached

from attention_core.errors import BusyError, InputError
from attention_core.io.lessons import Cell
from attention_core.io.marks import Computed
from attention_core.phrases import phrase
from attention_core.ui import app, prose
from attention_core.ui.internals import unseen_runs
from attention_core.ui.shell.lessons import cells
from attention_core.ui.visit import exports
from attention_core.ui.visit.session import PageState, Visit

_SECONDS_BETWEEN_CALLS = 0.25


def computed(page: str, values: Mapping[str, str], cell: Cell, meanwhile: Callable[[], object]) -> Computed:
    """The cell of this page in this state. Raises InputError with the reason if there is none."""
    thread = ThreadPoolExecutor(1)  # Streamlit and the language know a session by its thread
    try:
        work = thread.submit(_run, page, tuple(sorted(values.items())), cell)
        while not wait([work], _SECONDS_BETWEEN_CALLS).done:
            meanwhile()
        return work.result()
    finally:
        thread.shutdown(wait=False)


@cached(LRUCache(4096), key=lambda *arguments: hash(arguments), lock=threading.Lock())  # the values may be large
def _run(page: str, values: tuple[tuple[str, str], ...], cell: Cell) -> Computed:
    current = PageState(page, dict(values), from_link=set(dict(values)), asks_before_download=True)
    with unseen_runs.in_a_session_of_its_own(), exports.collecting():
        st.session_state["visit"] = Visit(is_unseen=True, pages={page: current}, current=current, trail=[{}])
        st.session_state["status"] = st.empty()
        try:
            app.run_body(page)
        except prose.Halt:
            message = phrase("The page stopped before it had the number. Open that stop to see what it needs.")
            raise InputError(message) from None
        except BusyError as problem:
            raise InputError(str(problem)) from None
        value = cells.computed(exports.exports(), cell)
        if value is None:
            raise InputError(phrase("The page has no number in the place that the question names."))
        return Computed(value, cells.mirrored(exports.exports(), cell))
