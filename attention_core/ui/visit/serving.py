"""Heavy work on behalf of a visitor: queued, done once for all who ask, and cached. Every page uses these calls.

| the work | the call |
|---|---|
| what a model is; one pass, with every head kept | `card(name)`; `run(name, text)` |
| anything else with a model | `with_model(key, name, lambda model: ...)` |
| large arrays, such as every head of a `Run`; PyTorch with no model | `in_turn(key, lambda: ...)` |
| a lab's NumPy over about 30 ms: training, many trials | `in_worker(key, training.train, trial)` |
| less than that, or making a `Job` | `remembered(key, lambda: ...)` |
| many steps, with progress and Stop | `run_job(key, remembered(key, lambda: SomeJob(...)), name, "sentences")` |
| drawing pictures of a hundred megabytes or more | `with room_to_draw(nbytes): ...` |
| making a `Job` that needs the model | `job_with_model(key, name, lambda model: SomeJob(model, ...))` |

A `key` is hashable and names everything that the result depends on. The work runs in another thread or process, so it
must not touch Streamlit or the visitor's state. Its result is shared, so it is made in English and never changed.
A loop that can last longer than a forward pass calls `jobs.give_way()` each time round.
A cached result draws nothing.
"""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import streamlit as st

from attention_core.errors import InputError
from attention_core.jobs import Job
from attention_core.languages import ENGLISH
from attention_core.models.card import Card
from attention_core.models.catalogue import BERT, CATALOGUE
from attention_core.models.run import Run
from attention_core.phrases import say, speaking
from attention_core.server.downloads import Report
from attention_core.server.host import Host
from attention_core.server.queue import Length, running
from attention_core.settings import MB, settings
from attention_core.ui import internals, prose
from attention_core.ui.visit import state, waiting

if TYPE_CHECKING:
    from attention_core.models.model import Model

T = TypeVar("T")
P = ParamSpec("P")

_LONG_INPUT = 600  # characters of text, or bytes of a file
_SECONDS_BEFORE_WARMING = 1.0  # the browser is still fetching the first page's scripts

