"""Turns at the processor, first come first served, for work too heavy to run side by side."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from attention_core.errors import BusyError

POLL_SECONDS = 0.25


class WorkQueue:
    def __init__(self, max_waiting: int) -> None:
        self._max_waiting = max_waiting
        self._line: deque[object] = deque()  # the first ticket is the job that is running
        self._changed = threading.Condition()

    @contextmanager
    def turn(self, on_wait: Callable[[int], None] = lambda ahead: None) -> Iterator[None]:
        """Wait for the jobs ahead. `on_wait` hears how many there are, and may raise to leave the line."""
        ticket = object()
        with self._changed:
            if len(self._line) > self._max_waiting:
                raise BusyError("The server is busy with other visitors. Please try again in a minute.")
            self._line.append(ticket)
        try:
            while ahead := self._wait(ticket):
                on_wait(ahead)
            yield
        finally:
            with self._changed:
                self._line.remove(ticket)
                self._changed.notify_all()

    def _wait(self, ticket: object) -> int:
        with self._changed:
            self._changed.wait_for(lambda: self._line[0] is ticket, POLL_SECONDS)
            return self._line.index(ticket)
