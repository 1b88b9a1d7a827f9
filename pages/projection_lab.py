"""Q, K and V as three learned views of the same tokens."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

from operator import matmul

import streamlit as st

import attention_core as ac
from attention_core.experiments.presets import Projection
from attention_core.figures.projection import ProjectionFigure
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.projection_lab import inputs
from attention_core.ui.screens.projection_lab.mistakes import mistakes
from attention_core.ui.visit import state
from attention_core.ui.visit.calls import at_once, given
from attention_core.ui.widgets import controls, show

first, second = st.container(), st.container()
with controls.row():
    start, remark = inputs.pick_example()
    shows_mistakes = controls.toggle("mistakes", say("Common mistakes"))
below = st.container()
editors = inputs.editors_for(start)
editors.draw()
editors.paste_box()

mistakes_lead = shows_mistakes and state.latest("tour") == "mistakes"
with second, prose.errors_in(second):
    tokens = tuple(editors.tokens("tokens"))
    figure = ProjectionFigure(Projection(tokens, **editors.values()), remark)
    show.figure(figure, lead=not mistakes_lead)
if shows_mistakes:
    with first if mistakes_lead else below:
        mistakes(figure.trace, tokens, mistakes_lead)

prose.in_depth("projection_lab", "Why three matrices?")
x, *matrices = (given(name, editors.values()[name]) for name in ("x", "wq", "wk", "wv"))
attending = at_once(ac.attend, *(at_once(matmul, x, each) for each in matrices)).named("trace")
show.code(attending.attribute("output"), ac.attend)
