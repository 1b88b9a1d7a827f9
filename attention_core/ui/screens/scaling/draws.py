"""Whole matrices from one draw, and averages over many."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from attention_core.arrays import Floats
from attention_core.figures.curves import Curves, Line, Panels, Ruler, lines_of
from attention_core.figures.grid import GridFigure, Layout, Thumbnails, Values
from attention_core.figures.palette import ACCENT, GREY
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import show

_COLOURS = {"1": "#e0485a", "√dₖ": ACCENT, "dₖ": GREY}  # the first two as in the bars above


def heatmaps(weights: Mapping[str, Floats], entropies: pd.DataFrame) -> None:
    widths, n, widest = entropies["d_k"].tolist(), weights["scaled"].shape[-1], entropies.iloc[-1]
    names = {"scaled": say("scaled"), "unscaled": say("unscaled")}
    prose.takeaway(
        say(
            "At dₖ = {d_k:,} a row's mean entropy is {scaled:.3f} with scaling and {unscaled:.3f} without. It "
            "would be 0 if one key had all the weight, and ln {n} = {most:.3f} if all {n} had the same.",
            d_k=widths[-1],
            scaled=widest["scaled"],
            unscaled=widest["unscaled"],
            n=n,
            most=np.log(n),
        )
    )
    figure = GridFigure(
        "heatmaps",
        say("Weights with and without scaling"),
        Layout(
            [f"dₖ = {width}, {names[row]}" for row in weights for width in widths],
            len(widths),
            row_labels=[names[row] for row in weights],
            column_labels=[f"{width:,}" for width in widths],
            largest=150,
        ),
        Thumbnails(np.concatenate(list(weights.values())), shared_scale=True),
        Values(np.concatenate([entropies[row] for row in weights]), say("entropy")),
        note=say("The width of the vectors is above each square. Rows are queries and columns are keys."),
        hint=say("Point at a square for its entropy."),
        data_view="scaling-grid",
    )
    show.figure(figure)


def curves(sweep: pd.DataFrame, histogram: pd.DataFrame, widths: Sequence[int], d_k: int) -> None:
    titles = {
        "variance": say("Variance of the scores (dashed: theory)"),
        "entropy": say("Entropy of a row (dashed: ln n)"),
        "largest weight": say("Largest weight in a row"),
        "gradient": say("Size of the softmax gradient"),
    }
    panels = [
        Curves(
            measure,
            title,
            say("{title}, against dₖ, for three divisors", title=title),
            Ruler("dₖ", log=True, ticks=widths),
            Ruler("", log=measure == "variance"),
            _lines(sweep[sweep["measure"] == measure], "d_k", "mean"),
        )
        for measure, title in titles.items()
    ]
    bins = histogram.assign(score=(histogram["start"] + histogram["end"]) / 2)
    spread = Curves(
        "histogram",
        say("Scores at dₖ = {d_k:,}", d_k=d_k),
        say("The share of scores in each bin, with and without scaling"),
        Ruler(say("score")),
        Ruler(say("share of scores"), percent=True),
        _lines(bins, "score", "share"),
        points=False,
    )
    show.figure(Panels(*panels))
    show.figure(spread)


def _lines(frame: pd.DataFrame, x: str, y: str) -> list[Line]:
    return [
        replace(line, name=f"÷ {line.name}", colour=_COLOURS[line.name]) for line in lines_of(frame, x, y, "divisor")
    ]


def numbers(entropies: pd.DataFrame, sweep: pd.DataFrame, is_open: bool) -> None:
    """Both tables are offered under Export, and drawn only on request."""
    entropy_title, sweep_title = say("Entropy of one draw"), say("The sweep")
    exports().add_table("entropy", entropy_title, entropies)
    exports().add_table("sweep", sweep_title, sweep)
    fold = st.expander(
        say("The numbers"), is_open, icon=":material/table:", key=f"scaling.numbers.{is_open}", on_change="rerun"
    )
    if not fold.open:
        return
    one, many = fold.columns([2, 3], gap="medium")
    with one:
        prose.small(say("Mean entropy of a row in the one example, in nats"))
        columns = {"d_k": "dₖ", "unscaled": show.decimals(say("Unscaled")), "scaled": show.decimals(say("Scaled"))}
        show.table("entropy", entropy_title, entropies, columns)
    with many:
        prose.small(say("Means over many draws"))
        columns = {"d_k": "dₖ", "divisor": "÷", "measure": say("Measure"), "mean": show.decimals(say("Mean"))}
        show.csv_table("sweep", sweep_title, sweep, columns, worded=["measure"], height=220)
