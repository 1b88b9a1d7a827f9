"""A cache that is bounded in bytes and safe to share between threads."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any


class ByteCache:
    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()  # least recently used first
        self._lock = threading.Lock()
        self.nbytes = 0

    def get(self, key: Hashable) -> Any | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Any, nbytes: int) -> None:
        """Store a value, dropping the least recently used. The newest stays even if it is over budget."""
        with self._lock:
            self.nbytes += nbytes - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = (value, nbytes)
            while self.nbytes > self._budget and len(self._entries) > 1:
                self.nbytes -= self._entries.popitem(last=False)[1][1]


def size_of(value: object, seen: set[int] | None = None) -> int:
    """Roughly the bytes that a result holds: its arrays, tables and text, through any containers."""
    seen = set() if seen is None else seen
    if id(value) in seen or callable(value):
        return 0
    seen.add(id(value))
    if isinstance(nbytes := getattr(value, "nbytes", None), int):
        return nbytes + 200
    if hasattr(value, "memory_usage"):
        return int(value.memory_usage(deep=True).sum())
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return sys.getsizeof(value) + sum(
        size_of(part, seen) for part in [*parts, *getattr(value, "__dict__", {}).values()]
    )
