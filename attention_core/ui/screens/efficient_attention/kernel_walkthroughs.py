"""The four efficient kernels at work, each with its code."""

import numpy as np
import streamlit as st

from attention_core import AttentionTrace, attend, kernels, masks
from attention_core.experiments import kernel_demos
from attention_core.figures.charts import curves
from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import UNIT, Scale
from attention_core.figures.table import Table
from attention_core.kernels import patterned, plain
from attention_core.text.maps import map_of_trace
from attention_core.ui import prose
from attention_core.ui.visit import state
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, mask_picker, show, snippets, stages

_IMPORTS = "from attention_core import kernels, masks\nfrom attention_core.experiments import kernel_demos"


def _inputs(n: int, width: int, seed: int, spread: float = 1.0) -> str:
    return f"q, k, v = kernel_demos.random_qkv({n}, {width}, {seed}, {spread})"


def _gap(output: np.ndarray, exact: AttentionTrace) -> str:
    return f"{np.abs(output - exact.output).max():.0e}"


def flash() -> None:
    n, width = 12, 4
    with controls.row():
        tile = controls.slider("tile", "Tile", 2, 6, 4, resets=("step",), width=140)
        is_causal = controls.toggle("causal", "Causal mask", True, resets=("step",))
        seed = controls.seed()
        q, k, v = kernel_demos.random_qkv(n, width, seed)
        mask = masks.causal() if is_causal else None
        steps = kernel_demos.flash_steps(q, k, v, mask, tile)
        most_telling = int(np.argmax([step.rises for step in steps]))
        index = controls.slider("step", "Step", 1, len(steps), most_telling + 1, width=320) - 1
    step, exact, names = steps[index], attend(q, k, v, mask), [str(i) for i in range(n)]
    news = "No row meets a larger score, so the new terms are simply added."
    if np.isneginf(step.largest_before).all():
        news = "These are their first keys."
    elif step.rises:
        news = f"In {step.rises} of {len(step.rows)} rows a larger score turns up, so the sums so far shrink to match."
    prose.takeaway(f"Queries {step.rows[0]} to {step.rows[-1]} meet keys {step.keys[0]} to {step.keys[-1]}. {news}")
    scores, sums = st.columns([6, 5], gap="small")
    with scores:
        cells = [(row, key) for row in step.rows for key in step.keys]
        note = f"only the outlined tile is in memory; {(-(-n // tile)) ** 2 - len(steps)} tiles are skipped"
        show.matrices("scores", [Table("scores", "Scores", exact.logits, names, names, note, marked=cells, digits=1)])
    with sums:
        rows = [names[row] for row in step.rows]
        running = np.concatenate([step.largest_before, step.largest, step.total], axis=1)
        show.matrices(
            "running",
            [
                Table(
                    "running",
                    "Running",
                    running,
                    rows,
                    ["max before", "max now", "sum"],
                    "of exp(score − max)",
                    column_role="muted",
                ),
                Table("so_far", "Output so far", step.output, rows, scale=Scale("signed", -3, 3)),
                Table("exact", "Exact output", exact.output[step.rows], rows, scale=Scale("signed", -3, 3)),
            ],
        )
        output = kernels.flash(q, k, v, mask, tile=tile)
        prose.small(f"After the last step, it differs from plain attention by at most {_gap(output, exact)}.")
    exports().add_array("output", "Output", output)
    prose.lesson("efficient_attention", "flash")
    result = f"kernels.flash(q, k, v, {'masks.causal()' if is_causal else None}, tile={tile})"
    show.code(
        lambda: snippets.script(_IMPORTS, _inputs(n, width, seed), result=result),
        plain.flash,
        plain.RunningSoftmax,
    )


def sparse() -> None:
    choosing, picture = st.columns(2, gap="medium")
    with choosing:
        with controls.row():
            n = controls.steps("n", "Length, n", (64, 128, 256, 512), 256, width=200)
            seed = controls.seed()
        picked = mask_picker.pick_mask(n, ["window", "strided"], ["causal"], {"window": 16, "stride": 16})
        if not state.current().shown["patterns"] or picked.mask is None:
            prose.halt("Choose at least one pattern to look at. Without one, nothing is sparse.")
        q, k, v = kernel_demos.random_qkv(n, 16, seed)
        exact, output = attend(q, k, v, picked.mask), kernels.sparse(q, k, v, picked.mask)
        scored = patterned.pairs_scored(picked.mask, n, n)
        prose.takeaway(
            f"The mask allows {exact.allowed.sum():,} of {n * n:,} pairs. The kernel scores {scored:,} "
            f"({scored / n**2:.0%}), in small blocks, and "
            f"differs from masked attention by at most {_gap(output, exact)}."
        )
        prose.lesson("efficient_attention", "sparse")
    with picture:
        shown = map_of_trace(exact, [str(i) for i in range(n)])
        show.head(
            HeadFigure(
                "sparse",
                "Sparse weights",
                shown,
                Scale.fitting("weights", shown.values, log=True),
                lines=False,
                sentence=False,
                height=470,
            ),
        )
    exports().add_array("output", "Output", output)
    show.code(
        lambda: snippets.script(_IMPORTS, _inputs(n, 16, seed), result=f"kernels.sparse(q, k, v, {picked.source})"),
        plain.sparse,
    )


