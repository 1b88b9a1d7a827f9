"""The models that a server holds for all its visitors, within a memory budget.

A model is only ever used during a turn in the work queue, and only loaded or evicted during one.
So visitors who want the same model share one load, and a model in use is never evicted.
"""

from __future__ import annotations

import math
import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from attention_core.errors import BusyError, InputError
from attention_core.models.card import Card
from attention_core.models.catalogue import CATALOGUE, title_of
from attention_core.server import access, memory
from attention_core.server.queue import POLL_SECONDS, WorkQueue
from attention_core.settings import MB

if TYPE_CHECKING:
    from attention_core.models.checkpoints.checkpoint import Checkpoint
    from attention_core.models.model import Model

T = TypeVar("T")
Report = Callable[[str, float | None], None]  # what is happening, and how far along if that is known

_MAX_DOWNLOADS = 16  # under way or waiting
_MAX_KNOWN = 200


@dataclass
class _Download:
    future: Future[Checkpoint] = field(init=False)
    done_bytes: int = 0
    total_bytes: int = 0

    def note(self, done: int, total: int) -> None:
        self.done_bytes, self.total_bytes = done, total


class ModelPool:
    def __init__(self, budget: int, queue: WorkQueue, ceiling: float = math.inf) -> None:
        """`budget` is the bytes for models. Above `ceiling` bytes for the whole process, idle models go too."""
        memory.limit_hidden_caches()
        self._budget, self._queue, self._ceiling = budget, queue, ceiling
        self._loaded: OrderedDict[str, tuple[Model, int]] = OrderedDict()  # least recently used first
        self._downloads: dict[str, _Download] = {}
        self._lock = threading.Lock()
        # Other models download one at a time, which keeps the disk bound exact and the menu's models moving.
        self._menu_downloader, self._other_downloader = ThreadPoolExecutor(4), ThreadPoolExecutor(1)
        self.cards: dict[str, Card] = {}

    def use(self, name: str, work: Callable[[Model], T], report: Report) -> T:
        """Do `work` with the model, in turn. `report` may raise to give up. `work` must not keep the model."""
        checkpoint = self._checkpoint(name, report)
        with self._queue.turn(lambda ahead: report(waiting_message(ahead), None)):
            if name not in self._loaded:
                report(f"Loading {title_of(name)}…", None)
                self._load(name, checkpoint)
            self._loaded.move_to_end(name)
            while len(self._loaded) > 1 and memory.holds_more_than(self._ceiling):
                self._drop_oldest()
            return work(self._loaded[name][0])

    @property
    def loaded(self) -> list[str]:
        return list(self._loaded)

    def _checkpoint(self, name: str, report: Report) -> Checkpoint:
        download = self._download(name)
        while not download.future.done():
            if download.total_bytes:
                sizes = f"{download.done_bytes / MB:.0f} of {download.total_bytes / MB:.0f} MB"
                report(f"Downloading {title_of(name)}: {sizes}", download.done_bytes / download.total_bytes)
            else:
                report(f"Getting {title_of(name)} ready…", None)
            wait([download.future], POLL_SECONDS)
        return download.future.result()

    def _download(self, name: str) -> _Download:
        """The download under way or finished; a new one if it failed or its files are gone."""
        with self._lock:
            known = self._downloads.get(name)
            if known and not known.future.done():
                return known
            if known and not known.future.exception() and known.future.result().folder.exists():
                return known
            finished = [other for other, download in self._downloads.items() if download.future.done()]
            if name not in CATALOGUE and len(self._downloads) - len(finished) >= _MAX_DOWNLOADS:
                raise BusyError("The server is downloading other models. Please try again in a few minutes.")
            for other in finished[:-_MAX_KNOWN]:
                del self._downloads[other]
                self.cards.pop(other, None)
            download = self._downloads[name] = _Download()
            downloader = self._menu_downloader if name in access.offered() else self._other_downloader
            download.future = downloader.submit(access.find, name, download.note)
            return download

    def _load(self, name: str, checkpoint: Checkpoint) -> None:
        from attention_core.models import loading

        if checkpoint.nbytes > self._budget:
            raise InputError(
                f"{name} needs {checkpoint.nbytes / MB:.0f} MB, and the memory budget leaves "
                f"{self._budget / MB:.0f} MB for models. Choose a smaller one, or raise ATTENTION_LAB_MEMORY_MB."
            )
        memory.exempt_libraries_from_collection()
        # Evict first, so that the old and the new never overlap. Loading needs some room to spare.
        while self._loaded and sum(size for _, size in self._loaded.values()) + checkpoint.nbytes > self._budget:
            self._drop_oldest()
        # Weights are mapped from disk and count only once they are read, so they are allowed for in advance.
        while self._loaded and memory.holds_more_than(self._ceiling - checkpoint.nbytes):
            self._drop_oldest()
        model = loading.build(checkpoint)
        self._loaded[name] = (model, checkpoint.nbytes)
        self.cards[name] = model.card

    def _drop_oldest(self) -> None:
        self._loaded.popitem(last=False)
        memory.release_memory()


def waiting_message(ahead: int) -> str:
    return f"Waiting for {ahead} other {'job' if ahead == 1 else 'jobs'} on this server…"
