"""Putting figures, tables and code on the page. Whatever is shown is also offered under Export."""

from __future__ import annotations

import inspect
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import streamlit as st

from attention_core.figures.grid import GridFigure
from attention_core.figures.head import HeadFigure
from attention_core.figures.table import Table
from attention_core.io.tables import matrix_frame, to_csv
from attention_core.ui.visit import state
from attention_core.views import assets

if TYPE_CHECKING:
    import pandas as pd

OnEvent = Callable[[dict[str, Any]], None]


@dataclass
class Exports:
    """Each entry is built only when it is asked for."""

    figures: dict[str, Callable[[], Any]] = field(default_factory=dict)  # Altair charts
    tables: dict[str, Callable[[], pd.DataFrame]] = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    files: dict[str, tuple[str, Callable[[], bytes]]] = field(default_factory=dict)  # label: file name, content

    def add_matrix(self, title: str, values: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> None:
        self.arrays[title] = values
        self.tables[title] = partial(matrix_frame, values, rows, columns)


# Not in the session: an entry may hold a whole run, which an idle visitor must not keep in memory.
_exports: ContextVar[Exports] = ContextVar("exports")


@contextmanager
def collecting_exports() -> Iterator[None]:
    token = _exports.set(Exports())
    try:
        yield
    finally:
        _exports.reset(token)


def exports() -> Exports:
    return _exports.get()


def matrices(key: str, tables: Sequence[Table], on_select: Callable[[str, int, int], None] | None = None) -> None:
    for table in tables:
        exports().figures[table.title] = partial(_still, "table_chart", table)
        exports().add_matrix(table.title, table.values, table.rows, table.column_labels)
    data = [table.data() for table in tables]
    handler: OnEvent | None = on_select and (lambda event: on_select(event["table"], event["row"], event["column"]))
    mount("matrices", key, {"tables": data, "selectable": bool(on_select), "shows": digest(data)}, handler)


def head(key: str, figure: HeadFigure, on_pin: Callable[[int | None, int | None], None] | None = None) -> None:
    title, shown = figure.title, figure.map
    exports().figures[f"{title}: heatmap"] = partial(_still, "head_chart", figure)
    if figure.picture is not None:
        exports().figures[f"{title}: over the input"] = partial(_still, "picture_chart", figure)
    elif figure.scale.scheme == "weights" and figure.sentence:
        exports().figures[f"{title}: lines"] = partial(_still, "lines_chart", figure)
        exports().figures[f"{title}: shaded sentence"] = partial(_still, "sentence_chart", figure)
    exports().add_matrix(title, shown.values, shown.rows.labels, shown.columns.labels)
    mount("head", key, figure.data(), on_pin and (lambda event: on_pin(event["row"], event["column"])))


def grid(key: str, figure: GridFigure, on_select: Callable[[int], None] | None = None, view: str = "head-grid") -> None:
    exports().figures[figure.title] = partial(_still, "grid_chart", figure)
    if figure.values is not None:
        exports().arrays[figure.title] = figure.values
    data = figure.data() | {"view": view, "selectable": bool(on_select)}
    mount("grid", key, data, on_select and (lambda event: on_select(int(event["index"]))))


def chart(title: str, drawing: Any, description: str, width: Any = "stretch") -> None:
    """An Altair chart. `description` is what a screen reader says in its place."""
    from attention_core.figures.charts.base import to_spec

    exports().figures[title] = lambda: drawing
    st.vega_lite_chart(spec=to_spec(drawing), width=width, alt=description, key=f"{state.current().name}.chart.{title}")


def table(title: str, frame: pd.DataFrame, columns: Mapping[str, Any] | None = None, **options: Any) -> None:
    """A sortable table. `columns` gives the heading or the column_config of each column to show."""
    exports().tables[title] = lambda: frame.drop(columns="link", errors="ignore")
    order = columns and list(columns)
    st.dataframe(frame, hide_index=True, column_config=columns, column_order=order, alt=title, **options)


def offer(title: str, frame: pd.DataFrame) -> None:
    """A table for Export alone: the numbers behind a chart."""
    exports().tables[title] = lambda: frame


def csv_table(title: str, frame: pd.DataFrame, columns: Mapping[str, Any], **options: Any) -> None:
    """A table with its own download. The grid's built-in one does not guard against formulas."""
    table(title, frame, columns, **options)
    content = exports().tables[title]
    name = f"{slug(title)}.csv"
    st.download_button("CSV", lambda: to_csv(content()), name, key=name, on_click="ignore", icon=":material/download:")


def slug(title: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", title.lower()).strip("-.") or "figure"


def decimals(label: str, digits: int = 3, **options: Any) -> Any:
    """A column of numbers for `table`."""
    return st.column_config.NumberColumn(label, format=f"%.{digits}f", **options)


def code(snippet: Callable[[], str], *functions: Callable[..., Any]) -> None:
    """A script that reproduces the page's numbers, and the source of the functions that ran."""
    fold = st.expander("Show the code", icon=":material/code:", key="show_code", on_change="rerun")
    if not fold.open:
        return
    fold.caption("Run this to get the numbers on this page:")
    fold.code(snippet(), wrap_lines=True)
    for function in functions:
        fold.caption(f"The function that ran, from `{function.__module__}`:")
        fold.code(inspect.getsource(function))


def mount(view: str, key: str, data: Mapping[str, Any], on_event: OnEvent | None) -> None:
    key = f"{state.current().name}.view.{key}"  # never the key of a control

    def handle() -> None:
        event = st.session_state[key].get("event")
        if on_event and event is not None:
            on_event(event)

    # Registered on every use, because each runtime has its own registry; the same definition is a no-op.
    component = st.components.v2.component(f"attention_lab_{view}", js=_script(view), isolate_styles=False)
    component(key=key, data=assets.encode(data), on_event_change=handle)


def digest(data: object) -> str:
    return f"{zlib.crc32(repr(data).encode()):08x}"


@cache
def _script(view: str) -> str:
    return f"{assets.script(view, 'streamlit')}\nexport default component(create{view.title()});"


def _still(chart_name: str, figure: object) -> Any:
    from attention_core.figures.charts import stills

    return getattr(stills, chart_name)(figure)
