"""Exports, one at a time and within the memory budget."""

import hashlib
import json
import math
import os
import time
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from attention_core.errors import BusyError
from attention_core.figures.charts import converting
from attention_core.phrases import phrase
from attention_core.server import memory
from attention_core.server.pool import ModelPool
from attention_core.server.queue import WorkQueue
from attention_core.server.worker import Worker
from attention_core.settings import LIBRARIES_MB, MB, Settings

SECONDS_KEPT = 15  # a finished file stays in memory this long, for the browser to fetch it
PATIENCE_SECONDS = 60  # for memory to come free; a browser gives up on a download after three minutes


class Exporter:
    def __init__(self, limits: Settings, pool: ModelPool, free_memory: Callable[[], None]) -> None:
        """`free_memory` drops what it can until `pool.set_aside` more bytes fit."""
        self._limits, self._pool, self._free_memory = limits, pool, free_memory
        self._queue, self._made_at = WorkQueue(limits.max_waiting), -math.inf
        self._worker = Worker(idle_seconds=30)  # vl-convert holds the interpreter's lock, and never frees its memory

    @property
    def seconds_until_files_go(self) -> float:
        return max(self._made_at + SECONDS_KEPT + 1 - time.monotonic(), 0)

    def file(self, make: Callable[[], bytes]) -> bytes:
        """A table or a page. The largest is a whole run, read and written out."""
        return self._in_turn(object(), make, lambda: 2 * self._limits.work_bytes)

    def chart(self, spec: dict[str, Any], file_format: str) -> bytes:
        text = json.dumps(spec).encode()
        make = partial(self._worker.call, partial(converting.convert, spec, file_format))
        key = (hashlib.blake2b(text).digest(), file_format)
        return self._in_turn(key, make, lambda: self._more_for_chart(len(text), file_format))

    def check_chart(self, spec_bytes: int, file_format: str) -> None:
        """Refuse a chart that would not fit even with every model dropped."""
        needed = converting.peak_bytes(spec_bytes, file_format)
        if min(memory.held_by(os.getpid()), LIBRARIES_MB * MB) + needed > self._limits.memory_mb * MB:
            raise self._no_room(needed)

    def _more_for_chart(self, spec_bytes: int, file_format: str) -> int:
        return max(converting.peak_bytes(spec_bytes, file_format) - self._worker.held_bytes, 0)

    def _in_turn(self, key: Hashable, make: Callable[[], bytes], needs: Callable[[], int]) -> bytes:
        deadline = time.monotonic() + PATIENCE_SECONDS

        def with_room() -> bytes:
            needed = self._pool.promised["export"] = needs()  # no model loads into this room
            try:
                if memory.holds_more_than(self._limits.idle_bytes - needed):
                    self._free_memory()
                while memory.holds_more_than(self._limits.memory_mb * MB - needed):
                    if time.monotonic() >= deadline:
                        raise self._no_room(needed)
                    time.sleep(1)  # earlier downloads are let go within seconds
                    self._free_memory()
                return make()
            finally:
                self._pool.promised["export"], self._made_at = 0, time.monotonic()

        return self._queue.do(key, with_room)

    def _no_room(self, needed: int) -> BusyError:
        return BusyError(
            phrase(
                "This export needs {needed:.0f} MB of memory, and the server, whose limit is "
                "{limit:,} MB, has no room for it now. Try later, or run the page's code.",
                needed=needed / MB,
                limit=self._limits.memory_mb,
            )
        )
