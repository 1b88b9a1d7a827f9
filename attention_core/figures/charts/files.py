"""A chart as an SVG, PDF or PNG file. vl-convert takes about 170 MB, so it is imported on first use."""

import json
import re
import textwrap
from collections.abc import Sequence
from functools import cache
from typing import Any

from attention_core.figures.charts import converting
from attention_core.figures.charts.base import LABEL_SIZE, Chart, in_plain_letters, to_spec
from attention_core.phrases import said

FORMATS = ("svg", "pdf", "png")
_NOTE_COLUMNS = 90
_BEYOND_CYRILLIC = re.compile(r"[^\x00-\u052f]")
# In JSON text: an escaped backslash, which must be passed over, or a character that XML forbids.
_NOT_IN_XML = re.compile(r"(\\\\)|\\u00[01].|\\[bf]|[\ud800-\udfff\ufffe\uffff]")
_JAPANESE = re.compile(r"[\u3000-\u30ff\u4e00-\u9fff]")
# The converter's own font lacks most signs, such as ␣, and a label that holds one would fall back to a serif.
_NEEDS_OUR_FONT = re.compile(rf"{_JAPANESE.pattern}|(?![←→−√∞≈○])[\u2100-\u2bff]")
_OUR_FONT = {"font": "Noto Sans CJK JP, Hiragino Sans, Yu Gothic, sans-serif"}  # the first is ours
_PAPER_STYLE: dict[str, Any] = {
    "view": {"stroke": None, "continuousWidth": 460},
    "axis": {"gridColor": "#e8e8ec", "labelFontSize": LABEL_SIZE, "titleFontSize": 12},
    "title": {"anchor": "start", "fontSize": 14},
}


def render(drawing: Chart, file_format: str) -> bytes:
    return converting.convert(for_paper(drawing), file_format)


def for_paper(drawing: Chart, notes: Sequence[str] = (), columns: int = _NOTE_COLUMNS) -> dict[str, Any]:
    """`notes` go under the title, after the chart's own subtitle, in lines of so many `columns`."""
    spec = to_spec(drawing)
    spec = in_plain_letters(spec | {"title": _with_notes(spec.get("title"), notes, columns)} if notes else spec)
    spec = _without_control_characters(spec)
    font = _OUR_FONT if _NEEDS_OUR_FONT.search(json.dumps(spec, ensure_ascii=False)) else {}
    return spec | {"config": _PAPER_STYLE | font, "background": "white", "padding": 12, "autosize": "pad"}


def legible_formats(drawing: Chart) -> tuple[str, ...]:
    """PDF and PNG are drawn with this server's fonts and those in fonts/. SVG keeps text as text."""
    text = json.dumps(to_spec(drawing), ensure_ascii=False)
    # The bundled font covers Latin, Greek and Cyrillic. For the rest, one letter stands for its block.
    samples = {ord(letter) >> 7: letter for letter in set(_BEYOND_CYRILLIC.findall(text)) if _is_essential(letter)}
    return FORMATS if all(map(_can_draw, samples.values())) else ("svg",)


def _without_control_characters(spec: dict[str, Any]) -> dict[str, Any]:
    """One, such as the vertical tab that Office writes for a line break, makes the converter abort the process."""
    return json.loads(_NOT_IN_XML.sub(lambda found: found[1] or " ", json.dumps(spec, ensure_ascii=False)))


def _with_notes(title: Any, notes: Sequence[str], columns: int) -> dict[str, Any]:
    title = title if isinstance(title, dict) else {"text": title}
    own = title.get("subtitle") or []
    lines = [own] if isinstance(own, str) else [*own]
    for note in map(said, notes):
        lines += textwrap.wrap(note, columns // 2 if _JAPANESE.search(note) else columns)
    return title | {"text": title["text"] or " ", "subtitle": lines}  # Vega drops the subtitle of an empty title


def _is_essential(character: str) -> bool:
    return (character.isalpha() and character not in "ₖᵀ") or ord(character) >= 0x1F000


@cache
def _can_draw(character: str) -> bool:
    """A character with no font is drawn just like one that Unicode has not assigned."""

    def drawn(text: str) -> bytes:
        body = f'<text y="24" font-size="24" font-family="sans-serif">{text}</text>'
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="32" height="32">{body}</svg>'
        return converting.converter().svg_to_png(svg)

    with converting.one_at_a_time:
        return drawn(character) not in (drawn("\U000effff"), drawn(""))
