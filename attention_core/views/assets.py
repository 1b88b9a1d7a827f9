"""The views' JavaScript and CSS, and the bytes that feed them. No Streamlit, no build step, no CDN."""

import json
import re
import struct
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from attention_core.figures.palette import PALETTE, css_variables

_WEB = Path(__file__).parent / "web"
_IMPORT = re.compile(r'^import .* from "\./(\w+)\.js";\n', re.MULTILINE)


@cache
def script(*modules: str) -> str:
    """These modules and all they import as one script, since inline code cannot import files."""
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        source = (_WEB / f"{name}.js").read_text(encoding="utf-8")
        for needed in _IMPORT.findall(source):
            if needed not in sources:
                add(needed)
        sources[name] = re.sub(r"^export ", "", _IMPORT.sub("", source), flags=re.MULTILINE)

    for module in modules:
        add(module)
    return "\n".join([f"const PALETTE = {json.dumps(PALETTE)};", *sources.values()])


@cache
def stylesheet(*names: str) -> str:
    return "\n".join([css_variables(), *((_WEB / f"{name}.css").read_text(encoding="utf-8") for name in names)])


@cache
def icon() -> str:
    """Inline, because Streamlit would fetch a named icon from a font service."""
    return f"data:image/svg+xml,{quote((_WEB / 'icon.svg').read_text(encoding='utf-8'))}"


def encode(data: Mapping[str, Any]) -> bytes:
    """A JSON header followed by raw arrays (float32 or uint8). payload.js reads it."""
    arrays = {name: value for name, value in data.items() if isinstance(value, np.ndarray)}
    header = {name: value for name, value in data.items() if name not in arrays}
    header["arrays"] = [[name, array.dtype.name, array.nbytes] for name, array in arrays.items()]
    text = json.dumps(header, allow_nan=False).encode()
    return b"".join([struct.pack("<I", len(text)), text, *(array.tobytes() for array in arrays.values())])
