"""The kernels against each other, measured on this server."""

import math

import pandas as pd
import streamlit as st

from attention_core.experiments import race
from attention_core.experiments.race_runner import WIDTH, WINDOW
from attention_core.figures.curves import Curves, Line, Panels, Ruler
from attention_core.phrases import listed, say, say_as, sentences, together
from attention_core.ui import prose
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import finished
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show


def draw() -> None:
    picture = st.container()
    with controls.row():
        longest = controls.steps("longest", say("Longest text, in tokens"), race.LENGTHS[2:], 4096, width=240)
        is_causal = controls.toggle("causal", say("Causal mask"))
        with_pytorch, seed = controls.toggle("pytorch", say("Add PyTorch's fused kernel")), controls.seed()
    with picture:
        racing = finished(race.Race, longest, causal=is_causal, with_pytorch=with_pytorch, seed=seed)
        so_far = serving.follow(racing, say("kernels"))
        results = so_far.result
        if results is None:
            return
        prose.takeaway(sentence(results, so_far.total))
        titles = {
            "seconds": say("Seconds"),
            "megabytes": say("Peak memory, MB"),
            "error": say("Largest error against full softmax"),
        }
        show.figure(Panels(*(_curves(results, column, title) for column, title in titles.items())), lead=True)
        prose.small(_method(results))
    if not so_far.is_finished:
        exports().left_out.append(say("The speed test was stopped early. Its link and its code will run all of it."))
    columns = {
        "kernel": say("Kernel"),
        "length": say("Length"),
        "seconds": show.decimals(say("Seconds"), 4),
        "megabytes": show.decimals("MB", 1),
        "error": st.column_config.NumberColumn(say_as("a numerical difference", "Error"), format="%.1e"),
        "predicted": say_as("worked out, not measured", "Predicted"),
    }
    show.csv_table("race", say("The race"), results, columns, height=220)
    show.code(racing)


def sentence(results: pd.DataFrame, entrants: int) -> str:
    """The kernels' times at the longest length that all of them really ran."""
    measured = results[~results["predicted"]]
    length = measured.groupby("kernel")["length"].max().min()
    rows = measured[measured["length"] == length]
    times = listed(
        say("{time} ms for {kernel}", kernel=_name(kernel), time=f"{1000 * seconds:,.1f}")
        for kernel, seconds in zip(rows["kernel"], rows["seconds"], strict=True)
    )
    found = say("At {length} tokens, on this server: {times}.", length=f"{length:,}", times=times)
    if waiting := [_name(kernel) for kernel in race.KERNELS[len(rows) : entrants]]:
        return sentences(found, say("Not run yet: {kernels}.", kernels=listed(waiting)))
    return found


def _method(results: pd.DataFrame) -> str:
    method = say(
        "Measured in float32 with {width} dimensions. The power of n says how fast a kernel's cost grows "
        "with the length, judged from its longest runs.",
        width=WIDTH,
    )
    if not results["predicted"].any():
        return method
    dashed = say(
        "The dashed line is predicted, not run: at those lengths the naive form would not fit the memory budget."
    )
    return sentences(method, dashed)


def _curves(results: pd.DataFrame, column: str, title: str) -> Curves:
    powers = {} if column == "error" else race.exponents(results, column)
    lines = []
    for kernel, rows in results.groupby("kernel", sort=False):
        power = powers.get(str(kernel), math.nan)
        name = together(_name(str(kernel)), "" if math.isnan(power) else f" ∝ n^{power:.1f}")
        predicted = rows[column] if rows["predicted"].any() else None
        lines.append(Line(name, rows["length"], rows[column].mask(rows["predicted"]), theory=predicted))
    across = Ruler(say("tokens"), log=True, ticks=race.LENGTHS)
    description = say("{measure}, against length, for each kernel", measure=title)
    return Curves(column, title, description, across, Ruler(title, log=True), lines, height=240)


def _name(kernel: str) -> str:
    names = {"naive": say("naive"), "window": say("window of {size}", size=WINDOW), "linear": say("linear")}
    return (names | {"flash": "flash", "pytorch": "PyTorch"})[kernel]
