"""The home page. It uses neither Altair nor pandas, so that a fresh server paints it at once."""

import streamlit as st

from attention_core.attention import attend
from attention_core.experiments import presets
from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import UNIT
from attention_core.text.maps import map_of_trace
from attention_core.ui import prose
from attention_core.ui.shell import tour
from attention_core.ui.visit import record
from attention_core.ui.visit.sitemap import LABS, MODELS, PAGES
from attention_core.ui.widgets import controls, readings, show, snippets
from attention_core.ui.widgets.pins import Pin


def home() -> None:
    words, picture = st.columns([2, 3], gap="large")
    with words:
        prose.lesson("home", "Welcome")
        st.button(
            "Resume the tour" if record.stop() else "Take the guided tour",
            on_click=tour.go_to,
            args=(record.stop() or "why",),
            type="primary",
            icon=":material/tour:",
        )
    with picture:
        strength = controls.slider(
            "strength", "Planted pull between related words", 0.0, 12.0, presets.VISIBLE_STRENGTH
        )
        example = presets.planted(strength)
        trace = attend(*example.project())
        shown = map_of_trace(trace, example.tokens)
        pin = Pin(shown, default_token=1)
        show.head(HeadFigure("head", "Planted relations", shown, UNIT, pinned=pin.cell, height=300), pin.store)
        origin = f"These relations are planted by hand (seed {presets.PLANTED_SEED}), not learned."
        prose.small(f"{readings.of_row(shown, pin.row)} {origin}")

    for section in (LABS, MODELS):
        st.subheader(section, anchor=False)
        entries = [entry for entry in PAGES.values() if entry.section == section]
        for start in range(0, len(entries), 4):
            for entry, column in zip(entries[start : start + 4], st.columns(4, border=True), strict=False):
                column.html(f'<a href="{entry.name}">{entry.title}</a>')
                column.caption(entry.summary)
    prose.in_depth("home", "Why attention?")
    show.code(lambda: snippets.attention(trace), attend)
