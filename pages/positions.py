"""Attention is blind to order until it is told."""

from collections.abc import Callable

import numpy as np
import streamlit as st

import attention_core as ac
from attention_core import masks, positions
from attention_core.experiments import order
from attention_core.figures.charts import curves, geometry
from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import Scale
from attention_core.figures.table import Table
from attention_core.text.maps import map_of_matrix
from attention_core.ui import prose
from attention_core.ui.app import ensure_frame
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show, snippets, stages

ensure_frame(__file__)

IMPORTS = "from attention_core import positions\nfrom attention_core.experiments import order"
SIGNALS = {"none": "None", "sinusoids": "Sinusoids", "rope": "RoPE", "alibi": "ALiBi"}
function: Callable[..., object]
row = controls.row()
with row:
    topic = controls.segments(
        "topic", "Topic", {"shuffle": "Shuffle", "sinusoids": "Sinusoids", "rope": "RoPE", "alibi": "ALiBi"}, "shuffle"
    )

if topic == "shuffle":
    with row:
        signal, seed = controls.segments("signal", "Position signal", SIGNALS, "none"), controls.seed()
    found = order.shuffle(signal, seed)
    moved, shuffled = np.abs(found.difference).max(), [order.TOKENS[i] for i in found.order]
    verdict = (
        f"outputs move by up to {moved:.3f}: order now matters" if moved else "every word gets exactly the same output"
    )
    prose.takeaway(f"From “{' '.join(order.TOKENS)}” to “{' '.join(shuffled)}”, {verdict}.")
    scale = Scale.fitting("signed", 1.5 * found.original.output, 1.5 * found.shuffled.output)
    tables = [
        Table("original", "Output", found.original.output, order.TOKENS, note="in order", scale=scale),
        Table("shuffled", "Shuffled output", found.shuffled.output, shuffled, scale=scale),
        Table("difference", "Difference", found.difference, order.TOKENS, note="word by word", scale=scale),
    ]
    show.matrices("shuffle", tables)
    result, function = f"order.shuffle({signal!r}, {seed}).difference", order.with_positions

elif topic == "sinusoids":
    with row:
        n, width = (
            controls.slider("n", "Positions", 8, 128, 48, width=220),
            controls.steps("width", "Width", (8, 16, 32, 64), 32, width=220),
        )
    waves = positions.sinusoids(n, width)
    likeness = waves @ waves.T / (width / 2)
    prose.takeaway(
        f"The cosine between two positions' patterns is {likeness[0, 1]:.2f} for neighbours, "
        f"and {likeness[0, -1]:.2f} for {n - 1} apart."
    )
    pictures = (
        ("patterns", "The patterns", waves, ("position", "dimension")),
        ("likeness", "Cosine between positions", likeness, ("position", "position")),
    )
    for (id, title, values, axes), column in zip(pictures, st.columns(2), strict=True):
        with column:
            show.head(
                HeadFigure(
                    id,
                    title,
                    map_of_matrix(values),
                    Scale("signed", -1, 1),
                    title,
                    lines=False,
                    sentence=False,
                    axis_titles=axes,
                ),
            )
    result, function = f"positions.sinusoids({n}, {width})", positions.sinusoids

elif topic == "rope":
    with row:
        start = controls.slider("start", "Move both tokens", 0, 40, 2, width=240)
        offset = controls.slider("offset", "Offset between them", 0, 24, 3, width=240)
    q, k = order.turned_pair(start, start + offset)
    scores = order.score_by_offset(start)
    rotated, added = scores[scores["offset"] == offset]["score"]
    prose.takeaway(
        f"At positions {start} and {start + offset}, the score is {rotated:.3f} under RoPE "
        f"and {added:.3f} with sinusoids added. Move both tokens: only the second changes."
    )
    arrows, curve = st.columns([2, 3], gap="medium")
    with arrows:
        drawing = geometry.angle(q[None], k[None], [f"q at {start}"], [f"k at {start + offset}"], 0, 0, reach=1.3)
        show.chart(
            "turned",
            "One pair of dimensions, turned",
            drawing,
            "A query and a key, each turned by its position",
            "content",
        )
    with curve:
        drawing = curves.lines(
            scores,
            ("offset", "offset of the key"),
            ("score", "score of two equal vectors"),
            "signal",
            marker=offset,
            height=270,
        )
        show.chart(
            "offsets", "Score against offset", drawing, "The score against the offset, for RoPE and for added sinusoids"
        )
    exports().add_table("offsets", "Score against offset", scores)
    result, function = f"order.score_by_offset({start})", positions.rope

else:
    with row:
        heads = controls.slider("heads", "Heads", 1, 16, 8, resets=("head",), width=200)
        head = controls.slider("head", "Head", 0, heads - 1, 0, width=200)
    bias, names, silent = positions.alibi(8, heads)[head], [str(i) for i in range(8)], np.zeros((8, 1))
    trace = ac.attend(silent, silent, silent, masks.causal(), bias=bias)
    prose.takeaway(
        f"Head {head} takes {positions.alibi_slopes(heads)[head]:.4f} from a score for each step back. "
        f"With all scores equal, the last token gives itself {trace.weights[-1, -1]:.3f} "
        f"and the first {trace.weights[-1, 0]:.3f}."
    )
    tables = [
        Table("bias", "Bias", bias, names, names, "is added to the scores", Scale("signed", -6, 6)),
        stages.weights_table(trace, names, names, note="from the bias alone, causal"),
    ]
    show.matrices("alibi", tables)
    result, function = f"positions.alibi(8, {heads})[{head}]", positions.alibi

prose.lesson("positions", topic)
show.code(lambda: snippets.script(IMPORTS, result=result), function)
