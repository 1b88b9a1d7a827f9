"""Results that visitors share: bounded in bytes, safe between threads, and made once however many ask."""

import sys
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

from attention_core.server.shelf import Shelved

T = TypeVar("T")

_SAMPLED = 64  # items of a long list that stand for the rest


class _Entry(NamedTuple):
    value: Any
    nbytes: int


_Entries = LRUCache[Hashable, _Entry]


class ByteCache:
    """The least recently used results go first. The newest stays, even if it alone is over the budget.

    A class fills it with runs in seconds, and would push out sweeps that took minutes. So runs and the other results
    are each sure of half the room.
    """

    def __init__(self, budget: int, disk_budget: int = 0) -> None:
        self._budget = budget
        self._runs: _Entries = LRUCache(budget, lambda entry: min(entry.nbytes, budget))
        self._others: _Entries = LRUCache(budget, lambda entry: min(entry.nbytes, budget))
        self._on_disk: LRUCache[Hashable, Shelved] = LRUCache(disk_budget, lambda each: each.nbytes)
        # What is still in use costs nothing to find again: a job under way, or the corpus that it reads.
        self._in_use: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._making: WeakValueDictionary[Hashable, threading.RLock] = WeakValueDictionary()
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        return int(self._runs.currsize + self._others.currsize)

    def get(self, key: Hashable) -> Any | None:
        with self._lock:
            entry = self._runs.get(key) or self._others.get(key)
            shelved, in_use = self._on_disk.get(key), self._in_use.get(key)
        return entry.value if entry else shelved.open() if shelved else in_use

    def put(self, key: Hashable, value: Any, nbytes: int | None = None) -> None:
        self._keep(self._others, key, _Entry(value, size_of(value) if nbytes is None else nbytes))

    def put_run(self, key: Hashable, value: Any) -> None:
        """It is mostly arrays and never changes, so a large one waits on disk, if there is room."""
        nbytes = size_of(value)
        if self._budget / 8 < nbytes < self._on_disk.maxsize / 2:
            try:
                shelved = Shelved(value)
            except OSError:  # the disk is full
                pass
            else:
                with self._lock:
                    self._on_disk[key] = shelved
                return
        self._keep(self._runs, key, _Entry(value, nbytes))

    def clear_memory(self) -> None:
        with self._lock:
            self._runs.clear()
            self._others.clear()

    def drop_runs(self) -> bool:
        """Those in memory. Says whether there were any."""
        with self._lock:
            had_any = bool(self._runs)
            self._runs.clear()
        return had_any

    def get_or_make(self, key: Hashable, make: Callable[[], T]) -> T:
        """Those who ask while it is being made wait for that one."""
        found = self.get(key)
        if found is None:
            with self._lock:
                making = self._making.setdefault(key, threading.RLock())
            with making:
                found = self.get(key)
                if found is None:
                    self.put(key, found := make())
        return found

    def _keep(self, own: _Entries, key: Hashable, entry: _Entry) -> None:
        rest = self._others if own is self._runs else self._runs
        with self._lock:
            own[key] = entry
            while self.nbytes > self._budget:
                (own if len(own) > 1 and own.currsize > rest.currsize else rest).popitem()
            with suppress(TypeError):  # numbers, lists and the like cannot be watched
                self._in_use[key] = entry.value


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
    items = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    stride = max(1, len(items) // _SAMPLED)
    return (
        sys.getsizeof(value)
        + stride * sum(size_of(item, seen) for item in items[::stride])
        + sum(size_of(part, seen) for part in _attributes(value))
    )


def _attributes(value: object) -> list[object]:
    slots = getattr(type(value), "__slots__", ())
    return [*getattr(value, "__dict__", {}).values(), *(getattr(value, name, None) for name in slots)]
