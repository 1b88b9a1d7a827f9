"""The checkpoints that visitors have asked for. All who want one wait on one download."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from attention_core.errors import BusyError
from attention_core.models.catalogue import title_of
from attention_core.phrases import phrase
from attention_core.server import access
from attention_core.server.queue import has_ended
from attention_core.settings import MB

if TYPE_CHECKING:
    from attention_core.models.checkpoints.checkpoint import Checkpoint

Report = Callable[[str, float | None], None]  # what is happening, and how far along if that is known

_AT_ONCE = 4  # so that one that stalls holds up no other
_MAX_DOWNLOADS = 16  # under way or waiting
_MAX_KNOWN = 200


@dataclass
class _Download:
    future: Future[Checkpoint] = field(init=False)
    done_bytes: int = 0
    total_bytes: int = 0

    def note(self, done: int, total: int) -> None:
        self.done_bytes, self.total_bytes = done, total


class Downloads:
    def __init__(self) -> None:
        self._by_name: dict[str, _Download] = {}
        self._lock = threading.Lock()
        # Models off the menu have threads of their own, so they never hold up the menu's.
        self._for_menu, self._for_others = ThreadPoolExecutor(_AT_ONCE), ThreadPoolExecutor(_AT_ONCE)

    def checkpoint(self, name: str, report: Report) -> Checkpoint:
        """Wait until the model's files are here. `report` may raise to give up."""
        download = self._download(name)
        while not has_ended(download.future):
            report(*_progress(name, download))
        return download.future.result()

    def forget(self, name: str) -> None:
        with self._lock:
            self._by_name.pop(name, None)

    def _download(self, name: str) -> _Download:
        """The download under way or finished; a new one if it failed or its files are gone."""
        with self._lock:
            known = self._by_name.get(name)
            if known and not known.future.done():
                return known
            if known and not known.future.exception() and known.future.result().folder.exists():
                return known
            finished = [other for other, download in self._by_name.items() if download.future.done()]
            is_offered = name in access.offered()
            if not is_offered and len(self._by_name) - len(finished) >= _MAX_DOWNLOADS:
                raise BusyError(phrase("The server is downloading other models. Please try again in a few minutes."))
            for other in finished[:-_MAX_KNOWN]:
                del self._by_name[other]
            download = self._by_name[name] = _Download()
            download.future = (self._for_menu if is_offered else self._for_others).submit(
                access.find, name, download.note
            )
            return download


def _progress(name: str, download: _Download) -> tuple[str, float | None]:
    done, total = download.done_bytes, download.total_bytes
    if done < total:
        return phrase(
            "Downloading {model}: {done:.0f} of {total:.0f} MB", model=title_of(name), done=done / MB, total=total / MB
        ), done / total
    return phrase("Getting {model} ready…", model=title_of(name)), None
