"""The views' JavaScript and CSS, and the bytes that feed them. No Streamlit and no CDN."""

import json
import struct
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import numpy as np

from attention_core.figures.palette import PALETTE, css_variables
from attention_core.phrases import said_within
from attention_core.views import glossary

Bundle = Literal["app", "run"]  # the dashboard, or a run with no server. `npm run build` makes them from web/
_WEB = Path(__file__).parent / "web"
_BUNDLES = Path(__file__).parent / "bundles"


@cache
def script(bundle: Bundle) -> str:
    """In a block of its own, since a notebook may hold several."""
    given = {"PALETTE": PALETTE} | ({"GLOSSARY": glossary.in_every_language()} if bundle == "app" else {})
    constants = "".join(f"const {name} = {json.dumps(value, ensure_ascii=False)};\n" for name, value in given.items())
    return f"{{ {constants}{(_BUNDLES / f'{bundle}.js').read_text(encoding='utf-8')} }}"


@cache
def stylesheet(bundle: Bundle) -> str:
    return f"{css_variables()}\n{(_BUNDLES / f'{bundle}.css').read_text(encoding='utf-8')}"


@cache
def icon() -> str:
    """Inline, because Streamlit would fetch a named icon from a font service."""
    return f"data:image/svg+xml,{quote((_WEB / 'icon.svg').read_text(encoding='utf-8'))}"


def encode(data: Mapping[str, Any]) -> bytes:
    """A JSON header followed by raw arrays (float32 or uint8). payload.js reads it."""
    arrays = {name: value for name, value in data.items() if isinstance(value, np.ndarray)}
    header = {name: value for name, value in data.items() if name not in arrays}
    header["arrays"] = [[name, array.dtype.name, array.nbytes] for name, array in arrays.items()]
    text = json.dumps(said_within(header), allow_nan=False).encode()
    return b"".join([struct.pack("<I", len(text)), text, *(array.ravel().data for array in arrays.values())])
