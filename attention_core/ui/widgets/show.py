"""Putting figures, tables and code on the page. Whatever is shown is also offered under Export."""

from __future__ import annotations

import inspect
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import streamlit as st

from attention_core.figures.grid import GridFigure
from attention_core.figures.head import HeadFigure, Zoom
from attention_core.figures.table import Table
from attention_core.io.tables import matrix_frame, to_csv
from attention_core.languages import ENGLISH
from attention_core.phrases import in_english, recalled, said, said_within, say, speaking
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.visit.keeper import mount

if TYPE_CHECKING:
    import pandas as pd

OnEvent = Callable[[dict[str, Any]], None]


def matrices(
    key: str, tables: Sequence[Table], on_select: Callable[[str, int, int], None] | None = None, lead: bool = False
) -> None:
    for table in tables:
        exports().figures[table.id] = Offer(table.title, partial(_still, "table_chart", table))
        exports().add_matrix(table.id, table.title, table.values, table.rows, table.column_labels)
    data = [table.data() for table in tables]
    handler: OnEvent | None = on_select and (lambda event: on_select(event["table"], event["row"], event["column"]))
    fields = {"tables": data, "selectable": bool(on_select), "shows": digest(data), "masked": say("masked")}
    mount("matrices", key, fields, handler, lead)


def head(
    figure: HeadFigure, on_pin: Callable[[int | None, int | None], None] | None = None, lead: bool = False
) -> None:
    """Its zoom is part of the page's state, with no help from the page."""
    figure = replace(figure, zoom=zoom_of(figure))
    title, shown = figure.title, figure.map
    stills = {"head": say("{title}: heatmap", title=title)}
    if figure.picture is not None:
        stills = {"picture": say("{title}: over the input", title=title)} | stills
    elif figure.scale.scheme == "weights" and figure.sentence:
        stills["lines"] = say("{title}: lines", title=title)
        stills["sentence"] = say("{title}: shaded sentence", title=title)
    for style, name in stills.items():
        exports().figures[f"{figure.id}.{style}"] = Offer(name, partial(_still, f"{style}_chart", figure))
    exports().add_matrix(figure.id, title, shown.values, shown.rows.labels, shown.columns.labels)
    exports().tables[figure.id] = Offer(
        title, lambda: matrix_frame(figure.for_table(), shown.rows.labels, shown.columns.labels)
    )
    if figure.is_zoomed:
        exports().left_out.append(say("The CSV and the NPZ leave out the zoom: they hold the whole matrix."))
    mount("head", figure.id, figure.data(), on_pin and (lambda event: on_pin(event["row"], event["column"])), lead)


def zoom_of(figure: HeadFigure) -> Zoom | None:
    if not (figure.zoom_name and state.is_chosen(figure.zoom_name)):
        return None

    def checked(text: str) -> str:
        return text if not text or Zoom.parse(text) else ""

    text = state.read(figure.zoom_name, "", checked, say("a part of the matrix"))
    return Zoom.parse(text) if text else None


def grid(
    figure: GridFigure, on_select: Callable[[int], None] | None = None, view: str = "head-grid", lead: bool = False
) -> None:
    exports().figures[figure.id] = Offer(figure.title, partial(_still, "grid_chart", figure))
    if figure.values is not None:
        exports().add_array(figure.id, figure.title, figure.values.numbers)
    data = figure.data() | {"view": view, "selectable": bool(on_select or figure.feeds)}
    mount("grid", figure.id, data, on_select and (lambda event: on_select(int(event["index"]))), lead)


def table(
    id: str,
    title: str,
    frame: pd.DataFrame,
    columns: Mapping[str, Any] | None = None,
    worded: Sequence[str] = (),
    **options: Any,
) -> None:
    """A sortable table. `columns` gives the heading or the column_config of each column to show.

    The cells of the columns in `worded` are our own words. They are translated on screen, and exported in English.
    """
    exports().tables[id] = Offer(title, lambda: frame.drop(columns="link", errors="ignore"))
    shown = (
        frame.assign(**{name: frame[name].map(recalled, na_action="ignore") for name in worded}) if worded else frame
    )
    order, headings = columns and list(columns), columns and said_within(dict(columns))
    st.dataframe(shown, hide_index=True, column_config=headings, column_order=order, alt=said(title), **options)


def csv_table(id: str, title: str, frame: pd.DataFrame, columns: Mapping[str, Any], **options: Any) -> None:
    """A table with its own download. The grid's built-in one does not guard against formulas."""
    table(id, title, frame, columns, **options)
    content = exports().tables[id].make
    name = f"{slug(title)}.csv"
    st.download_button(
        "CSV",
        partial(serving.host.exporter.file, lambda: to_csv(content())),
        name,
        key=name,
        on_click="ignore",
        icon=":material/download:",
    )


def slug(title: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", in_english(title).lower()).strip("-.") or "figure"


def decimals(label: str, digits: int = 3, **options: Any) -> Any:
    """A column of numbers for `table`."""
    return st.column_config.NumberColumn(label, format=f"%.{digits}f", **options)


def code(snippet: Callable[[], str], *functions: Callable[..., Any]) -> None:
    """A script that reproduces the page's numbers, and the source of the functions that ran."""
    fold = prose.expander(say("Show the code"), "code", "show_code")
    if not fold.open:
        return
    fold.caption(say("Run this to get the numbers on this page:"))
    with speaking(ENGLISH):
        script = snippet()
    fold.code(script, wrap_lines=True)
    for function in functions:
        fold.caption(say("How it is computed, from `{module}`:", module=function.__module__))
        fold.code(inspect.getsource(function))


def digest(data: object) -> str:
    return f"{zlib.crc32(repr(data).encode()):08x}"


def _still(chart_name: str, figure: object) -> Any:
    from attention_core.figures.charts import stills

    return getattr(stills, chart_name)(figure)
