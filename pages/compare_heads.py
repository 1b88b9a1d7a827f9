"""Heads, sentences and models side by side."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import streamlit as st

from attention_core import analysis
from attention_core.text.alignment import jensen_shannon
from attention_core.ui import prose
from attention_core.ui.screens.compare_heads import panels, questions
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, examples, measures, show, snippets

summary, pictures, options = st.container(), st.container(), controls.row()
with options:
    count, other = panels.pick_count()
with pictures:
    slots = panels.slots_for(count)
    chosen = panels.pick_panels(slots[:count])
with options:
    view = measures.pick_view(chosen[0].card, is_aligned=True)
prose.small(view.note)
examples.offer()

maps = [view.of(panel.run, panel.key, *panel.head) for panel in chosen]
question = questions.pick_question(chosen[0], chosen[1])
words = questions.words_asked_about(question, chosen[0])
with serving.room_to_draw(panels.bytes_to_draw(chosen)):
    reading = panels.draw_maps(chosen, analysis.compare_heads(*maps), view, slots, other, words)
with summary:
    prose.takeaway(reading)
answer = questions.answer(question, chosen[0], chosen[1])

show.code(
    lambda: snippets.script(
        snippets.MODEL_IMPORTS,
        *(line for panel in chosen for line in panel.source(view)),
        f"comparison = analysis.compare_heads({', '.join(f'map_{panel.letter.lower()}' for panel in chosen)})",
        f"print(comparison.divergence(0, {other}))",
        result=answer or f"comparison.difference(0, {other}).values",
    ),
    jensen_shannon,
)
