"""A second process, for work that would hold the interpreter's lock and so freeze every page."""

import atexit
import os
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import Any, TypeVar

import psutil

from attention_core.errors import BusyError
from attention_core.phrases import phrase
from attention_core.server import memory

T = TypeVar("T")

_NICENESS = 5  # pages come first
# Idle BLAS threads sleep soon. Their number stays, because it changes the rounding, and a snippet must match its page.
_ENVIRONMENT = {"OPENBLAS_THREAD_TIMEOUT": "18"}


class Worker:
    """Starts on first use, and ends when it has been idle for a while, which returns its memory.

    loky starts it, because `multiprocessing` would run the main script in it, and under Streamlit that is the app.
    """

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._executor: Any = None
        self._process_id = 0
        self._lock = threading.Lock()
        atexit.register(self.stop)

    @property
    def held_bytes(self) -> int:
        return memory.held_by(self._process_id) if self._process_id else 0

    def call(self, work: Callable[[], T]) -> T:
        """`work` and its result travel by pickle."""
        with self._lock:
            try:
                try:
                    self._wake()
                except BrokenExecutor:  # it was killed while it was idle, which is no fault of this work
                    self._wake()
                return self._executor.submit(work).result()
            except BrokenExecutor as problem:
                self._executor = None
                raise BusyError(
                    phrase("The server ran out of memory for this. Try again, or choose less.")
                ) from problem

    def _wake(self) -> None:
        import loky

        executor, self._executor = self._executor, None
        executor = executor or loky.ProcessPoolExecutor(
            1, timeout=self._idle_seconds, initializer=_prepare, initargs=(os.getpid(),), env=_ENVIRONMENT
        )
        process_id, self._executor = executor.submit(os.getpid).result(), executor
        if process_id != self._process_id:
            self._process_id = process_id
            memory.count_in_children()

    def stop(self) -> None:
        """End the process now, unless it is working."""
        if self._lock.acquire(blocking=False):
            try:
                if self._executor:
                    self._executor.shutdown()
                self._executor = None
            finally:
                self._lock.release()


def import_tables() -> None:
    """Most of a new worker's first answer is spent on this."""
    import pandas  # noqa: F401


def _prepare(server_id: int) -> None:
    psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", max(_NICENESS, psutil.Process().nice())))
    threading.Thread(target=_end_with, args=(server_id,), daemon=True).start()


def _end_with(server_id: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(server_id).wait()
    os._exit(0)
