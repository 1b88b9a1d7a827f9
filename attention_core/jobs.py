"""Long work as a series of short steps.

A job holds its progress and no model. So it can show partial results, be stopped and continued,
and leave the processor and the model's memory to others between steps.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from attention_core.errors import InputError

T = TypeVar("T")
OnProgress = Callable[[int, int], object]  # done, total
Runner = Callable[[Callable[[], Any]], Any]

TOKENS_AT_ONCE = 512  # in one step of a job that batches its own passes

_on_give_way: ContextVar[Callable[[], None] | None] = ContextVar("on_give_way", default=None)
_on_tell: ContextVar[Callable[[str], None] | None] = ContextVar("on_tell", default=None)
_on_need: ContextVar[Callable[[int], bool] | None] = ContextVar("on_need", default=None)


def give_way() -> None:
    """Call this in a long loop, holding no lock. On a shared server, shorter work may then go first."""
    if pause := _on_give_way.get():
        pause()


@contextmanager
def giving_way(pause: Callable[[], None] | None) -> Iterator[None]:
    """Say what `give_way` does in this thread."""
    token = _on_give_way.set(pause)
    try:
        yield
    finally:
        _on_give_way.reset(token)


def tell(doing: str) -> None:
    """Say how far long work has come. On a server, those who wait for it are shown this."""
    if listener := _on_tell.get():
        listener(doing)


@contextmanager
def telling(listener: Callable[[str], None]) -> Iterator[None]:
    """Say what `tell` does in this thread."""
    token = _on_tell.set(listener)
    try:
        yield
    finally:
        _on_tell.reset(token)


def has_memory_for(nbytes: int) -> bool:
    """Ask this before taking hundreds of megabytes. A shared server makes room, or says no."""
    find = _on_need.get()
    return find(nbytes) if find else True


@contextmanager
def finding_memory(find: Callable[[int], bool]) -> Iterator[None]:
    """Say what `has_memory_for` does in this thread."""
    token = _on_need.set(find)
    try:
        yield
    finally:
        _on_need.reset(token)


@dataclass(frozen=True)
class SoFar(Generic[T]):
    """A job's counts and result at one moment. They agree, and stay as they are while the job goes on."""

    done: int
    total: int
    result: T | None  # None before the first step
    problem: InputError | None = None  # such as that every row so far was skipped
    awaits_click: bool = False  # a page has asked whether to start it

    @property
    def is_finished(self) -> bool:
        return self.done >= self.total


class Job(ABC, Generic[T]):
    tokens = 0  # about how many go through the whole model in all, if the job can tell

    def __init__(self, total: int) -> None:
        self.done, self.total = 0, total
        self._lock = threading.Lock()  # visitors who ask for the same thing share a job

    @abstractmethod
    def _step(self, model: Any) -> int:
        """Do about one forward pass of work, and return how many units that was.

        A lab's job has no model. It gets a `Runner` instead, or None, to pass to `through`.
        """

    @abstractmethod
    def _result(self) -> T: ...

    def _rest(self) -> None:
        """Drop whatever the next step can make again."""

    @property
    def is_finished(self) -> bool:
        return self.done >= self.total

    def rest(self) -> None:
        """For a job that must wait. One that is in the middle of a step is left alone."""
        if self._lock.acquire(blocking=False):
            try:
                self._rest()
            finally:
                self._lock.release()

    def advance(self, model: Any) -> None:
        with self._lock, giving_way(None):  # whoever went first might wait for this lock
            if not self.is_finished:
                self.done += self._step(model)

    def result(self) -> T:
        """The result of the steps so far."""
        with self._lock, giving_way(None):
            return self._result()

    def so_far(self) -> SoFar[T]:
        with self._lock, giving_way(None):
            try:
                return SoFar(self.done, self.total, self._result() if self.done else None)
            except InputError as problem:
                return SoFar(self.done, self.total, None, problem.with_traceback(None))

    def finish(self, model: Any = None, progress: OnProgress | None = None) -> T:
        while not self.is_finished:
            self.advance(model)
            if progress:
                progress(self.done, self.total)
            give_way()
        return self.result()

    def then(self, convert: Callable[[T], Any]) -> "Job[Any]":
        """The same steps, with the result in another form. `convert` must not keep the model."""
        return _Converted(self, convert)


class _Converted(Job[Any]):
    def __init__(self, job: Job[T], convert: Callable[[T], Any]) -> None:
        super().__init__(job.total)
        self._job, self._convert, self.tokens = job, convert, job.tokens

    def _step(self, model: Any) -> int:
        self._job.advance(model)
        self.total = self._job.total
        return self._job.done - self.done

    def _rest(self) -> None:
        self._job.rest()

    def _result(self) -> Any:
        return self._convert(self._job.result())


def through(runner: Runner | None, work: Callable[[], T]) -> T:
    """On a server, `work` and its result travel to another process and back by pickle."""
    return runner(work) if runner else work()
