"""All the heavy work of one server: which queue it joins, where it runs, and what is kept of it.

There are three queues, so that a lab never waits for a model, and neither waits for an export.

| queue | runs in |
|---|---|
| models, and work on their results | a thread, since PyTorch and NumPy let go of the interpreter's lock |
| labs | a worker process, since many small NumPy calls do not |
| exports | a thread, which hands charts to a worker process of their own |
"""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from attention_core import jobs
from attention_core.errors import BusyError, InputError
from attention_core.jobs import Job
from attention_core.models.catalogue import BERT, CATALOGUE
from attention_core.models.run import Run
from attention_core.phrases import phrase
from attention_core.server import memory, sizes
from attention_core.server.cache import ByteCache, size_of
from attention_core.server.downloads import Report
from attention_core.server.exporting import Exporter
from attention_core.server.pool import ModelPool
from attention_core.server.queue import POLL_SECONDS, Length, Ticket, WorkQueue, running
from attention_core.server.worker import Worker, import_tables
from attention_core.settings import MB, Settings

if TYPE_CHECKING:
    from attention_core.models.model import Model

T = TypeVar("T")

_log = logging.getLogger(__name__)  # one line for each computation, with nothing that a visitor typed

_SECONDS_BETWEEN_PARTIAL_RESULTS = 1.5
_SECONDS_FOR_EACH_FOLLOWER = 0.25
_SECONDS_TO_JUDGE_A_JOB = 3.0
_SECONDS_OF_A_QUICK_JOB, _MOST_SECONDS_OF_A_QUICK_JOB = 1.5, 6.0  # as expected, and as taken beside a class
_TRIFLE_BYTES = 10 * MB


