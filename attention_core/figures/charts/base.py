"""What the charts share."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.phrases import said, said_within


class _LateAltair:
    """Altair is slow to import and only an export needs it, so `alt.X` imports it on first use."""

    def __getattr__(self, name: str) -> Any:
        import altair

        altair.utils.schemapi.disable_debug_mode()  # checking each object against the schema takes longer than drawing
        return getattr(altair, name)


if TYPE_CHECKING:
    import altair as alt
    import pandas as pd

    Rows = pd.DataFrame | Sequence[dict[str, Any]]
else:
    alt = _LateAltair()

Chart = Any  # any of Altair's plain, layered or concatenated charts, or a finished Vega-Lite spec
LABEL_SIZE = 11  # pixels, as in Vega's text marks

_LONGEST_TEXT = 300  # characters


def plot(rows: Rows) -> alt.Chart:
    """An Altair chart of these rows. NaN becomes null, which JSON can hold."""
    records = rows if isinstance(rows, Sequence) else rows.to_dict("records")
    return alt.Chart(
        {"values": [{name: _plain(_drawn(value)) for name, value in record.items()} for record in records]}
    )


def _drawn(value: object) -> object:
    """The converter measures a label again and again to make it fit, which for a huge one takes half a minute."""
    if isinstance(value, str) and len(value) > _LONGEST_TEXT and not value.startswith("data:"):
        return f"{value[:_LONGEST_TEXT]}…"
    return value


def columns_taken(label: str) -> int:
    """The width of a label, where a Latin letter takes 1 and a Japanese one 2."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in said(label))


def to_spec(drawing: Chart) -> dict[str, Any]:
    return said_within(drawing if isinstance(drawing, dict) else drawing.to_dict(validate=False))


def in_plain_letters(spec: dict[str, Any]) -> dict[str, Any]:
    """The sans fonts of exported files lack ₖ, ᵀ and ↵, and a label that holds one would fall back to a serif."""
    text = json.dumps(spec, ensure_ascii=False)
    return json.loads(text.replace("dₖ", "d_k").replace("ᵀ", "^T").replace("↵", "⏎"))


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not np.isfinite(value) else value
