"""Why scores are divided by the square root of d_k."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

import streamlit as st

import attention_core as ac
from attention_core.experiments import scaling
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.scaling import draws, one_row
from attention_core.ui.shell import below
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import at_once, call, given
from attention_core.ui.widgets import controls, show

picture = st.container()
with controls.row():
    temperature = controls.slider("temperature", say("Temperature"), 0.1, 5.0, 1.0, step=0.1, width=190)
    seed = controls.seed()
    with controls.folded():
        presets = {"five": say("Five sizes of dₖ"), "table": say("Entropy table")}
        resets = ("n", "temperature", "variance", "seed", "d_k")
        is_table = controls.segments("widths", say("Preset"), presets, "five", resets=resets) == "table"
        widths = scaling.TABLE_WIDTHS if is_table else scaling.WIDTHS
        n = controls.slider("n", say("Tokens, n"), 2, 32, 6)
        variance = controls.slider("variance", say("Variance of the inputs"), 0.1, 4.0, 1.0, step=0.1)
        trials = controls.steps("trials", say("Trials"), (50, 100, 200, 500), 200)
        d_k = controls.steps("d_k", say("dₖ of the histogram"), widths, 64)
options = {"n": n, "temperature": temperature, "variance": variance, "seed": seed}
row = serving.settled(at_once(scaling.growing_row, **options)).named("row")

with picture:
    row_d_k = one_row.draw(serving.answer(row))

st.subheader(say("One random example, at each dₖ"), anchor=False)
tabling = at_once(scaling.entropy_table, widths, **options)
entropies = serving.answer(tabling)
draws.heatmaps(scaling.one_draw(widths, **options), entropies)

sweeping = call(scaling.many_draws, widths, trials=trials, **options).run_in("worker")
if rest := below.first_screen():
    with rest:
        st.subheader(say("Averaged over many random examples"), anchor=False)
        prose.small(say("Lines are means over {trials} trials. Bands hold the middle 80% of them.", trials=trials))
        sweep, histograms = serving.answer(sweeping)
        draws.curves(sweep, histograms[d_k], widths, d_k)
        draws.numbers(entropies, sweep, is_open=is_table)

prose.in_depth("scaling", "Where does √dₖ come from?")
place = given("place", serving.answer(row).widths.index(row_d_k), "of the width on screen in row.widths")
printed = [*(row.attribute("weights")[name][place] for name in ("unscaled", "scaled")), tabling]
show.code(
    sweeping.unpacked("sweep", "histograms")[0], scaling.growing_row, scaling.one_draw, ac.entropy, printed=printed
)
