"""A Vega-Lite spec as an SVG, PDF or PNG file. It imports little, because a server runs it in a worker process."""

import math
import re
import threading
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

_PNG_SCALE = 4
_MOST_PNG_PIXELS = 16_000_000  # a very large figure gets a smaller scale
_SIDE = re.compile(r' (width|height)="([\d.]+)"')

one_at_a_time = threading.Lock()  # which bounds the memory


@cache
def converter() -> ModuleType:
    """vl-convert, with our Japanese font: a server may have none."""
    import vl_convert

    vl_convert.register_font_directory(str(Path(__file__).parent / "fonts"))
    return vl_convert


def convert(spec: dict[str, Any], file_format: str) -> bytes:
    return from_svg(to_svg(spec), file_format)


def to_svg(spec: dict[str, Any]) -> str:
    with one_at_a_time:
        return converter().vegalite_to_svg(spec, allowed_base_urls=[])  # a chart never fetches anything


def from_svg(svg: str, file_format: str) -> bytes:
    with one_at_a_time:
        if file_format == "svg":
            return svg.encode()
        if file_format == "pdf":
            return converter().svg_to_pdf(svg)
        return converter().svg_to_png(svg, scale=min(_PNG_SCALE, math.sqrt(_MOST_PNG_PIXELS / math.prod(size(svg)))))


def size(svg: str) -> list[float]:
    """Its width and its height."""
    return [float(length) for _, length in _SIDE.findall(svg.partition(">")[0])]


def scaled(svg: str, factor: float) -> str:
    return _SIDE.sub(lambda side: f' {side[1]}="{float(side[2]) * factor:.2f}"', svg, count=2)


def peak_bytes(spec_bytes: int, file_format: str) -> int:
    """About the most that a process holds while it converts a spec whose JSON is this long."""
    return 200_000_000 + 20 * spec_bytes + (8 * _MOST_PNG_PIXELS if file_format == "png" else 0)
