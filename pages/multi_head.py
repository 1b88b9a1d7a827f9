"""Split, attend, concatenate, project."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import numpy as np
import streamlit as st

from attention_core import masks, multihead
from attention_core.experiments.torch_check import run_in_pytorch
from attention_core.figures.multi_head import MultiHeadFigure
from attention_core.phrases import say, say_as
from attention_core.ui import prose
from attention_core.ui.screens.multi_head import picture, pytorch_check
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, show, snippets

stage = st.container()
with controls.row():
    heads = controls.number("heads", say("Heads"), 1, 8, 2, resets=("kv_heads",), width=125)
    width = controls.number("width", say("Width"), 1, 32, 8, width=125)
    n = controls.number("length", say("Length"), 1, 8, 4, width=125)
    kinds = {"self": say_as("self-attention", "Self"), "causal": say("Causal"), "cross": say("Cross")}
    kind = controls.segments("kind", say("Attention"), kinds, "self")
    m = controls.number("context", say("Other length"), 1, 8, 6, width=125) if kind == "cross" else n
    seed = controls.seed()
    with controls.folded():
        kv_heads = controls.number("kv_heads", say("Key/value heads"), 1, 8, heads)
        batch = controls.number("batch", say("Batch"), 1, 8, 1)

with stage, prose.errors_in(stage):
    weights = multihead.Weights.random(width, heads, kv_heads, seed)
    random = np.random.default_rng([seed, 1])
    x = random.standard_normal((batch, n, width))
    context = random.standard_normal((batch, m, width)) if kind == "cross" else None
    trace = multihead.multi_head(x, weights, context, masks.causal() if kind == "causal" else None)
    figure = MultiHeadFigure(trace, picture.words(n), picture.other_words(m) if kind == "cross" else picture.words(n))
    picture.draw(figure)
prose.small(
    say(
        "The vectors and matrices are random, so the words only name the rows. Shapes are (batch, length, width), or "
        "(batch, heads, length, width of a head) after the split. The picture shows the first sequence of the batch."
    )
)

if controls.toggle("pytorch", say("Check against `torch.nn.MultiheadAttention`")):
    theirs = serving.in_turn(
        ("multi-head", heads, width, n, m, batch, kv_heads, seed, kind),
        lambda: run_in_pytorch(trace, weights, is_causal=kind == "causal"),
    )
    pytorch_check.draw(figure, theirs)

picture.numbers(figure)
prose.in_depth("multi_head", "Why several heads?")
show.code(
    lambda: snippets.script(
        "import numpy as np\nfrom attention_core import masks, multihead",
        f"weights = multihead.Weights.random({width}, heads={heads}, kv_heads={kv_heads}, seed={seed})",
        f"random = np.random.default_rng([{seed}, 1])\nx = random.standard_normal({x.shape})",
        f"context = {None if context is None else f'random.standard_normal({context.shape})'}",
        result=f"multihead.multi_head(x, weights, context, {'masks.causal()' if kind == 'causal' else None}).output[0]",
    ),
    multihead.multi_head,
)
