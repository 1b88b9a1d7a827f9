"""Which heads can go: the curve, the visitor's tolerance, and the heads and the code to take away."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.analysis.labelled.pruning import Pruning, measure_of
from attention_core.analysis.labelled.removal_script import removal_source
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.figures.grid import GridFigure, Layout, Values
from attention_core.figures.palette import ACCENT, GREY
from attention_core.figures.scale import UNIT
from attention_core.models.card import Card, Head
from attention_core.models.run import head_table
from attention_core.phrases import say, sentences
from attention_core.ui import prose
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call, call, loaded
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import controls, corpus_picker, set_picker, show

_USUAL_ROWS = {"accuracy": 500, "perplexity": 20}
_LISTED_LINES = 6


def prune_heads(card: Card) -> list[Call[Any]]:
    measure = measure_of(card)
    outcome, choosing = st.columns([3, 2], gap="medium")
    with choosing, prose.errors_in(choosing):
        asked = (
            say("Allowed fall in accuracy (points)") if measure == "accuracy" else say("Allowed rise in perplexity (%)")
        )
        most, usual = (20.0, 2.0) if measure == "accuracy" else (100.0, 25.0)
        tolerance = controls.slider("tolerance", asked, 0.0, most, usual, step=0.5, format="%.1f") / 100
        picked = set_picker.pick_set(card, _USUAL_ROWS[measure], "plain")
        labels = set_picker.pick_meanings(card, picked) if measure == "accuracy" else None
    with outcome, prose.errors_in(outcome):
        pruning = call(analysis.pruning_curve, loaded(card.name), picked.rows, labels=labels)

        def preview(so_far: pd.DataFrame | None) -> None:
            if so_far is not None:
                prose.small(reading(Pruning.of(so_far), tolerance))

        table = set_picker.follow(pruning, say("rows"), preview, say("Rank and prune the heads"))
        if table is None:
            prose.halt(say("There is no curve until the heads have been ranked and tested."))
        found = Pruning.of(table)
        count = found.removed[found.last_within(tolerance)]
        show.figure(_curve(found, count), lead=True)
        prose.takeaway(reading(found, tolerance))
        prose.small(_method(found, card))
    heads = found.heads(count)
    exports().tables["pruning_curve"] = Offer(say("Pruning curve"), found.table)
    exports().tables["pruned_heads"] = Offer(say("Heads to remove"), lambda: _ranking(found, count))
    exports().tables["pruning_rows"] = Offer(say("Rows ranked on and tested on"), lambda: _rows_used(found))
    corpus_picker.list_skipped(found.skipped)
    picture, code = st.columns([2, 3], gap="medium")
    with picture:
        _draw_importance(found, heads)
    with code:
        _offer_heads(card, heads)
    prose.in_depth("ablation", "How are heads ranked for pruning?")
    return [pruning]


def reading(found: Pruning, tolerance: float) -> str:
    place, form = found.last_within(tolerance), "{:.1%}" if found.measure == "accuracy" else "{:,.1f}"
    before, total = form.format(found.values[0, 0]), found.importance.size
    if not place:
        return say(
            "No heads can be removed within that allowance. Removing {count} heads already takes the result "
            "from {before} to {after}.",
            count=found.removed[1],
            before=before,
            after=form.format(found.values[0, 1]),
        )
    ranked, by_chance = found.values[0, place], found.values[1:, place]
    numbers = {"count": found.removed[place], "total": total, "before": before, "after": form.format(ranked)}
    if found.measure == "accuracy":
        first = say("{count} of {total} heads can be removed: accuracy goes from {before} to {after}.", **numbers)
    else:
        first = say("{count} of {total} heads can be removed: perplexity goes from {before} to {after}.", **numbers)
    ends = {"low": form.format(by_chance.min()), "high": form.format(by_chance.max())}
    if ranked > by_chance.max() if found.measure == "accuracy" else ranked < by_chance.min():
        return sentences(
            first, say("That is better than removing heads at random, which gives {low} to {high}.", **ends)
        )
    return sentences(
        first, say("Removing heads at random gives {low} to {high}, so the ranking is not always better.", **ends)
    )


def _method(found: Pruning, card: Card) -> str:
    tested = sorted(found.lines[found.ranked_on :])
    listed = ", ".join(map(str, tested[:_LISTED_LINES])) + ", …" * (len(tested) > _LISTED_LINES)
    parts = [
        say(
            "Rows to rank the heads: {ranked:,}. Other rows to test on: {tested:,}.",
            ranked=found.ranked_on,
            tested=found.tested_on,
        ),
        say("Tested on lines {lines}. Export lists them all.", lines=listed),
    ]
    if found.measure == "accuracy":
        parts.append(say("Each row changes the accuracy by {points:.2g} points.", points=100 / found.tested_on))
    if found.is_shuffled:
        parts.append(say("The rows were sorted by label, so they were shuffled first."))
    if card.task == "fill_mask":
        parts.append(say("Perplexity is over 15% of each text's tokens, masked at random."))
    return sentences(*parts)


def _curve(found: Pruning, count: int) -> Curves:
    ranked, *by_chance = found.values
    lines = [Line(say("Random {n}", n=n), found.removed, each, colour=GREY) for n, each in enumerate(by_chance, 1)]
    lines.append(Line(say("Least important first"), found.removed, ranked, colour=ACCENT))  # last, so on top
    if found.measure == "accuracy":
        span = (np.floor(10 * found.values.min() - 0.01).clip(0) / 10, 1.0)
        height = Ruler(say("accuracy"), span=span, percent=True)
    else:
        height = Ruler(say("perplexity"), log=True)
    description = say("The result as heads are removed, the least important first and in random orders")
    return Curves(
        "pruning", say("Pruning"), description, Ruler(say("heads removed")), height, lines, marker=count, height=270
    )


def _draw_importance(found: Pruning, heads: list[Head]) -> None:
    layers, in_layer = found.importance.shape
    figure = GridFigure(
        "importance",
        say("Importance of each head"),
        Layout.of_heads((layers, in_layer)),
        values=Values(found.importance.ravel(), say("importance"), UNIT),
        off=[layer * in_layer + head for layer, head in heads],
        note=say("Importance within each layer. Outlined: removed."),
        off_name=say("removed"),
    )
    show.figure(figure)


def _offer_heads(card: Card, heads: list[Head]) -> None:
    if not heads:
        return

    script = serving.answer(call(removal_source, loaded(card.name), heads))
    prose.small(
        say("The heads as (layer, head), and the code that silences them. The model stays the same size and speed.")
    )
    st.code(script, wrap_lines=True, height=300)
    st.download_button(say("Script"), script, "remove_heads.py", on_click="ignore", icon=":material/download:")


def _rows_used(found: Pruning) -> pd.DataFrame:
    uses = ["ranking"] * found.ranked_on + ["test"] * found.tested_on
    return pd.DataFrame({"line": found.lines, "use": uses}).sort_values("line", ignore_index=True)


def _ranking(found: Pruning, count: int) -> pd.DataFrame:
    table = head_table({"importance": found.importance}).iloc[found.orders[0]]
    return table.assign(is_removed=np.arange(len(table)) < count)
