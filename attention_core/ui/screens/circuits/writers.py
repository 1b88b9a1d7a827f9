"""Step 2: which heads matter? By patching, which is estimated first and then made exact, or by direct effect."""

from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.figures.scale import Scale
from attention_core.figures.table import Table
from attention_core.io.circuits import head_name
from attention_core.models.card import Head, gap_note
from attention_core.models.hooks.changing.interventions import Change, HeadSite
from attention_core.phrases import say, say_as, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.circuits import head_map
from attention_core.ui.screens.circuits.head_map import HeadMap, Reading
from attention_core.ui.screens.circuits.task import Editor, Task
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show

_BY_POSITION = 8  # heads


def writers(task: Task) -> Call[Any]:
    with task.layout.question:
        row = st.container(horizontal=True, vertical_alignment="bottom")
    methods = {"patch": say("Patching")} | ({} if task.card.parts_limitation else {"direct": say("Direct effect")})
    with row:
        is_direct = controls.segments("method", say("Method"), methods, "patch") == "direct"
        change = None if is_direct else _pick_change(task)
    editor = task.editor()
    picture = HeadMap(task, say("Effect of each head"), task.circuit.heads, partial(_toggle, editor))
    table, source = _direct(task, picture) if change is None else _patching(task, picture, change)
    if table is not None:
        with row:
            new = head_map.strongest(table, besides=task.circuit.heads)
            head_map.add_button(new, lambda heads: editor.apply(lambda circuit: circuit.adding(heads)))
    return source


def _toggle(editor: Editor, head: Head) -> None:
    editor.apply(lambda circuit: circuit.without(head) if head in circuit.heads else circuit.adding([head]))


def _pick_change(task: Task) -> Change:
    sites = {
        "output": say("output"),
        "query": say("query"),
        "key": say("key"),
        "value": say("value"),
        "weights": say("weights"),
    }
    site = controls.menu("site", say("What to patch"), sites, "output", width=110)
    tokens, shortest = task.cases.cases[0].encoded.tokens.labels, min(task.lengths)
    # Prompts of different lengths agree at their ends, where the answer is read.
    positions = range(shortest) if shortest == max(task.lengths) else range(-shortest, 0)
    places = {"all": say("every position")} | {
        str(position): f"{tokens[position]} ({position})" for position in positions
    }
    place = controls.menu(
        "position", say_as("at which position to patch", "Position to patch"), places, "all", width=140
    )
    return Change(cast(HeadSite, site), None if place == "all" else int(place))


def _patching(task: Task, picture: HeadMap, change: Change) -> tuple[pd.DataFrame | None, Call[Any]]:
    patching = task.call(analysis.head_effects, site=change.site, position=change.position, by_prompt=True)
    estimating = patching.but(estimate=True).named("estimates")
    patching = patching.but(first=estimating).named("effects")
    with task.layout.summary:
        rough = serving.follow(estimating, say("estimates"), ask_first=say("Estimate the effect of each head"))
    if rough.result is None or not rough.is_finished:
        return None, head_map.means(patching)
    estimates = rough.result

    def filled_in(exact: pd.DataFrame) -> pd.DataFrame:
        return analysis.mean_over_prompts(exact.assign(effect=exact["effect"].fillna(estimates["effect"])))

    def on_map(exact: pd.DataFrame) -> Reading:
        counted = analysis.mean_over_prompts(exact)
        is_estimate = head_map.on_the_grid(task, counted.assign(effect=counted["prompts"])) < len(task.cases)
        note = say("Blue: the score falls, so the head helps the answer. Red: it works against it.")
        if exact["effect"].isna().all():
            note = sentences(say("A quick estimate from the gradient. The exact test can differ a lot."), note)
        elif is_estimate.any():
            counts = {"exact": len(counted) - int(is_estimate.sum()), "all": len(counted)}
            note = say(
                "Estimates from the gradient. Exact values replace them, the largest first: {exact} of {all} so far.",
                **counts,
            )
        return Reading(head_map.on_the_grid(task, filled_in(exact)), note, is_estimate)

    nothing_yet = estimates.assign(effect=np.nan, after=np.nan)
    with task.layout.summary:
        units = say_as("heads that have been patched", "patches")
        so_far = serving.follow(
            patching,
            units,
            lambda exact: picture.draft(on_map(exact)),
            ask_first=say("Measure the exact effects"),
            meanwhile=lambda: picture.draft(on_map(nothing_yet)),
        )
        exact = nothing_yet if so_far.result is None else so_far.result
        picture.draw(on_map(exact))
        prose.takeaway(_patching_reading(filled_in(exact), so_far.is_finished))
    with task.layout.choices:
        prose.small(_what_patching_shows(task))
    with task.layout.below:
        _by_position(task, change.site)
    if so_far.awaits_click:
        exports().add_note(say("These effects are estimates from the gradient."))
        exact, patching = estimates, estimating
    head_map.tables(task, analysis.mean_over_prompts(exact), exact)
    return filled_in(exact), head_map.means(patching)


