"""Who may look at whom."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import numpy as np
import streamlit as st

import attention_core as ac
from attention_core import masks
from attention_core.experiments import masking
from attention_core.figures.mask_painter import MaskFigure
from attention_core.figures.table import Tables
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.masks import inputs, leak_test, painter
from attention_core.ui.shell.lessons import questions
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import at_once
from attention_core.ui.widgets import examples, mask_picker, show, stages

picture, rules, given = st.container(), st.container(), st.container()
with given, prose.errors_in(given):
    example = inputs.ask()
    examples.offer()
tokens, n = example.tokens, len(example.tokens)

with rules, prose.errors_in(rules):
    picked = mask_picker.pick_mask(n, [], ["causal"])
rule = picked or at_once(masks.from_array, at_once(np.full, (n, n), True))
unpainted = serving.answer(rule)
painted = painter.painted_cells(unpainted.matrix(n))
mask = masking.with_cells_painted(unpainted, n, painter.within(n, painted))

with picture, prose.errors_in(given):
    figure = MaskFigure(tokens, ac.attend(*example.qkv, mask, example.scale), unpainted.matrix(n), painted)
    show.figure(figure, lead=True)
    if questions.is_covered():
        with st.container(key="given"):
            show.draft(figure.inputs())

leaks, sides = st.columns([3, 4], gap="medium")
with leaks:
    leak_test.draw(example, mask)
with sides:
    st.subheader(say("Encoder and decoder"), anchor=False)
    encoder, decoder = (ac.attend(*example.qkv, each, example.scale) for each in (None, masks.causal()))
    tables = [
        stages.weights_table(encoder, tokens, tokens, id="encoder", title=say("Encoder"), note=say("sees everything")),
        stages.weights_table(
            decoder, tokens, tokens, id="decoder", title=say("Decoder"), note=say("sees only the past")
        ),
    ]
    show.figure(Tables(*tables))

prose.in_depth("masks", "How a mask works")
show.code(painter.step_by_step(figure, rule), ac.attend, masking.leaks)
