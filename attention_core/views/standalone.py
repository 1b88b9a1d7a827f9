"""The grid and the head view as HTML that needs no server and no network."""

import base64
import html
import io
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from attention_core.phrases import language, said, said_within
from attention_core.views import assets

_PAGE = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="{icon}">
<style>body {{ color-scheme: light dark; background: Canvas; color: CanvasText; margin: 0; padding: 16px 24px;
min-height: 100vh; box-sizing: border-box; font-family: system-ui, sans-serif; }} h1 {{ font-size: 20px; }}</style>
<h1>{title}</h1>
"""


@dataclass(frozen=True, repr=False)
class RunView:
    """Shows itself in a notebook, and saves as one file."""

    title: str
    content: Mapping[str, Any]  # what offline/run.js reads: plain data, with NumPy arrays anywhere in it

    def __repr__(self) -> str:
        return f"<RunView {self.title}>"

    def _repr_html_(self) -> str:
        return self._joined("").decode()

    @property
    def size(self) -> int:
        """The bytes in the file, found without making it."""
        return self._size(self._opening())

    def to_html(self) -> bytes:
        return self._joined(self._opening())

    def save(self, path: str | Path) -> None:
        with Path(path).expanduser().open("wb") as file:
            file.writelines(self._encoded(self._opening()))

    def _opening(self) -> str:
        return _PAGE.format(language=language(), title=html.escape(said(self.title)), icon=assets.icon())

    def _joined(self, opening: str) -> bytes:
        page = io.BytesIO(bytes(self._size(opening)))  # at its full size, so that it is never copied to grow
        page.writelines(self._encoded(opening))
        return page.getvalue()

    def _size(self, opening: str) -> int:
        return sum(
            len(part) if isinstance(part, bytes) else 4 * -(-part.size * _saved_type(part).itemsize // 3)
            for part in self._parts(opening)
        )

    def _encoded(self, opening: str) -> Iterator[bytes]:
        for part in self._parts(opening):
            yield (
                part
                if isinstance(part, bytes)
                else base64.b64encode(np.ascontiguousarray(part, _saved_type(part)).data)
            )

    def _parts(self, opening: str) -> Iterator[bytes | np.ndarray]:
        arrays: dict[int, tuple[int, np.ndarray]] = {}

        def refer(array: np.ndarray) -> dict[str, Any]:
            index, _ = arrays.setdefault(id(array), (len(arrays), array))  # layers share one mask and one bias
            return {"array": index, "type": _saved_type(array).name}

        # With every < escaped, no token can end the script element or open a comment.
        header = json.dumps(said_within(self.content), default=refer, allow_nan=False).replace("<", "\\u003c")
        yield f'{opening}<div class="al-run"><style>{assets.stylesheet("run")}</style>'.encode()
        yield f'<script type="application/json">{header}</script>'.encode()
        for _, array in arrays.values():  # each in an element of its own, decoded only when its layer is opened
            yield from (b'<script type="text/plain">', array, b"</script>")
        yield f"</div><script>{assets.script('run')}</script>".encode()


def _saved_type(array: np.ndarray) -> np.dtype:
    return np.dtype(np.uint8 if array.itemsize == 1 else "<f4")
