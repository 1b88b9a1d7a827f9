"""Keeping a long-lived server's memory close to what it is really using."""

import ctypes
import gc
import mmap
import os
import sys
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

import psutil

from attention_core.server import shelf

_M_ARENA_MAX = -8  # from glibc's malloc.h

_workers: set[int] = set()
_first_import = threading.Lock()  # taken once, and never released


def share_one_heap() -> None:
    """Every rerun has a new thread, and malloc would give them separate heaps, which waste about 300 MB."""
    _ask_glibc("mallopt", _M_ARENA_MAX, 1)


@contextmanager
def importing_libraries() -> Iterator[None]:
    """Import PyTorch inside this, before any model exists. None of its objects will die, so they are never collected.

    Collections would take a second of the import, and each later one would stop every visitor for 0.3 s.
    """
    is_first = _first_import.acquire(blocking=False)
    if is_first:
        gc.disable()
    try:
        yield
    finally:
        if is_first:
            gc.freeze()
            gc.enable()


def release_memory() -> None:
    gc.collect()
    _ask_glibc("malloc_trim", 0)


def mapped_files_at(addresses: Collection[int]) -> list[range]:
    """Where those files lie. One that has been written to is left out, since its changes are in memory only."""
    if sys.platform != "linux":
        return []
    regions = psutil.Process().memory_maps(grouped=False)
    unchanged = (each.addr for each in regions if each.path.startswith("/") and not (each.anonymous or each.swap))
    spans = (range(*(int(end, 16) for end in each.split("-"))) for each in unchanged)
    return [span for span in spans if any(address in span for address in addresses)]


def give_back_mapped(spans: Iterable[range]) -> None:
    """The addresses stay valid, and the system reads each page again when it is next used."""
    for span in spans:
        _ask_glibc("madvise", ctypes.c_void_p(span.start), ctypes.c_size_t(len(span)), mmap.MADV_DONTNEED)


def holds_more_than(nbytes: float) -> bool:
    """Whether the server does, even after returning its free memory."""
    if held_bytes() <= nbytes:
        return False
    shelf.give_back_pages()
    _ask_glibc("malloc_trim", 0)
    return held_bytes() > nbytes


def held_bytes() -> int:
    """What the server and its workers hold."""
    return held_by(os.getpid()) + sum(map(held_by, list(_workers)))


def held_by(process_id: int) -> int:
    try:
        return psutil.Process(process_id).memory_info().rss
    except psutil.Error:
        _workers.discard(process_id)
        return 0


def count_in_children() -> None:
    """Call this when a worker has started. Listing them is too slow to do at every turn."""
    _workers.update(child.pid for child in psutil.Process().children())


def _ask_glibc(function: str, *arguments: object) -> None:
    with suppress(OSError, AttributeError):  # other C libraries have neither the calls nor the habit
        getattr(ctypes.CDLL("libc.so.6"), function)(*arguments)
