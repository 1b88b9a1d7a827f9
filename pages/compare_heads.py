"""Heads, sentences and models side by side."""

import streamlit as st

from attention_core import analysis
from attention_core.text.alignment import jensen_shannon
from attention_core.ui import prose
from attention_core.ui.app import ensure_frame
from attention_core.ui.screens.compare_heads.panels import LETTERS, Panel, draw_maps, pick_panel
from attention_core.ui.screens.compare_heads.questions import QUESTIONS
from attention_core.ui.widgets import controls, measures, show, snippets

ensure_frame(__file__)

options = controls.row()
with options:
    count = int(
        controls.segments("panels", "Panels", {"2": "2", "3": "3", "4": "4"}, "2", resets=("row", "column", "minus"))
    )
    other = 1
    if count > 2:
        other = LETTERS.index(
            controls.segments("minus", "Difference", {letter: f"{letter} − A" for letter in LETTERS[1:count]}, "B")
        )

per_row = 2 if count == 3 else 3
slots = [slot for _ in range(count // per_row + 1) for slot in st.columns(per_row, gap="medium")]
panels: list[Panel] = []
for letter, slot in zip(LETTERS[:count], slots, strict=False):
    with slot, prose.errors_in(slot):
        panels.append(pick_panel(letter, panels[0] if panels else None))
with options:
    view = measures.pick_view(panels[0].card, is_aligned=True)
    prose.small(measures.NOTES[view.measure])

comparison = analysis.compare_heads(*(view.of(panel.run, panel.key, *panel.head) for panel in panels))
draw_maps(panels, comparison, view, slots, other)

question = controls.segments(
    "question", "Ask of every head", {name: title for name, (title, _) in QUESTIONS.items()}, "change"
)
answer = QUESTIONS[question][1](panels[0], panels[1])

show.code(
    lambda: snippets.script(
        snippets.MODEL_IMPORTS,
        *(line for panel in panels for line in panel.source(view)),
        f"comparison = analysis.compare_heads({', '.join(f'map_{panel.letter.lower()}' for panel in panels)})",
        f"print(comparison.divergence(0, {other}))",
        result=answer or f"comparison.difference(0, {other}).values",
    ),
    jensen_shannon,
)
