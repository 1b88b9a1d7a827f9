"""Long work as a series of short steps.

A job holds its progress and no model. So it can show partial results, be stopped and continued,
and leave the processor and the model's memory to others between steps.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")
OnProgress = Callable[[int, int], object]  # done, total


class Job(ABC, Generic[T]):
    def __init__(self, total: int) -> None:
        self.done, self.total = 0, total
        self._lock = threading.Lock()  # visitors who ask for the same thing share a job

    @abstractmethod
    def _step(self, model: Any) -> int:
        """Do a second or so of work, and return how many units that was."""

    @abstractmethod
    def _result(self) -> T: ...

    @property
    def is_finished(self) -> bool:
        return self.done >= self.total

    def advance(self, model: Any) -> None:
        with self._lock:
            if not self.is_finished:
                self.done += self._step(model)

    def result(self) -> T:
        """The result of the steps so far."""
        with self._lock:
            return self._result()

    def finish(self, model: Any = None, progress: OnProgress | None = None) -> T:
        while not self.is_finished:
            self.advance(model)
            if progress:
                progress(self.done, self.total)
        return self.result()
