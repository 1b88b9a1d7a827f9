"""Putting figures, tables and code on the page. Whatever is shown is also offered under Export."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import streamlit as st

from attention_core.figures.fields import digest
from attention_core.figures.figure import Choice, Figure, exports_of
from attention_core.figures.head import HeadFigure, Zoom
from attention_core.io.tables import to_csv
from attention_core.languages import ENGLISH
from attention_core.phrases import in_english, recalled, said, said_within, say, speaking
from attention_core.ui import prose
from attention_core.ui.visit import scripts, serving, state
from attention_core.ui.visit.calls import Call
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.visit.keeper import mount

if TYPE_CHECKING:
    import pandas as pd


def figure(shown: Figure[*Choice], on_choice: Callable[[*Choice], None] | None = None, lead: bool = False) -> None:
    """Draw it, and offer it under Export. `lead` marks the main picture of the page.

    `on_choice` hears what `choice_in` gives. Several acts may come in one run, so it must build on `state.latest`.
    """
    if isinstance(shown, HeadFigure):  # its zoom is part of the page's state, with no help from the page
        shown = cast("Figure[*Choice]", replace(shown, zoom=zoom_of(shown)))
    offer(shown)
    draft(shown, on_choice, lead)


def offer(*figures: Figure) -> None:
    """Only under Export, as for what lies in a shut fold."""
    for export in exports_of(*figures):
        exports().add(export)


def draft(shown: Figure[*Choice], on_choice: Callable[[*Choice], None] | None = None, lead: bool = False) -> None:
    """Only on the page, as for a result that is still growing. An id can be drawn once in a run."""
    data, choice_in = {"selectable": bool(on_choice)} | shown.data(), shown.choice_in
    if "shows" not in data:
        data["shows"] = digest([digest(each) for each in data.values()])  # tells one painting from the next
    mount(shown.view, shown.id, data, on_choice and (lambda event: on_choice(*choice_in(event))), lead)


def zoom_of(figure: HeadFigure) -> Zoom | None:
    if not (figure.zoom_name and state.is_chosen(figure.zoom_name)):
        return None

    def checked(text: str) -> str:
        return text if not text or Zoom.parse(text) else ""

    text = state.read(figure.zoom_name, "", checked, say("a part of the matrix"))
    return Zoom.parse(text) if text else None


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
    titles = {name: each.get("label") if isinstance(each, dict) else each for name, each in (columns or {}).items()}
    exports().wording[id] = titles, worded
    shown = (
        frame.assign(**{name: frame[name].map(recalled, na_action="ignore") for name in worded}) if worded else frame
    )
    order, headings = columns and list(columns), columns and said_within(dict(columns))
    st.dataframe(shown, hide_index=True, column_config=headings, column_order=order, alt=said(title), **options)


def csv_table(id: str, title: str, frame: pd.DataFrame, columns: Mapping[str, Any], **options: Any) -> None:
    """A table with its own download. The grid's built-in one does not guard against formulas."""
    table(id, title, frame, columns, **options)
    content, notes = exports().tables[id].make, exports().notes
    name = f"{slug(title)}.csv"
    st.download_button(
        "CSV",
        partial(serving.host.exporter.file, lambda: to_csv(content(), notes)),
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


def code(result: Call[Any], *functions: Callable[..., Any], printed: Sequence[Call[Any]] = ()) -> None:
    """The script of the calls that gave the page's numbers, and the source of these functions."""
    fold = prose.expander(say("Show the code"), "code", "show_code")
    if not fold.open:
        return
    fold.caption(say("Run this to get the numbers on this page:"))
    with speaking(ENGLISH):
        script = scripts.script(result, *printed)
    fold.code(script, wrap_lines=True)
    for function in functions:
        fold.caption(say("How it is computed, from `{module}`:", module=function.__module__))
        fold.code(inspect.getsource(function))
