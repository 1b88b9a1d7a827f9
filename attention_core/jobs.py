"""Long work as a series of short steps.

A job holds its progress and no model. So it can show partial results, be stopped and continued,
and leave the processor and the model's memory to others between steps.
"""

import copy
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, Generic, Self, TypeVar

import numpy as np

from attention_core.errors import InputError

T = TypeVar("T")
OnProgress = Callable[[int, int], object]  # done, total

_on_give_way: ContextVar[Callable[[], None] | None] = ContextVar("on_give_way", default=None)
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


class Job(ABC, Generic[T]):
    def __init__(self, total: int) -> None:
        self.done, self.total = 0, total
        self._lock = threading.Lock()  # visitors who ask for the same thing share a job
        self._frozen_result: T | None = None

    @abstractmethod
    def _step(self, model: Any) -> int:
        """Do about one forward pass of work, and return how many units that was."""

    @abstractmethod
    def _result(self) -> T: ...

    @property
    def is_finished(self) -> bool:
        return self.done >= self.total

    def advance(self, model: Any) -> None:
        with self._lock, giving_way(None):  # whoever went first might wait for this lock
            if not self.is_finished:
                self.done += self._step(model)

    def result(self) -> T:
        """The result of the steps so far."""
        with self._lock, giving_way(None):
            return self._result() if self._frozen_result is None else self._frozen_result

    def finish(self, model: Any = None, progress: OnProgress | None = None) -> T:
        while not self.is_finished:
            self.advance(model)
            if progress:
                progress(self.done, self.total)
            give_way()
        return self.result()

    def frozen(self) -> Self:
        """A copy to read from, whose counts and result agree and stay as they are while this job goes on."""
        with self._lock:
            twin = copy.copy(self)
            for name, value in vars(self).items():
                if isinstance(value, list | dict | set | np.ndarray):
                    setattr(twin, name, value.copy())
            if twin.done:
                with suppress(InputError):  # `result` will raise it again
                    twin._frozen_result = twin._result()
        return twin

    def advanced(self) -> Self:
        """One step with no model, for a copy in another process to take and come back."""
        self.advance(None)
        return self

    def catch_up_with(self, twin: Self) -> None:
        """Take over the progress that a copy made in another process."""
        with self._lock:
            vars(self).update(twin.__getstate__(), done=self.done)
            self.done = twin.done  # last, because it is read without the lock

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())
