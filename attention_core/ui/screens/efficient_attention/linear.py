"""Linear attention beside softmax, as the scores grow sharper."""

from dataclasses import replace

import streamlit as st

from attention_core import kernels
from attention_core.experiments import kernel_demos
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.figures.film import Film, Frame
from attention_core.figures.frames import Frames
from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import Scale
from attention_core.kernels import plain
from attention_core.phrases import say
from attention_core.text.maps import map_of_trace
from attention_core.ui.screens.efficient_attention.explaining import explain, random_qkv
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import at_once, call
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import controls, show

_LENGTH, _WIDTH = 24, 16
_SPREADS = [quarter / 4 for quarter in range(1, 13)]


def draw() -> None:
    picture = st.container()
    with controls.row():
        is_causal, seed = controls.toggle("causal", say("Causal mask")), controls.seed()
    spread = state.number("spread", 1.5, _SPREADS[0], _SPREADS[-1])
    spreads = sorted({*_SPREADS, spread})  # a link may name one between them
    trying = (call(kernel_demos.linear_trial, _LENGTH, _WIDTH, is_causal, seed, each) for each in spreads)
    trials = [serving.answer(each.run_in("here")) for each in trying]
    lines = [
        Line(say("linear"), spreads, [trial.error for trial in trials]),
        Line(say("plain average"), spreads, [trial.error_of_average for trial in trials]),
    ]
    title = say("Error against softmax")
    description = say("The error of linear attention, beside that of a plain average of the values")
    errors = Curves(
        "error", title, description, Ruler(say("size of Q and K")), Ruler("", percent=True), lines, height=290
    )
    labelled = map_of_trace(trials[0].softmax, [str(i) for i in range(_LENGTH)])

    def frame(trial: kernel_demos.LinearTrial, size: float) -> Frame:
        scale = Scale.fitting("weights", trial.softmax.weights, trial.weights)
        softmax = HeadFigure("softmax", say("Softmax weights"), replace(labelled, values=trial.softmax.weights), scale)
        linear = HeadFigure("linear", say("Linear weights"), replace(labelled, values=trial.weights), scale)
        sentence = say(
            "On the same Q, K and V, linear attention's output is {error} away from softmax's.",
            error=f"{trial.error:.0%}",
        )
        return Frame(sentence, [softmax, linear], [errors], size)

    captions = [say("Size {size}", size=f"{each:.2f}") for each in spreads]
    player = Frames("spread", say("Size of Q and K (sharpness)"), spreads, captions, spread)
    with picture:
        show.figure(Film("linear", player, list(map(frame, trials, spreads)), equation="exp(q · k)  →  f(q) · f(k)"))
    exports().tables["error"] = Offer(title, lambda: kernel_demos.linear_error(_LENGTH, _WIDTH, is_causal, seed))
    output = at_once(kernels.linear, *random_qkv(_LENGTH, _WIDTH, seed, spread), causal=is_causal)
    explain("linear", output, plain.linear, plain.feature_map)
