"""The rows of an .xlsx file. Parsing one takes seconds, so it is done once, whichever columns are asked for next."""

import hashlib
import io
import json
import threading
import zlib
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from cachetools import LRUCache

from attention_core.errors import InputError
from attention_core.io import archives
from attention_core.io.rows import Row, check_count, in_turns
from attention_core.io.table_guesses import SAMPLE_ROWS
from attention_core.jobs import has_memory_for, tell
from attention_core.lazy import cached_property
from attention_core.phrases import phrase
from attention_core.settings import MB

_XML_GROWTH, _JSON_GROWTH = 12, 8  # to Python's objects
_ROWS_PER_REPORT = 1000

_parsed: LRUCache[tuple[bytes, str | None], tuple[bytes, int]] = LRUCache(24 * MB, lambda entry: len(entry[0]))
_lock = threading.Lock()


class Workbook:
    """`tops` has the first rows of each sheet that holds anything, the visible ones first."""

    def __init__(self, data: bytes) -> None:
        self._data, self._digest = data, hashlib.blake2b(data).digest()
        tops = self._once(None, self._tops)
        self.tops = {name: [Row(*row) for row in rows] for name, rows in tops.items() if rows}
        self.sheets = tuple(self.tops)

    def rows(self, name: str) -> Iterator[Row]:
        if len(self.tops[name]) < SAMPLE_ROWS:
            return iter(self.tops[name])
        return (Row(*row) for row in self._once(name, lambda: list(in_turns(self._parse(name)))))

    def _once(self, sheet: str | None, parse: Callable[[], Any]) -> Any:
        """It is kept as compressed JSON, which is about as small as the file."""
        with _lock:
            packed, size = _parsed.get((self._digest, sheet), (b"", 0))
        if packed and has_memory_for(_JSON_GROWTH * size):
            return json.loads(zlib.decompress(packed))
        found = parse()
        text = json.dumps(found).encode()
        if len(packed := zlib.compress(text, 1)) <= _parsed.maxsize:
            with _lock:
                _parsed[self._digest, sheet] = packed, len(text)
        return found

    @cached_property
    def _books(self) -> list[Any]:
        import openpyxl  # late: few visitors bring a workbook

        tell(phrase("Opening the workbook…"))
        try:
            plain = archives.expanded(self._data, _XML_GROWTH)
            # A formula that was never worked out has no value, so the second reading gives it as it was typed.
            readings = (True, False) if b"</f>" in plain else (True,)
            return [
                openpyxl.load_workbook(io.BytesIO(plain), read_only=True, data_only=values, keep_links=False)
                for values in readings
            ]
        except InputError:
            raise
        except Exception:  # openpyxl passes on whatever its parsers raise
            raise _damaged() from None

    def _tops(self) -> dict[str, list[Row]]:
        in_order = sorted(self._books[0].worksheets, key=lambda sheet: sheet.sheet_state != "visible")
        return {sheet.title: list(islice(self._parse(sheet.title), SAMPLE_ROWS)) for sheet in in_order}

    def _parse(self, name: str) -> Iterator[Row]:
        from openpyxl.utils.escape import unescape

        cells_so_far = 0
        for number, values in enumerate(self._values(name), 1):
            check_count(cells_so_far := cells_so_far + len(values) + 1)
            if number % _ROWS_PER_REPORT == 0:
                tell(phrase("Reading the workbook: {count:,} rows so far…", count=number))
            cells = ["" if value is None else unescape(str(value)) for value in values]
            while cells and not cells[-1]:
                cells.pop()
            if any(map(str.strip, cells)):
                yield Row(number, cells)

    def _values(self, name: str) -> Iterator[list[object]]:
        sheets = [book[name] for book in self._books]
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state too small a size, and rows would vanish
        try:
            for readings in zip(*(sheet.iter_rows(values_only=True) for sheet in sheets), strict=True):
                yield [both[-1] if both[0] is None else both[0] for both in zip(*readings, strict=True)]
        except Exception:
            raise _damaged() from None


def _damaged() -> InputError:
    return InputError(
        phrase("This is not an .xlsx workbook, or it is damaged or has a password. Save it again as .csv.")
    )
