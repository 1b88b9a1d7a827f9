"""The grid and the head view as HTML that needs no server and no network."""

import base64
import html
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from attention_core.views import assets

_PAGE = """<!doctype html>
<html lang="en">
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
    content: Mapping[str, Any]  # what run.js reads: plain data, with NumPy arrays anywhere in it

    def __repr__(self) -> str:
        return f"<RunView {self.title}>"

    def _repr_html_(self) -> str:
        return self._written("").decode()

    def to_html(self) -> bytes:
        return self._written(_PAGE.format(title=html.escape(self.title), icon=assets.icon()))

    def save(self, path: str | Path) -> None:
        Path(path).expanduser().write_bytes(self.to_html())

    def _written(self, opening: str) -> bytes:
        arrays: dict[int, np.ndarray] = {}

        def refer(array: np.ndarray) -> dict[str, Any]:
            arrays.setdefault(id(array), array)  # layers share one mask and one bias
            return {"array": list(arrays).index(id(array)), "type": "uint8" if array.itemsize == 1 else "float32"}

        # With every < escaped, no token can end the script element or open a comment.
        header = json.dumps(self.content, default=refer, allow_nan=False).replace("<", "\\u003c")
        page = io.BytesIO()
        page.write(f'{opening}<div class="al-run"><style>{assets.stylesheet("run")}</style>'.encode())
        page.write(f'<script type="application/json">{header}</script>'.encode())
        for array in arrays.values():  # each in an element of its own, decoded only when its layer is opened
            raw = np.ascontiguousarray(array, np.uint8 if array.itemsize == 1 else "<f4")
            page.writelines([b'<script type="text/plain">', base64.b64encode(raw.data), b"</script>"])
        page.write(f"</div><script>{assets.script('run')}</script>".encode())
        return page.getvalue()
