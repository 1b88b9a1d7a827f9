"""Why scores are divided by the square root of d_k."""

import numpy as np
import streamlit as st

import attention_core as ac
from attention_core.experiments import scaling
from attention_core.figures.charts import curves
from attention_core.figures.grid import GridFigure
from attention_core.ui import prose
from attention_core.ui.app import ensure_frame
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, show, snippets

ensure_frame(__file__)

WIDTHS = {"five": scaling.WIDTHS, "table": scaling.TABLE_WIDTHS}
MEASURES = {
    "variance": ("Variance of the scores (dashed: theory)", "xy"),
    "entropy": ("Entropy of a row (dashed: ln n)", "x"),
    "largest weight": ("Largest weight in a row", "x"),
    "gradient": ("Size of the softmax gradient", "x"),
}

with controls.row():
    labels = {"five": "Five widths", "table": "The entropy table"}
    widths = WIDTHS[
        controls.segments("widths", "Preset", labels, "five", resets=("n", "temperature", "variance", "seed", "d_k"))
    ]
    options = {
        "n": controls.slider("n", "Tokens, n", 2, 32, 6, width=190),
        "temperature": controls.slider("temperature", "Temperature", 0.1, 5.0, 1.0, step=0.1, width=190),
        "variance": controls.slider("variance", "Variance of the inputs", 0.1, 4.0, 1.0, step=0.1, width=190),
        "seed": controls.seed(),
    }

draw, table = scaling.one_draw(widths, **options), scaling.entropy_table(widths, **options)
widest = table.iloc[-1]
prose.takeaway(
    f"At dₖ = {widths[-1]:,} a row's entropy is {widest['scaled']:.3f} with scaling and {widest['unscaled']:.3f} "
    f"without. One key alone would give 0, and all {options['n']} equally "
    f"ln {options['n']} = {np.log(options['n']):.3f}."
)
heatmaps, numbers = st.columns([2, 1], gap="medium")
with heatmaps:
    figure = GridFigure(
        "heatmaps",
        "Weights with and without scaling",
        [f"dₖ = {width}, {row}" for row in draw for width in widths],
        len(widths),
        np.concatenate(list(draw.values())),
        shared_scale=True,
        values=np.concatenate([table[row] for row in draw]),
        value_title="entropy",
        row_labels=list(draw),
        column_labels=[f"dₖ = {width}" for width in widths],
        note="In each square, rows are queries and columns are keys.",
        hint="Point at a square for its entropy.",
        largest=150,
    )
    show.grid(figure, view="scaling-grid")
with numbers:
    columns = {"d_k": "dₖ", "unscaled": show.decimals("Unscaled"), "scaled": show.decimals("Scaled")}
    st.caption("Mean row entropy of this one draw, in nats")
    show.table("entropy", "Entropy of one draw", table, columns)

st.subheader("Over many draws", anchor=False)
with controls.row():
    trials = controls.steps("trials", "Trials", (50, 100, 200, 500), 200, width=190)
    d_k = controls.steps("d_k", "dₖ of the histogram", widths, 64, width=190)
    prose.small("Lines are means. Bands hold the middle 80% of the trials.")
sweep = serving.remembered(
    ("sweep", widths, trials, *options.values()), lambda: scaling.sweep(widths, trials=trials, **options)
)
slots = [*st.columns(3), *st.columns(3)]
for (measure, (title, log)), slot in zip(MEASURES.items(), slots, strict=False):
    rows = sweep[sweep["measure"] == measure]
    with slot:
        drawing = curves.lines(
            rows, ("d_k", "dₖ"), ("mean", ""), "divisor", log=log, legend="divided by", ticks=widths, title=title
        )
        show.chart(measure, title, drawing, f"{title}, against dₖ, for three divisors")
with slots[4]:
    title = f"Scores at dₖ = {d_k}"
    drawing = curves.histogram(scaling.histogram(d_k, trials=trials, **options), title)
    show.chart("histogram", "Histogram of scores", drawing, f"{title}, with and without scaling")
with slots[5]:
    show.csv_table(
        "sweep",
        "The sweep",
        sweep,
        {"d_k": "dₖ", "divisor": "÷", "measure": "Measure", "mean": show.decimals("Mean")},
        height=220,
    )

prose.in_depth("scaling", "Where does √dₖ come from?")
show.code(
    lambda: snippets.script(
        "from attention_core.experiments import scaling",
        f"print({snippets.call('scaling.entropy_table', widths, **options)})",
        result=snippets.call("scaling.sweep", widths, trials=trials, **options),
    ),
    scaling.one_draw,
    ac.entropy,
)
