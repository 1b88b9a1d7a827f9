"""Visitors' files. They wait on disk, and only so many are worked on at once."""

import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Callable

from attention_core.errors import BusyError
from attention_core.io.table_files import SUFFIXES, suffix_of
from attention_core.phrases import phrase
from attention_core.server.queue import POLL_SECONDS
from attention_core.settings import MB, settings

PATIENCE_SECONDS = 60  # with no page letting go of its file
SMALL_BYTES = 50_000  # so small a file stays in memory, and waits for nobody
_LEAST_BYTES = MB  # that a file counts for, so that a visitor holds only a few dozen open
_GROWTH = dict.fromkeys([*SUFFIXES, "conllu"], 10) | {"xlsx": 30}  # into rows; a picture or a sound is shrunk

_stored: weakref.WeakKeyDictionary["StoredFile", int] = weakref.WeakKeyDictionary()
_storing = threading.Lock()


def has_disk_for(nbytes: int) -> bool:
    return shutil.disk_usage(tempfile.gettempdir()).free > nbytes


class StoredFile:
    """Its temporary file goes when the last visitor who refers to it does."""

    def __init__(self, data: bytes) -> None:
        self._size, self._lock = len(data), threading.Lock()
        self._small = data if len(data) <= SMALL_BYTES else None
        if self._small is not None:
            return
        with _storing:
            if sum(_stored.values()) + len(data) > settings().uploads_disk_mb * MB:
                raise _no_disk()
            try:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - it is closed with this object
                weakref.finalize(self, self._file.close)
                if self._file.write(data) != len(data):
                    raise _no_disk()
            except OSError:
                raise _no_disk() from None
            _stored[self] = len(data)

    def __len__(self) -> int:
        return max(self._size, _LEAST_BYTES)

    def bytes_in_use(self, name: str) -> int:
        """What a page holds while it works on this."""
        return 0 if self._small is not None else self._size * _GROWTH.get(suffix_of(name), 2)

    def read(self) -> bytes:
        if self._small is not None:
            return self._small
        with self._lock:
            self._file.seek(0)
            return self._file.readall()


class Room:
    """The memory for files that are being worked on. One that needs more than all of it goes alone."""

    def __init__(self, nbytes: int) -> None:
        self._most, self._lock = nbytes, threading.Lock()
        self._taken: weakref.WeakKeyDictionary[object, int] = weakref.WeakKeyDictionary()

    def take(self, holder: object, nbytes: int, on_wait: Callable[[], object]) -> None:
        """It is given back when `holder` goes. One who has some already never waits, or two could wait for ever."""
        seen, since = 0, time.monotonic()
        while True:
            with self._lock:
                own, taken = self._taken.get(holder, 0), sum(self._taken.values())
                if own or not taken or taken + nbytes <= self._most:
                    self._taken[holder] = own + nbytes
                    return
                if (holders := sum(map(id, self._taken))) != seen:
                    seen, since = holders, time.monotonic()
            if time.monotonic() - since > PATIENCE_SECONDS:
                raise BusyError(
                    phrase(
                        "The server has no room to open your file now, because it is working on other large files. "
                        "Try again in a few minutes, or choose a smaller one."
                    )
                )
            on_wait()
            time.sleep(POLL_SECONDS)


def _no_disk() -> BusyError:
    return BusyError(
        phrase("The server has no room on its temporary disk for this file. Try again later, or choose a smaller one.")
    )
