"""Why scores are divided by the square root of d_k."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import streamlit as st

import attention_core as ac
from attention_core.experiments import scaling
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.scaling import draws, one_row
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, show, snippets

picture = st.container()
with controls.row():
    temperature = controls.slider("temperature", say("Temperature"), 0.1, 5.0, 1.0, step=0.1, width=190)
    seed = controls.seed()
    with controls.folded():
        presets = {"five": say("Five widths"), "table": say("The entropy table")}
        resets = ("n", "temperature", "variance", "seed", "d_k")
        is_table = controls.segments("widths", say("Preset"), presets, "five", resets=resets) == "table"
        widths = scaling.TABLE_WIDTHS if is_table else scaling.WIDTHS
        n = controls.slider("n", say("Tokens, n"), 2, 32, 6)
        variance = controls.slider("variance", say("Variance of the inputs"), 0.1, 4.0, 1.0, step=0.1)
        trials = controls.steps("trials", say("Trials"), (50, 100, 200, 500), 200)
        d_k = controls.steps("d_k", say("dₖ of the histogram"), widths, 64)
options = {"n": n, "temperature": temperature, "variance": variance, "seed": seed}

with picture:
    row_d_k = one_row.draw(scaling.growing_row(**options))

st.subheader(say("Every row of one draw"), anchor=False)
entropies = scaling.entropy_table(widths, **options)
draws.heatmaps(scaling.one_draw(widths, **options), entropies)

st.subheader(say("Over many draws"), anchor=False)
prose.small(say("Lines are means over {trials} trials. Bands hold the middle 80% of them.", trials=trials))
key = ("sweep", widths, trials, *options.values())
sweep, histograms = serving.in_worker(key, scaling.many_draws, widths, trials=trials, **options)
draws.curves(sweep, histograms[d_k], widths, d_k)
draws.numbers(entropies, sweep, is_open=is_table)

prose.in_depth("scaling", "Where does √dₖ come from?")
show.code(
    lambda: snippets.script(
        "from attention_core.experiments import scaling",
        f"row = {snippets.call('scaling.growing_row', **options)}",
        f"print({{name: weights[row.widths.index({row_d_k})] for name, weights in row.weights.items()}})",
        f"print({snippets.call('scaling.entropy_table', widths, **options)})",
        result=snippets.call("scaling.sweep", widths, trials=trials, **options),
    ),
    scaling.growing_row,
    scaling.one_draw,
    ac.entropy,
)
