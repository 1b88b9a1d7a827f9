"""Heads, sentences and models side by side."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import streamlit as st

from attention_core import analysis
from attention_core.text.alignment import Comparison, jensen_shannon
from attention_core.ui import prose
from attention_core.ui.screens.compare_heads import panels, questions
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import call
from attention_core.ui.widgets import controls, examples, measures, show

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

comparing = (
    call(analysis.compare_heads, *(panel.mapping(view) for panel in chosen)).run_in("each time").named("comparison")
)
question = questions.pick_question(chosen[0], chosen[1])
words = questions.words_asked_about(question, chosen[0])
with serving.room_to_draw(panels.bytes_to_draw(chosen)):
    reading = panels.draw_maps(chosen, serving.answer(comparing), view, slots, other, words)
with summary:
    prose.takeaway(reading)
answer = questions.answer(question, chosen[0], chosen[1])

difference = call(Comparison.difference, comparing, 0, other).attribute("values")
show.code(answer or difference, jensen_shannon, printed=[call(Comparison.divergence, comparing, 0, other)])
