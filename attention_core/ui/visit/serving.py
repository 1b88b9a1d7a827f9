"""Heavy work on behalf of a visitor: queued, with progress, and with results shared between visitors."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st

from attention_core.errors import InputError
from attention_core.jobs import Job
from attention_core.models.card import Card
from attention_core.models.run import Run
from attention_core.server.cache import ByteCache, size_of
from attention_core.server.pool import ModelPool, Report, waiting_message
from attention_core.server.queue import WorkQueue
from attention_core.settings import settings
from attention_core.ui import prose
from attention_core.ui.visit import state

if TYPE_CHECKING:
    from attention_core.models.model import Model

T = TypeVar("T")

_SECONDS_BETWEEN_PARTIAL_RESULTS = 1.5

_queue = WorkQueue(settings().max_waiting)
_pool = ModelPool(settings().models_bytes, _queue, settings().idle_bytes)
_results = ByteCache(settings().results_bytes)


def card(name: str) -> Card:
    return _pool.cards.get(name) or with_model(("card", name), name, lambda model: model.card)


def run(name: str, source: Any, **options: Any) -> Run:
    return with_model(run_key(name, source, **options), name, lambda model: model.run(source, **options))


def run_key(name: str, source: Any, **options: Any) -> Hashable:
    given = sorted((option, value) for option, value in options.items() if value or option == "start")
    return ("run", name, fingerprint(source), *(pair for pair in given if pair[1] is not None))


def fingerprint(source: Any) -> Hashable:
    """A short stand-in for an upload, so that the cache's keys do not hold on to it."""
    return hashlib.blake2b(source).digest() if isinstance(source, bytes) else source


def with_model(key: Hashable, name: str, work: Callable[[Model], T]) -> T:
    """The cached result of some work with a model. `key` must name everything that it depends on."""
    found = _results.get(key)
    if found is None:
        with _reporting() as report:
            found = _pool.use(name, lambda model: remembered(key, lambda: work(model)), report)
    return found


def in_turn(key: Hashable, work: Callable[[], T]) -> T:
    """The same, for heavy work that needs no model."""
    found = _results.get(key)
    if found is None:
        with _reporting() as report, _queue.turn(lambda ahead: report(waiting_message(ahead), None)):
            found = remembered(key, work)
    return found


def remembered(key: Hashable, work: Callable[[], T]) -> T:
    """The same, for light work that need not wait."""
    found = _results.get(key)
    if found is None:
        found = work()
        publish(key, found)
    return found


def publish(key: Hashable, value: object) -> None:
    _results.put(key, value, size_of(value))


def run_job(
    key: Hashable, job: Job[T], name: str | None, label: str, preview: Callable[[T], None] | None = None
) -> T | None:
    """Advance a job one turn at a time, so that other visitors get in between. `name` is its model, if any.

    Any click ends this run of the script and with it the loop; the next run picks the job up again.
    """
    scratch, area = state.current().scratch, st.empty()
    if not job.is_finished and scratch.get("stopped") == key:
        with area.container(horizontal=True, vertical_alignment="center"):
            st.button("Continue", on_click=scratch.pop, args=("stopped", None), icon=":material/play_arrow:")
            prose.small(f"Stopped at {job.done:,} of {job.total:,} {label}. The results so far are shown.")
    elif not job.is_finished:
        with area.container():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button("Stop", on_click=scratch.update, kwargs={"stopped": key}, icon=":material/stop:")
                bar = st.empty()
            _advance(job, name, label, bar.progress, st.empty(), preview)
        area.empty()
        publish(key, job)
    return job.result() if job.done else None


def _advance(
    job: Job[T], name: str | None, label: str, bar: Any, slot: Any, preview: Callable[[T], None] | None
) -> None:
    def report(message: str, _: float | None = None) -> None:
        bar(job.done / job.total, prose.literal(message))

    previewed = time.monotonic()
    while not job.is_finished:
        report(f"{job.done:,} of {job.total:,} {label}")
        if name is None:
            with _queue.turn(lambda ahead: report(waiting_message(ahead))):
                job.advance(None)
        else:
            _pool.use(name, job.advance, report)
        if preview and not job.is_finished and time.monotonic() - previewed > _SECONDS_BETWEEN_PARTIAL_RESULTS:
            with slot.container(), suppress(InputError):  # so far, everything may have been skipped
                preview(job.result())
            previewed = time.monotonic()


@contextmanager
def _reporting() -> Iterator[Report]:
    status = st.session_state["status"]
    has_reported = False

    def report(message: str, fraction: float | None) -> None:
        nonlocal has_reported
        has_reported = True
        status.progress(fraction or 0.0, prose.literal(message))

    try:
        with st.spinner("Working…", show_time=True):  # appears only after half a second
            yield report
    finally:
        if has_reported:
            status.empty()
