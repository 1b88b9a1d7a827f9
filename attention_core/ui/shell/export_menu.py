"""Export: the figures, numbers and files that the page has offered."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

import streamlit as st

from attention_core.io import tables
from attention_core.ui import prose
from attention_core.ui.visit.exports import Exports, Offer
from attention_core.ui.widgets import show

T = TypeVar("T")


def export_menu(offered: Exports, page: str) -> None:
    from attention_core.figures.charts import files

    if not (offered.figures or offered.tables):
        st.caption("There is nothing to export until the page shows a result.")
    if offered.figures:
        figure = _choose("Figure", offered.figures)
        drawing = figure.make()
        formats = files.legible_formats(drawing)
        with st.container(horizontal=True):
            for suffix in formats:
                download(suffix.upper(), f"{show.slug(figure.title)}.{suffix}", partial(files.render, drawing, suffix))
        if formats != files.FORMATS:
            st.caption(
                "This server has no font for some of these labels, so PDF and PNG would show boxes. "
                "SVG keeps them as text, which your own fonts draw."
            )
    if offered.tables:
        table = _choose("Numbers", offered.tables)
        with st.container(horizontal=True):
            download("CSV", f"{show.slug(table.title)}.csv", lambda: tables.to_csv(table.make()))
            download("All the numbers as NPZ", f"{page}.npz", offered.to_npz)
    for file_name, file in offered.files.items():
        download(file.title, file_name, file.make)
    for sentence in dict.fromkeys(offered.left_out):
        prose.small(sentence)


def _choose(label: str, offers: Mapping[str, Offer[T]]) -> Offer[T]:
    return offers[st.selectbox(label, list(offers), format_func=lambda id: offers[id].title)]


def download(label: str, file_name: str, content: Callable[[], bytes]) -> None:
    st.download_button(label, content, file_name, on_click="ignore", icon=":material/download:")