def linear() -> None:
    n, width = 24, 16
    with controls.row():
        spread = controls.slider("spread", "Size of Q and K (sharpness)", 0.25, 3.0, 1.5, step=0.25, width=240)
        is_causal, seed = controls.toggle("causal", "Causal mask"), controls.seed()
    q, k, v = kernel_demos.random_qkv(n, width, seed, spread)
    exact, output = attend(q, k, v, masks.causal() if is_causal else None), kernels.linear(q, k, v, causal=is_causal)
    error = kernel_demos.relative_error(output, exact.output)
    prose.takeaway(f"On the same Q, K and V, linear attention's output is {error:.0%} away from softmax's.")
    softmax = map_of_trace(exact, [str(i) for i in range(n)])
    implied = type(softmax)(kernel_demos.linear_weights(q, k, is_causal), softmax.rows, softmax.rows, softmax.allowed)
    scale, slots = Scale.fitting("weights", softmax.values, implied.values), st.columns(3, gap="medium")
    pair = [("softmax", "Softmax weights", softmax), ("linear", "Linear weights", implied)]
    for (id, title, shown), slot in zip(pair, slots, strict=False):
        with slot:
            st.markdown(f"**{title}**")
            show.head(HeadFigure(id, title, shown, scale, lines=False, sentence=False, link="linear", height=330))
    with slots[2]:
        errors = kernel_demos.linear_error(n, width, is_causal, seed)
        drawing = curves.lines(
            errors, ("spread", "size of Q and K"), ("error", "relative error"), "method", marker=spread, height=260
        )
        show.chart(
            "error",
            "Error against softmax",
            drawing,
            "The error of linear attention, beside that of a plain average of the values",
        )
    exports().add_array("output", "Output", output)
    exports().add_table("error", "Error against softmax", errors)
    prose.lesson("efficient_attention", "linear")
    show.code(
        lambda: snippets.script(
            _IMPORTS, _inputs(n, width, seed, spread), result=f"kernels.linear(q, k, v, causal={is_causal})"
        ),
        plain.linear,
        plain.feature_map,
    )


def cache() -> None:
    with controls.row():
        n, seed = controls.slider("tokens", "Tokens written", 2, 12, 8, width=320), controls.seed()
    q, k, v = (x[:n] for x in kernel_demos.random_qkv(12, 8, seed))
    decoded, exact = kernels.decode(q, k, v), attend(q, k, v, masks.causal())
    prose.takeaway(
        f"The newest token needs only its own row. For {n} tokens the cache scores {decoded.pairs_with_cache} pairs "
        f"instead of {decoded.pairs_without_cache}, and differs from full causal attention by at most "
        f"{_gap(decoded.output, exact)}."
    )
    weights, picture = st.columns([3, 2], gap="medium")
    with weights:
        names, newest = [str(i) for i in range(n)], [(n - 1, key) for key in range(n)]
        show.matrices(
            "weights",
            [
                stages.weights_table(
                    exact, names, names, note="the outlined row is the only new work", marked=newest, scale=UNIT
                )
            ],
        )
    with picture:
        drawing = curves.lines(
            kernel_demos.cache_work(128),
            ("tokens", "tokens written"),
            ("pairs", "pairs scored so far"),
            "method",
            log="xy",
            points=False,
            marker=n,
            ticks=(1, 4, 16, 64),
            height=250,
        )
        show.chart("work", "Work saved by the cache", drawing, "Pairs scored so far, with and without a cache")
    exports().add_array("output", "Output", decoded.output)
    prose.lesson("efficient_attention", "cache")
    show.code(
        lambda: snippets.script(
            _IMPORTS, _inputs(12, 8, seed), result=f"kernels.decode(q[:{n}], k[:{n}], v[:{n}]).output"
        ),
        plain.decode,
    )
