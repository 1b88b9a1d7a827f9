"""Sparse attention: only the pairs that a pattern allows."""

import streamlit as st

from attention_core import attend, kernels
from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import Scale
from attention_core.kernels import patterned, plain
from attention_core.phrases import say
from attention_core.text.maps import map_of_trace
from attention_core.ui import prose
from attention_core.ui.screens.efficient_attention.explaining import explain, gap, random_qkv
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import at_once
from attention_core.ui.widgets import controls, mask_picker, show

_WIDTH = 16


def draw() -> None:
    picture, choosing = st.columns(2, gap="medium")
    with choosing:
        verdict = st.empty()
        with controls.row():
            n = controls.steps("n", say("Length, n"), (64, 128, 256, 512), 256, width=200)
            seed = controls.seed()
        picked = mask_picker.pick_mask(n, ["window", "strided"], ["causal"], {"window": 16, "stride": 16})
        if not state.current().shown["patterns"] or picked is None:
            prose.halt(
                say("Choose at least one pattern to allow. Without one, every pair is scored, and nothing is saved.")
            )
    inputs, mask = random_qkv(n, _WIDTH, seed), serving.answer(picked)
    q, k, v = map(serving.answer, inputs)
    exact, output = attend(q, k, v, mask), serving.settled(at_once(kernels.sparse, *inputs, picked))
    scored = patterned.pairs_scored(mask, n, n)
    with picture:
        shown = map_of_trace(exact, [str(i) for i in range(n)])
        scale = Scale.fitting("weights", shown.values, log=True)
        show.figure(HeadFigure("sparse", say("Sparse weights"), shown, scale, lines=False, sentence=False), lead=True)
    with verdict:
        prose.takeaway(
            say(
                "The mask allows {allowed} of {pairs} pairs. Working in small blocks, the kernel scores only "
                "{scored} ({share}). Its output differs from ordinary masked attention by at most {gap}.",
                allowed=f"{exact.allowed.sum():,}",
                pairs=f"{n * n:,}",
                scored=f"{scored:,}",
                share=f"{scored / n**2:.0%}",
                gap=gap(serving.answer(output), exact.output),
            )
        )
    explain("sparse", output, plain.sparse)