host = Host(settings())
# Streamlit's own limit follows ours, however the app was started. An experiment file holds an upload as base64.
internals.set_option("server.maxUploadSize", settings().upload_mb * 3 // 2)


def card(name: str) -> Card:
    return host.pool.cards.get(name) or with_model(("card", name), name, lambda model: model.card)


def run(name: str, source: Any, *, leads_to_a_job: bool = False, **options: Any) -> Run:
    """With `leads_to_a_job`, the page has nothing to show before a job ends, so this waits behind earlier jobs."""
    key, is_long = run_key(name, source, **options), len(source) > _LONG_INPUT or bool(options.get("generate"))
    least = Length.PASS if is_long else Length.SET_UP if leads_to_a_job else Length.SHORT
    return _cached(key, partial(host.with_model, key, name, lambda model: model.run(source, **options), least=least))


def run_key(name: str, source: Any, **options: Any) -> Hashable:
    given = sorted((option, value) for option, value in options.items() if value or option == "start")
    return ("run", name, fingerprint(source), *(pair for pair in given if pair[1] is not None))


def fingerprint(source: Any) -> Hashable:
    """A short stand-in for an upload, so that the cache's keys do not hold on to it."""
    return hashlib.blake2b(source).digest() if isinstance(source, bytes) else source


def with_model(key: Hashable, name: str, work: Callable[[Model], T]) -> T:
    """`work` must not keep the model."""
    return _as_stopped(key, _cached(key, partial(host.with_model, key, name, work)))


def job_with_model(key: Hashable, name: str, make: Callable[[Model], T]) -> T:
    """A `Job` whose making takes a pass or two. It waits behind the jobs that came before it."""
    return _as_stopped(key, _cached(key, partial(host.with_model, key, name, make, least=Length.SET_UP)))


def in_turn(key: Hashable, work: Callable[[], T]) -> T:
    return _as_stopped(key, _cached(key, partial(host.in_turn, key, work)))


def in_worker(key: Hashable, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """`function(*args, **kwargs)` in another process, where it cannot freeze other visitors' pages.

    All three travel by pickle, and so does the result: pass a function of `experiments`, and plain values.
    """
    return _cached(key, partial(host.in_worker, key, partial(function, *args, **kwargs)))


def remembered(key: Hashable, work: Callable[[], T]) -> T:
    with speaking(ENGLISH):  # the result is shared with visitors of every language
        return _as_stopped(key, host.results.get_or_make(key, work))


def run_job(
    key: Hashable, job: Job[T], name: str | None, label: str, preview: Callable[[T], None] | None = None
) -> T | None:
    """Follow a job until it ends or the visitor stops it. `name` is its model; with none, it runs in the worker.

    Take `job` from one of the calls above, under the same key. Then its counts agree with the result, even if other
    visitors keep it going after this one has pressed Stop. The result is None if it was stopped before any step.
    """
    job, area = _as_stopped(key, job), st.empty()
    if not job.is_finished and key in _stops():
        with area.container(horizontal=True, vertical_alignment="center"):
            st.button(
                say("Continue"), key=_button(key, "go"), on_click=_go_on, args=(key,), icon=":material/play_arrow:"
            )
            prose.small(
                say(
                    "Stopped at {done:,} of {total:,} {units}. The results so far are shown.",
                    done=job.done,
                    total=job.total,
                    units=label,
                )
            )
    elif not job.is_finished:
        with area.container():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button(say("Stop"), key=_button(key, "stop"), on_click=_stop, args=(key,), icon=":material/stop:")
                bar = st.empty()
            slot = st.empty()

        def show(message: str, _: float | None) -> None:
            count = say("{done:,} of {total:,} {units}", done=job.done, total=job.total, units=label)
            bar.progress(job.done / job.total, prose.literal(message or count))

        def show_partial(so_far: T) -> None:
            with slot.container(), suppress(InputError):
                assert preview is not None
                preview(so_far)

        show("", None)
        host.finish_job(key, job, name, waiting.sparingly(show, lambda: job.done), show_partial if preview else None)
        area.empty()
    return job.result() if job.done else None


@contextmanager
def room_to_draw(nbytes: int) -> Iterator[None]:
    with waiting.in_status_line() as report, host.room_to_draw(nbytes, report):
        yield


@cache
def warm_up() -> None:
    """Call this once a page is drawn. Where the default model fits, it gets ready while the visitor reads."""
    if settings().warm_up == "on" and CATALOGUE[BERT].megabytes * MB < settings().models_bytes:
        later = threading.Timer(_SECONDS_BEFORE_WARMING, host.warm_up)
        later.daemon = True
        later.start()


def _cached(key: Hashable, compute: Callable[[Report], T]) -> T:
    found = host.results.get(key)
    if found is not None:
        return found
    if running.get():  # called by other work, which has no page to report to
        return compute(lambda message, fraction: None)
    with waiting.in_status_line() as report:
        return compute(report)


def _stops() -> dict[Hashable, int | None]:
    """The jobs that this visitor has stopped, and at what count."""
    return state.current().stopped_jobs


def _stop(key: Hashable) -> None:
    _stops()[key] = None


def _go_on(key: Hashable) -> None:
    _stops().pop(key, None)


def _as_stopped(key: Hashable, found: Any) -> Any:
    """A job that this visitor has stopped is given as it was then. Anything else is given as it is."""
    if not isinstance(found, Job) or running.get() or key not in _stops():
        return found
    frozen = host.results.get((key, "stopped at", _stops()[key]))
    if frozen is None:
        frozen = found.frozen()
        _stops()[key] = frozen.done
        host.results.put((key, "stopped at", frozen.done), frozen)
    return frozen


def _button(key: Hashable, action: str) -> str:
    return f"{action}.{hash(key)}"  # a page may have several jobs
