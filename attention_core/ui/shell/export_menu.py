"""Export: the figures, numbers and files that the page has offered."""

from __future__ import annotations

import json
import mimetypes
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

import streamlit as st

from attention_core.errors import BusyError
from attention_core.figures.charts import files
from attention_core.figures.charts.base import Chart
from attention_core.io import tables
from attention_core.phrases import said, say
from attention_core.ui import prose
from attention_core.ui.visit import handing_over
from attention_core.ui.visit.exports import Exports, Offer
from attention_core.ui.visit.serving import host
from attention_core.ui.widgets import show

T = TypeVar("T")


def export_menu(offered: Exports, page: str) -> None:
    if not (offered.figures or offered.tables):
        st.caption(say("There is nothing to export until the page shows a result."))
    if offered.figures:
        _offer_figure(_choose("figure", say("Figure"), offered.figures), offered.notes)
    if offered.tables:
        table = _choose("numbers", say("Numbers"), offered.tables)
        with st.container(horizontal=True):
            download("CSV", f"{show.slug(table.title)}.csv", lambda: tables.to_csv(table.make(), offered.notes))
            download(say("All the numbers as NPZ"), f"{page}.npz", offered.to_npz)
    for file_name, file in offered.files.items():
        download(file.title, file_name, file.make)
    for sentence in dict.fromkeys(offered.left_out):
        prose.small(said(sentence))


def _choose(name: str, label: str, offers: Mapping[str, Offer[T]]) -> Offer[T]:
    titles = {id: said(offer.title) for id, offer in offers.items()}
    # The browser holds on to a label, so a menu whose labels change must become a new widget.
    key = f"export.{name}.{hash(tuple(titles.items()))}"
    return offers[st.selectbox(label, list(offers), format_func=titles.__getitem__, key=key)]


def _offer_figure(figure: Offer[Chart], notes: Sequence[str]) -> None:
    spec = files.for_paper(figure.make(), notes)
    formats, spec_bytes, no_room = files.legible_formats(spec), len(json.dumps(spec)), ""
    with st.container(horizontal=True):
        for suffix in formats:
            try:
                host.exporter.check_chart(spec_bytes, suffix)
            except BusyError as problem:
                no_room = no_room or said(problem)
                st.button(suffix.upper(), disabled=True, icon=":material/download:")
            else:
                _button(
                    suffix.upper(), f"{show.slug(figure.title)}.{suffix}", partial(host.exporter.chart, spec, suffix)
                )
    if no_room:
        prose.small(no_room)
    if formats != files.FORMATS:
        st.caption(
            say(
                "This server has no font for some of these labels, so PDF and PNG would show boxes. "
                "SVG keeps them as text, which your own fonts draw."
            )
        )


def download(label: str, file_name: str, content: Callable[[], bytes]) -> None:
    """A button whose file is made on the click, in its turn."""
    _button(label, file_name, partial(host.exporter.file, content))


def _button(label: str, file_name: str, content: Callable[[], bytes]) -> None:
    mime = mimetypes.guess_type(file_name)[0] or "application/octet-stream"

    def made() -> bytes:
        file = content()
        handing_over.keep_briefly(file, file_name, mime)
        return file

    st.download_button(said(label), made, file_name, mime, on_click="ignore", icon=":material/download:")