def _patching_reading(table: pd.DataFrame, is_exact: bool) -> str:
    heads = head_map.listed(head_map.strongest(table))
    if not heads:
        return say("No head changes the score when it is patched here.")
    if is_exact:
        return say("Patched one at a time, these heads move the score most: {heads}.", heads=heads)
    return say("Going by the estimates, these heads move the score most: {heads}.", heads=heads)


def _what_patching_shows(task: Task) -> str:
    if task.has_contrasts:
        return say(
            "Patching gives one head the numbers that it has on the corrupted prompt. It shows the head's "
            "whole effect, but not by which path. It misses a head that acts the same on both texts. A head "
            "can also look useless or harmful if later ones make up for it, so compare its direct effect."
        )
    return say(
        "These prompts have no corrupted prompt, so each head is set to zero. That also damages things "
        "unrelated to the task, and can even give the wrong sign. Add corrupted prompts in step 1."
    )


def _by_position(task: Task, site: HeadSite) -> None:
    rough = serving.follow(
        task.call(analysis.head_effects, site=site, estimate=True, by_position=True), say("estimates")
    )
    if rough.result is None or not rough.is_finished:
        return
    effects = rough.result["effect"].to_numpy().reshape(len(task.card.heads()), -1)
    rows = np.sort(np.argsort(-np.abs(effects).max(axis=1), kind="stable")[:_BY_POSITION])
    tokens = task.cases.cases[int(np.argmax(task.lengths))].encoded.tokens.labels
    table = Table(
        "by_position",
        say("Where the strongest heads act"),
        effects[rows],
        [head_name(task.card.heads()[row]) for row in rows],
        tokens,
        say("estimated, with the prompts lined up at their ends"),
        Scale.fitting("removal", 1.8 * effects[rows]),  # pale, so that the numbers come first
        row_role="",
        column_role="",
        digits=2,
    )
    show.figure(table)


def _direct(task: Task, picture: HeadMap) -> tuple[pd.DataFrame | None, Call[Any]]:
    direct = task.call(analysis.direct_effects, by_prompt=True).named("parts")
    with task.layout.summary:
        by_prompt, source = serving.follow(direct, say("prompts")).result, head_map.means(direct)
        if by_prompt is None:
            return None, source
        parts = analysis.mean_over_prompts(by_prompt)
        heads = parts[parts["part"] == "head"]
        note = say("Blue: the head adds to the score, so it helps the answer. Red: it works against it.")
        picture.draw(Reading(heads["effect"].to_numpy(), note, scheme="support"))
        sums = {"all": number(parts["effect"].sum()), "share": number(heads["effect"].sum())}
        most = head_map.listed(head_map.strongest(heads)) or say("none")
        prose.takeaway(
            say("The heads add {share} to a total score of {all}. These add most: {heads}.", heads=most, **sums)
        )
        if task.card.dtype != "float32":
            prose.small(gap_note(by_prompt.attrs["gap"]))
    with task.layout.choices:
        prose.small(
            say(
                "A direct effect is what a head adds to the logits itself. It does not show heads that work through "
                "later ones. The MLPs, the embedding and the biases write the rest."
            )
        )
    head_map.tables(task, heads, by_prompt)
    exports().add_table("parts", say("Direct effect of every part"), parts)
    return heads, source
