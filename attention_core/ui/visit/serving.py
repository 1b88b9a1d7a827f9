"""Heavy work on behalf of a visitor: queued, done once for all who ask, and cached. A page declares it as a `Call`.

| the work | the page calls |
|---|---|
| what a model is | `card(name)` |
| anything that ends within a few passes | `answer(call)` |
| many steps, with progress, Stop and partial results | `follow(call, units)` |
| drawing pictures of a hundred megabytes or more | `with room_to_draw(nbytes): ...` |

The work runs in another thread or process, so it must not touch Streamlit or the visitor's state. Its result is
shared, so it is made in English and never changed. A loop that can last longer than a forward pass calls
`jobs.give_way()` each time round. A cached result draws nothing.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st

from attention_core.errors import InputError
from attention_core.jobs import Job, SoFar
from attention_core.languages import ENGLISH
from attention_core.models.card import Card
from attention_core.models.catalogue import BERT, CATALOGUE
from attention_core.phrases import say, speaking
from attention_core.server import sizes, uploads
from attention_core.server.downloads import Report
from attention_core.server.host import Host
from attention_core.server.queue import Length, running
from attention_core.settings import MB, settings
from attention_core.ui import internals, prose
from attention_core.ui.visit import state, waiting
from attention_core.ui.visit.calls import Call, Written, is_model, mapped
from attention_core.ui.visit.exports import exports
from attention_core.ui.visit.session import visit

if TYPE_CHECKING:
    from attention_core.models.model import Model

T = TypeVar("T")

_SECONDS_WORTH_TELLING = 1.5
_SECONDS_BEFORE_WARMING = 1.0  # the browser is still fetching the first page's scripts

host = Host(settings())
# Streamlit's own limit follows ours, however the app was started. An experiment file holds an upload as base64.
internals.set_option("server.maxUploadSize", settings().upload_mb * 3 // 2)
internals.uploads.spool_only_if(lambda: uploads.has_disk_for(4 * settings().upload_mb * MB))


@dataclass
class _Asked:
    keys: set[Hashable] = field(default_factory=set)  # of the jobs that this visitor has started


def card(name: str) -> Card:
    key = ("card", name)
    return host.pool.cards.get(name) or _cached(key, partial(host.with_model, key, name, lambda model: model.card))


def answer(call: Call[T], *, leads_to_a_job: bool = False) -> T:
    """With `leads_to_a_job`, the page has nothing to show before a job ends, so this waits behind earlier jobs."""
    found = _started(call, Length.SET_UP if leads_to_a_job else Length.SHORT)
    if not isinstance(found, Job):
        return found
    if not found.is_finished:
        with waiting.in_status_line() as report:
            host.finish_job(call.key, found, call.model_name, report)
    return found.result()


def settled(call: Call[T], *, leads_to_a_job: bool = False) -> Call[T]:
    """The call with its result at hand, for the calls that take it. A callback must not keep it."""
    return replace(call, result=answer(call, leads_to_a_job=leads_to_a_job))


def follow(
    call: Call[T],
    units: str,
    preview: Callable[[T], None] | None = None,
    *,
    ask_first: str = "",
    meanwhile: Callable[[], object] | None = None,
) -> SoFar[T]:
    """Follow a job until it ends or the visitor stops it. `units` names what its steps count.

    Work of over about ten seconds, at the queue's present speed, waits for a button that says how long it takes.
    `ask_first` is its label. `meanwhile` draws what the page has already, before a wait that is worth it.

    In a crowd, the time depends on who comes next. So then only a quick job with nothing to show meanwhile starts.
    """
    job, name, asked = _started(call, Length.SET_UP), call.model_name, state.current().memory(_Asked).keys
    has_a_crowd = name is not None and host.has_a_crowd()
    is_slow = not job.is_finished and (not host.is_quick(job, name) or (has_a_crowd and meanwhile is not None))
    is_new = call.key not in asked and not host.is_under_way(job) and not visit().is_unseen
    longest_unasked = 0 if has_a_crowd else sizes.SECONDS_UNASKED
    if is_slow and is_new and (seconds := host.seconds_until_done(job, name)) > longest_unasked:
        action = ask_first or say("Start: {count:,} {units}", count=job.total, units=units)
        waiting.start_button(action, seconds, _button(call.key, "start"), partial(asked.add, call.key))
        job.rest()
        return SoFar(0, job.total, None, awaits_click=True)
    asked.add(call.key)  # so that a click elsewhere does not turn it into a question half-way
    if meanwhile and is_slow and call.key not in _stops():
        meanwhile()
    return _followed(call.key, job, name, units, preview)


def _started(call: Call[Any], least: Length) -> Any:
    """The result, or the job that leads to it."""
    if call.result is not None:
        return call.result
    if call.function is Job.finish:
        return _started(call.arguments[0], least)
    if call.where != "each time" and (found := host.results.get(call.key)) is not None:
        return found

    def value(argument: Any) -> Any:
        if isinstance(argument, Call):
            return argument if is_model(argument) else answer(argument)
        return argument.value if isinstance(argument, Written) else argument

    arguments, options = mapped((call.arguments, dict(call.options)), value)
    start = getattr(call.function, "__wrapped__", call.function)  # which leaves the steps of a job to us

    def with_lent(model: Model) -> Any:
        found = start(*(model if is_model(each) else each for each in arguments), **options)
        return found.without_vocabulary() if hasattr(found, "without_vocabulary") else found

    if name := call.model_name:
        prompts = [each for each in arguments if not is_model(each)]
        is_long = sizes.is_long_for_a_model(prompts, options, host.pool.cards.get(name))
        return _cached(
            call.key, partial(host.with_model, call.key, name, with_lent, least=Length.PASS if is_long else least)
        )
    work = partial(start, *arguments, **options)
    if call.where == "queue":
        least = Length.PASS if sizes.is_long_without_one(arguments, options) else Length.SHORT
        return _cached(call.key, partial(host.in_turn, call.key, work, least=least))
    if call.where == "worker":
        return _cached(call.key, partial(host.in_worker, call.key, work))
    if call.where == "each time":
        return work()
    with speaking(ENGLISH):  # the result is shared with visitors of every language
        return host.results.get_or_make(call.key, work)


def _followed(
    key: Hashable, job: Job[T], name: str | None, label: str, preview: Callable[[T], None] | None
) -> SoFar[T]:
    area, stopped = st.empty(), _as_stopped(key, job)
    if stopped and not stopped.is_finished:
        if stopped.done:
            counts = {"done": stopped.done, "total": stopped.total, "units": label}
            exports().add_note(say("Stopped at {done:,} of {total:,} {units}.", **counts))
        with area.container(horizontal=True, vertical_alignment="center"):
            st.button(
                say("Continue"), key=_button(key, "go"), on_click=_go_on, args=(key,), icon=":material/play_arrow:"
            )
            prose.small(
                say(
                    "Stopped at {done:,} of {total:,} {units}. The results so far are shown.",
                    done=stopped.done,
                    total=stopped.total,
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
            text = message or count
            if (seconds := host.seconds_until_done(job, name)) >= _SECONDS_WORTH_TELLING:
                text = say("{progress} ({time} left)", progress=text, time=waiting.about(seconds))
            bar.progress(job.done / job.total, prose.literal(text))

        def show_partial(so_far: T) -> None:
            with slot.container(), suppress(InputError):
                assert preview is not None
                preview(so_far)

        show("", None)
        host.finish_job(key, job, name, waiting.sparingly(show, lambda: job.done), show_partial if preview else None)
        area.empty()
    so_far = stopped or job.so_far()
    if so_far.problem:
        raise so_far.problem.with_traceback(None)
    return so_far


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


def _as_stopped(key: Hashable, job: Job[T]) -> SoFar[T] | None:
    """A job that this visitor has stopped stays as it was then, even if others keep it going."""
    if key not in _stops():
        return None
    so_far = host.results.get((key, "stopped at", _stops()[key]))
    if so_far is None:
        so_far = job.so_far()
        _stops()[key] = so_far.done
        host.results.put((key, "stopped at", so_far.done), so_far)
    return so_far


def _button(key: Hashable, action: str) -> str:
    return f"{action}.{hash(key)}"  # a page may have several jobs
