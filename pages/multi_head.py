"""Split, attend, concatenate, project."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import streamlit as st

from attention_core import masks, multihead
from attention_core.experiments import presets
from attention_core.experiments.torch_check import run_in_pytorch
from attention_core.figures.multi_head import MultiHeadFigure
from attention_core.phrases import say, say_as
from attention_core.ui import prose
from attention_core.ui.screens.multi_head import picture, pytorch_check
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import at_once, call
from attention_core.ui.widgets import controls, show

stage = st.container()
with controls.row():
    heads = controls.number("heads", say("Heads"), 1, 8, 2, resets=("kv_heads",), width=125)
    width = controls.number("width", say("Width"), 1, 32, 8, width=125)
    n = controls.number("length", say("Length"), 1, 8, 4, width=125)
    kinds = {"self": say_as("self-attention", "Self"), "causal": say("Causal"), "cross": say("Cross")}
    kind = controls.segments("kind", say("Attention"), kinds, "self")
    m = controls.number("context", say("Second length"), 1, 8, 6, width=125) if kind == "cross" else n
    seed = controls.seed()
    with controls.folded():
        kv_heads = controls.number("kv_heads", say("Key/value heads"), 1, 8, heads)
        batch = controls.number("batch", say("Batch"), 1, 8, 1)

with stage, prose.errors_in(stage):
    weights = at_once(multihead.Weights.random, width, heads=heads, kv_heads=kv_heads, seed=seed).named("weights")
    sizes = {"batch": batch, "length": n, "width": width, "other_length": m if kind == "cross" else None}
    x, context = at_once(presets.random_sequences, **sizes, seed=seed).unpacked("x", "context")
    mask = at_once(masks.causal) if kind == "causal" else None
    attending = serving.settled(at_once(multihead.multi_head, x, weights, context, mask))
    trace = serving.answer(attending)
    figure = MultiHeadFigure(trace, picture.words(n), picture.other_words(m) if kind == "cross" else picture.words(n))
    picture.draw(figure)
prose.small(
    say(
        "The numbers here are random, so the words are only labels. Width is how many numbers each token "
        "has, and a batch is several sequences computed at once; the picture shows the first. Shapes are "
        "(batch, length, width), and after the split (batch, heads, length, width of a head)."
    )
)

if controls.toggle("pytorch", say("Check against `torch.nn.MultiheadAttention`")):
    theirs = serving.answer(call(run_in_pytorch, attending, weights, is_causal=kind == "causal"))
    pytorch_check.draw(figure, theirs)

picture.numbers(figure)
prose.in_depth("multi_head", "Why several heads?")
show.code(attending.attribute("output")[0], multihead.multi_head)
