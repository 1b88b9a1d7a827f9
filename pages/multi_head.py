"""Split, attend, concatenate, project."""

import numpy as np
import streamlit as st

from attention_core import masks, multihead
from attention_core.experiments.torch_check import run_in_pytorch
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.ui import prose
from attention_core.ui.app import ensure_frame
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, show, snippets, stages

ensure_frame(__file__)

with st.container(horizontal=True, vertical_alignment="bottom"):
    heads = controls.number("heads", "Heads", 1, 8, 2, resets=("kv_heads",), width=125)
    width = controls.number("width", "Width", 1, 32, 8, width=125)
    n = controls.number("length", "Length", 1, 8, 4, width=125)
    batch = controls.number("batch", "Batch", 1, 8, 1, width=125)
    kv_heads = controls.number("kv_heads", "Key/value heads", 1, 8, heads, width=125)
    seed = controls.seed()
    kind = controls.segments("kind", "Attention", {"self": "Self", "causal": "Causal", "cross": "Cross"}, "self")
    m = controls.number("context", "Other length", 1, 8, 6, width=125) if kind == "cross" else n

weights = multihead.Weights.random(width, heads, kv_heads, seed)
random = np.random.default_rng([seed, 1])
x = random.standard_normal((batch, n, width))
context = random.standard_normal((batch, m, width)) if kind == "cross" else None
trace = multihead.multi_head(x, weights, context, masks.causal() if kind == "causal" else None)
queries = [f"t{i + 1}" for i in range(n)]
keys = [f"c{j + 1}" for j in range(m)] if kind == "cross" else queries

sharing = (
    ""
    if kv_heads == heads
    else f" They share {kv_heads} key/value {'head: multi' if kv_heads == 1 else 'heads: grouped'}-query attention."
)
prose.takeaway(
    f"A width of {width} is cut into {heads} × {width // heads}. "
    f"The shape going in and coming out is {trace.output.shape}.{sharing}"
)
shapes, pictures = st.columns([2, 3], gap="medium")
with shapes, st.container(border=True):
    prose.working(stages.multi_head_shapes(trace))
with pictures:
    group = heads // kv_heads
    per_head = np.where(trace.heads.allowed[0], trace.heads.weights[0], np.nan)
    tables = [
        Table(
            f"head{h}",
            f"Head {h}",
            per_head[h],
            queries,
            keys,
            f"key/value head {h // group}" if group > 1 else "weights",
            UNIT,
            masked_text="0",
        )
        for h in range(heads)
    ]
    show.matrices("heads", tables)
    prose.small("The tables show the first sequence of the batch.")
show.matrices(
    "outputs",
    [
        Table(
            "joined", "Concatenated", trace.concatenated[0], queries, note="the heads' outputs, side by side", digits=2
        ),
        Table("output", "Projected", trace.output[0], queries, note="× Wo", digits=2),
        Table("normalised", "LayerNorm", trace.normalised[0], queries, note="of input + projected", digits=2),
    ],
)

if controls.toggle("pytorch", "Check against `torch.nn.MultiheadAttention`"):
    theirs = serving.in_turn(
        ("multi-head", heads, width, n, m, batch, kv_heads, seed, kind),
        lambda: run_in_pytorch(trace, weights, is_causal=kind == "causal"),
    )
    prose.takeaway(
        f"With the same weights, PyTorch's output differs by at most {np.abs(theirs.output - trace.output).max():.0e} "
        f"and its weights by {np.abs(theirs.per_head - trace.heads.weights).max():.0e}. It returns them averaged, "
        f"{theirs.averaged.shape}, unless you ask for each head's, {theirs.per_head.shape}. "
        "Its boolean mask is the opposite of ours."
    )
    show.matrices(
        "pytorch",
        [
            Table("averaged", "PyTorch, averaged", theirs.averaged[0], queries, keys, scale=UNIT),
            *(
                Table(f"torch{h}", f"PyTorch, head {h}", theirs.per_head[0, h], queries, keys, scale=UNIT)
                for h in range(heads)
            ),
            Table("ours", "Our mask", 1.0 * trace.heads.allowed[0, 0], queries, keys, "1: allowed", UNIT),
            Table("theirs", "PyTorch's mask", 1.0 * theirs.attn_mask, queries, keys, "1: blocked", UNIT),
        ],
    )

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
