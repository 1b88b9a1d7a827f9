"""A large result, kept in a temporary file instead of in memory.

A run of 1,024 tokens is over 100 MB, and a click needs one head of it. Its arrays are mapped from the file, so only
the parts that are read take memory, and only until the server needs it back.
"""

import io
import mmap
import pickle
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

_SMALL_BYTES = 16_384
_ALIGNMENT = 64

_Place = tuple[int, tuple[int, ...], str]  # an array's offset, shape and type

_mappings: weakref.WeakSet[mmap.mmap] = weakref.WeakSet()
_listing = threading.Lock()


def give_back_pages() -> None:
    """An idle visitor's page still refers to its run. Whatever is read again comes back from the file."""
    if sys.platform != "win32":
        with _listing:
            for mapped in _mappings:
                mapped.madvise(mmap.MADV_DONTNEED)


class Shelved:
    def __init__(self, value: object) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it is closed, and so deleted, with this object
        weakref.finalize(self, self._file.close)
        self._file.write(bytes(_ALIGNMENT))  # an empty file cannot be mapped
        written: dict[int, tuple[np.ndarray, _Place]] = {}  # holding the array keeps its id unique

        def place_of(part: object) -> _Place | None:
            if not isinstance(part, np.ndarray) or part.nbytes < _SMALL_BYTES or part.dtype.kind not in "biuf":
                return None
            if id(part) not in written:
                written[id(part)] = part, (self._file.tell(), part.shape, part.dtype.str)
                self._file.writelines([np.ascontiguousarray(part).data, bytes(-part.nbytes % _ALIGNMENT)])
            return written[id(part)][1]

        outline = io.BytesIO()
        _Pickler(outline, place_of).dump(value)
        self._file.flush()
        self._outline = outline.getvalue()
        self._opened: Callable[[], Any] = lambda: None
        self.nbytes = self._file.tell()

    def open(self) -> Any:
        """The value again. Pages that use it at the same time share one."""
        value = self._opened()
        if value is None:
            mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_COPY)
            with _listing:
                _mappings.add(mapped)
            value = _Unpickler(io.BytesIO(self._outline), mapped).load()
            self._opened = weakref.ref(value)
        return value


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, place_of: Callable[[object], _Place | None]) -> None:
        super().__init__(file)
        self._place_of = place_of

    def persistent_id(self, part: object) -> _Place | None:
        return self._place_of(part)


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, mapped: mmap.mmap) -> None:
        super().__init__(file)
        self._mapped = mapped
        self._arrays: dict[int, np.ndarray] = {}  # layers that shared a mask go on sharing it

    def persistent_load(self, place: _Place) -> np.ndarray:
        offset, shape, dtype = place
        return self._arrays.setdefault(offset, np.ndarray(shape, dtype, self._mapped, offset))
