"""What the charts share."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.figures.palette import SERIES
from attention_core.phrases import language, said, said_within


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


def data(rows: Rows) -> dict[str, Any]:
    """Inline data. NaN becomes null, which JSON can hold."""
    records = rows if isinstance(rows, Sequence) else rows.to_dict("records")
    return {"values": [{name: _plain(value) for name, value in record.items()} for record in records]}


def plot(rows: Rows) -> alt.Chart:
    return alt.Chart(data(rows))


def columns_taken(label: str) -> int:
    """The width of a label, where a Latin letter takes 1 and a Japanese one 2."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in said(label))


def series_colour(field: str, names: Sequence[str], title: str | None = None, columns: int = 0) -> alt.Color:
    legend = alt.Legend(orient="top", title=title, titleOrient="left", labelLimit=260, columns=columns, symbolOpacity=1)
    return alt.Color(f"{field}:N", scale=alt.Scale(domain=list(names), range=SERIES), legend=legend)


def to_spec(drawing: Chart) -> dict[str, Any]:
    """The datasets get fixed names, so that when only numbers change the browser keeps the chart it has."""
    if isinstance(drawing, dict):
        return said_within(drawing)
    spec = said_within(drawing.to_dict(validate=False))
    datasets = spec.pop("datasets", {})
    spec["config"] = {
        "legend": {"offset": 8, "padding": 0},
        "title": {"offset": 8},
        "axis": {"labelPadding": 5, "titlePadding": 8},
    }
    spec.setdefault("autosize", {"type": "fit-x", "contains": "padding"})  # `height` is the plot's own
    text = json.dumps(spec)
    in_order = sorted(datasets, key=lambda name: text.find(f'"{name}"'))
    for index, name in enumerate(in_order):
        text = text.replace(f'"{name}"', f'"data{index}"')
    return json.loads(text) | {"datasets": {f"data{index}": datasets[name] for index, name in enumerate(in_order)}}


def in_plain_letters(spec: dict[str, Any]) -> dict[str, Any]:
    """The sans font of exported files lacks ₖ and ᵀ, and a label that holds one would fall back to a serif."""
    return json.loads(json.dumps(spec, ensure_ascii=False).replace("dₖ", "d_k").replace("Kᵀ", "K^T"))


def filled(layout: Callable[..., Chart], *options: Any, **datasets: Rows) -> Chart:
    """`layout(*options)` with its named datasets filled in.

    Altair takes 30 to 70 ms to build a layered plot, so a lab keeps the layout and changes only the numbers.
    """
    values = {name: data(rows)["values"] for name, rows in datasets.items()}
    return json.loads(_built(layout, options, language())) | {"datasets": values}


def named(dataset: str) -> alt.Chart:
    return alt.Chart(alt.NamedData(dataset))


@lru_cache(maxsize=256)
def _built(layout: Callable[..., Chart], options: tuple[Any, ...], _language: str) -> str:
    return json.dumps(to_spec(layout(*options)))


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not np.isfinite(value) else value