class Host:
    def __init__(self, limits: Settings) -> None:
        self._limits = limits
        self._models, self._labs = WorkQueue(limits.max_waiting), WorkQueue(limits.max_waiting)
        self._drawing = threading.Lock()
        self._lab_worker = Worker(idle_seconds=600)
        self.results = ByteCache(limits.results_bytes, limits.results_disk_mb * MB)
        slack = (limits.results_bytes + limits.work_bytes) // 2
        self.pool = ModelPool(limits.models_bytes, self._models, limits.idle_bytes, slack, self.results.drop_runs)
        self.exporter = Exporter(limits, self.pool, self._free_memory)

    def with_model(
        self, key: Hashable, name: str, work: Callable[[Model], T], report: Report, least: Length = Length.SHORT
    ) -> T:
        checkpoint = self.pool.fetch(name, report)

        def length(seconds: float) -> Length:
            return max(least, Length.SHORT if self.pool.is_built(name) else Length.PASS)

        def with_room(model: Model) -> T:
            if least == Length.PASS:  # its result is as large as its working memory
                self.pool.make_room(self._limits.work_bytes // 2 + self.pool.unread[checkpoint.name])
            return work(model)

        once = partial(self._once, key, lambda: self.pool.use(checkpoint, with_room))
        return self._models.do(key, once, partial(_tell, self._models, report), length)

    def in_turn(self, key: Hashable, work: Callable[[], T], report: Report, least: Length = Length.SHORT) -> T:
        def with_room() -> T:
            self.pool.make_room(0, keep=1)
            return work()

        once = partial(self._once, key, with_room)
        return self._models.do(key, once, partial(_tell, self._models, report), lambda seconds: least)

    def in_worker(self, key: Hashable, work: Callable[[], T], report: Report) -> T:
        once = partial(self._once, key, lambda: self._lab_worker.call(work))
        return self._labs.do(key, once, partial(_tell, self._labs, report))

    def finish_job(
        self, key: Hashable, job: Job[T], name: str | None, report: Report, preview: Callable[[T], None] | None = None
    ) -> None:
        """`report` hears "" while the job itself is running. `name` is its model, if it has one."""
        queue, step = self._labs, partial(job.advance, self._lab_worker.call)
        if name is not None:
            queue, step = self._models, partial(self.pool.use, self.pool.fetch(name, report), job.advance)
        shown, timing = None, self._timing(job, name)

        def on_wait(ticket: Ticket) -> None:
            nonlocal shown
            _tell(queue, report, ticket)
            if not ticket.seconds and queue.ahead_of(ticket) > 1:
                job.rest()
            if preview and ticket.partial is not shown:
                preview(shown := ticket.partial)

        def steps() -> None:
            if job.is_finished:  # since the visitor looked
                return
            ticket, previewed = running.get(), time.monotonic()
            while not job.is_finished:
                done, began = job.done, time.monotonic()
                step()
                queue.crowding.note_step(time.monotonic() - began, timing.expected * (job.done - done) / job.total)
                if ticket and preview and time.monotonic() - previewed > _between_partial_results(ticket):
                    with suppress(InputError):  # so far, everything may have been skipped
                        ticket.partial = job.result()
                    previewed = time.monotonic()
                if not job.is_finished:
                    jobs.give_way()
            _log.debug("Computed the steps of a %s", type(job).__name__)
            self.results.put(key, job)

        queue.do(_steps_of(job), steps, on_wait, timing.length, not job.done, timing.seconds_left)

    def is_under_way(self, job: Job[Any]) -> bool:
        return self._models.has(_steps_of(job))

    def seconds_until_done(self, job: Job[Any], name: str | None) -> float:
        """At the queue's present speed, and behind the jobs that go first. It is 0 if that cannot be told."""
        timing = self._timing(job, name)
        if not timing.expected:
            return 0
        return self._models.seconds_until_done(_steps_of(job), timing.length(0), timing.seconds_left(0))

    def is_quick(self, job: Job[Any], name: str | None) -> bool:
        """It takes only a few passes, and so does not wait for other jobs to end."""
        return self._timing(job, name).length(0) == Length.SET_UP

    def has_a_crowd(self) -> bool:
        """Visitors' work on models keeps meeting in the queue."""
        return self._models.is_shared()

    def _timing(self, job: Job[Any], name: str | None) -> _Timing:
        return _Timing(job, sizes.seconds_of_job(job, self.pool.cards.get(name or "")), job.done)

    @contextmanager
    def room_to_draw(self, nbytes: int, report: Report) -> Iterator[None]:
        """For a page that builds very large pictures in its own thread. Such pages go one at a time."""
        if nbytes <= self._limits.work_bytes // 2:
            yield
            return
        while not self._drawing.acquire(timeout=POLL_SECONDS):
            report("", None)
        try:
            self.pool.promised["page"] = nbytes  # no model loads into this room
            self._free_memory()
            yield
        finally:
            self.pool.promised["page"] = 0
            self._drawing.release()

    def warm_up(self) -> None:
        """Do what the first visitor to a lab, or to a model page, would otherwise wait for."""
        if self.pool.has_been_asked:  # the visitors came for a model, and are waiting for it
            return
        self._lab_worker.call(import_tables)
        entry = CATALOGUE[BERT]
        with suppress(InputError, BusyError):  # a visitor who asks for the model will hear why
            self.with_model(
                "warm-up", entry.name, lambda model: model.run(entry.text), lambda *_: None, least=Length.PASS
            )

    def _free_memory(self) -> None:
        token = running.set(None)  # an export's turn is in another queue
        try:
            if self.pool.has_been_asked:
                self._models.do("make room", lambda: self.pool.make_room(0))
        finally:
            running.reset(token)
        if memory.holds_more_than(self._limits.memory_mb * MB - self.pool.set_aside):
            self._lab_worker.stop()

    def _with_memory(self, work: Callable[[], T]) -> T:
        def require(nbytes: int) -> bool:
            if nbytes <= self._limits.work_bytes:  # that much is kept free, by dropping what can be made again
                if nbytes > _TRIFLE_BYTES and memory.holds_more_than(self._limits.memory_mb * MB - nbytes):
                    self._clear_for(nbytes)
                return True
            if self._clear_for(nbytes):
                return True
            files_gone_at = time.monotonic() + self.exporter.seconds_until_files_go
            while time.monotonic() < files_gone_at:
                time.sleep(POLL_SECONDS)
                jobs.give_way()
            return self._clear_for(nbytes)

        with jobs.finding_memory(require):
            return work()

    def _clear_for(self, nbytes: int) -> bool:
        """Drop what can be made again until so many more bytes fit, and say whether they do."""
        most = self._limits.memory_mb * MB - self.pool.set_aside - nbytes
        self.pool.make_room(nbytes - self._limits.work_bytes // 2)
        if memory.holds_more_than(most):
            self._lab_worker.stop()
            self.results.clear_memory()
        return not memory.holds_more_than(most)

    def _once(self, key: Hashable, work: Callable[[], Any]) -> Any:
        found = self.results.get(key)  # it may have been made since the visitor looked
        if found is None:
            found = self._with_memory(work)
            _log.debug("Computed a %s of %d MB", type(found).__name__, size_of(found) // MB)
            if isinstance(found, Run):
                self.results.put_run(key, found)
                return self.results.get(key) or found
            self.results.put(key, found)
        return found


def _between_partial_results(ticket: Ticket) -> float:
    """Every follower draws each one, which in a crowd would take longer than the job."""
    return max(_SECONDS_BETWEEN_PARTIAL_RESULTS, _SECONDS_FOR_EACH_FOLLOWER * len(ticket.followers))


def _steps_of(job: Job[Any]) -> Hashable:
    return "steps", id(job)


@dataclass(frozen=True)
class _Timing:
    """A job's time by its size, and by its own pace once it has had some `seconds`."""

    job: Job[Any]
    expected: float  # for all of it; 0 if that is unknown
    done_before: int

    def seconds_left(self, seconds: float) -> float:
        left = self.job.total - self.job.done
        if seconds < _SECONDS_TO_JUDGE_A_JOB:
            return self.expected * left / max(self.job.total, 1)
        return seconds * left / max(self.job.done - self.done_before, 1)

    def length(self, seconds: float) -> Length:
        if 0 < self.expected <= _SECONDS_OF_A_QUICK_JOB and seconds < _MOST_SECONDS_OF_A_QUICK_JOB:
            return Length.SET_UP
        whole = seconds + self.seconds_left(seconds)
        return Length.JOB if whole < 60 else Length.MINUTES if whole < 1200 else Length.HOURS


def _tell(queue: WorkQueue, report: Report, ticket: Ticket) -> None:
    ahead = queue.ahead_of(ticket)
    waiting = phrase("Waiting for the server: you are number {place} in the queue.", place=ahead + 1)
    report(waiting if ahead else ticket.doing, None)
