"""Step 3: who feeds those heads? Path patching into their queries, keys or values, repeated backwards."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.io.circuits import Circuit, Input, head_name, heads_text
from attention_core.models.card import Head
from attention_core.phrases import say, sentences
from attention_core.ui import prose
from attention_core.ui.screens.circuits import head_map, in_the_weights
from attention_core.ui.screens.circuits.head_map import HeadMap, Reading
from attention_core.ui.screens.circuits.in_the_weights import Found
from attention_core.ui.screens.circuits.task import Task, heads_in
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call
from attention_core.ui.widgets import controls


def senders(task: Task) -> Call[Any]:
    circuit, editor = task.circuit, task.editor()
    with task.layout.question:
        candidates = {head_name(head): head for head in reversed(circuit.heads) if head[0] > 0}
        first = [name for name, head in candidates.items() if head in _unexplained(circuit)]
        names = (
            controls.pills("receivers", say("Receiving heads"), {name: name for name in candidates}, first)
            if candidates
            else []
        )
        receivers = sorted(candidates[name] for name in names)
        row = st.container(horizontal=True, vertical_alignment="bottom")
        sites = {"query": say("Queries"), "key": say("Keys"), "value": say("Values")}
        with row:
            site = cast(Input, controls.segments("into", say("Their input"), sites, "query", disabled=not receivers))
    pinned = {"receivers": ",".join(names)}  # or a new sender would become the default receiver at once

    def toggle(head: Head) -> None:
        editor.apply(partial(_toggled, head, receivers, site), **pinned)

    def add(heads: list[Head]) -> None:
        editor.apply(lambda circuit: circuit.adding(heads, receivers, site), **pinned)

    feeding = _feeding(circuit, receivers, site)
    picture = HeadMap(task, say("Effect of each head's path"), feeding, toggle)
    paths = task.paths(receivers, site if receivers else "query")

    def on_map(by_prompt: pd.DataFrame) -> Reading:
        effects = head_map.on_the_grid(task, analysis.mean_over_prompts(by_prompt))
        return Reading(effects, say("Blue: the path helps the answer. Red: it works against it."))

    with task.layout.summary:
        so_far = serving.follow(
            paths, say("paths"), lambda part: picture.draft(on_map(part)), ask_first=say("Measure each head's path")
        )
        if so_far.result is None:
            picture.draw(Reading(np.full(np.prod(task.card.shape()), np.nan), say("No path has been measured yet.")))
        else:
            table = analysis.mean_over_prompts(so_far.result)
            picture.draw(on_map(so_far.result))
            prose.takeaway(reading(table, receivers, site, so_far.is_finished))
            head_map.tables(task, table, so_far.result)
            with row:
                named = _named(table, receivers)
                head_map.add_button(named.loc[[head not in feeding for head in heads_in(named)]], add)
    if further := [head for head in feeding if head[0] > 0 and head not in receivers]:
        with row:
            controls.action(
                say("Trace back from these heads"), {"receivers": heads_text(further)}, icon=":material/south:"
            )
    with task.layout.choices:
        prose.small(
            say(
                "Path patching changes only what one head sends to the receiving heads, while every other head "
                "stays as it was. The path may pass through MLPs, but not through another head. Try all three "
                "inputs. With no receiving head, the path ends in the logits."
            )
        )
        if so_far.result is not None and receivers:
            found = zip(heads_in(named), named["effect"], strict=True)
            in_the_weights.draw(task.card, [Found(head, receivers, site, effect) for head, effect in found])
    return head_map.means(paths)


def reading(table: pd.DataFrame, receivers: Sequence[Head], site: Input, is_finished: bool) -> str:
    values = {"heads": head_map.listed(_named(table, receivers)), "receivers": ", ".join(map(head_name, receivers))}
    if not values["heads"]:
        found = say("No head has an effect along this path.")
    elif not receivers:
        found = say("The strongest paths straight to the logits come from {heads}.", **values)
    else:
        found = {
            "query": say("The queries of {receivers} are fed most by {heads}.", **values),
            "key": say("The keys of {receivers} are fed most by {heads}.", **values),
            "value": say("The values of {receivers} are fed most by {heads}.", **values),
        }[site]
    return found if is_finished else sentences(found, say("That covers only the paths measured so far."))


def _named(table: pd.DataFrame, receivers: Sequence[Head]) -> pd.DataFrame:
    """The strongest senders. Receivers may feed one another, which must not hide the heads further back."""
    rows = head_map.strongest(table).index.union(head_map.strongest(table, besides=receivers).index)
    return table.loc[rows].sort_values("effect", key=abs, ascending=False)


def _unexplained(circuit: Circuit) -> set[Head]:
    """The heads to ask about next: those that nothing feeds yet, and of those the ones that feed another, if any do."""
    unfed = set(circuit.heads) - {edge.receiver for edge in circuit.edges}
    return unfed & {edge.sender for edge in circuit.edges} or unfed


def _feeding(circuit: Circuit, receivers: Sequence[Head], site: Input) -> list[Head]:
    if not receivers:
        return list(circuit.heads)
    return sorted({edge.sender for edge in circuit.edges if edge.receiver in receivers and edge.site == site})


def _toggled(head: Head, receivers: Sequence[Head], site: Input, circuit: Circuit) -> Circuit:
    """A head that feeds these receivers loses those edges, and leaves if it has no others."""
    if head not in _feeding(circuit, receivers, site):
        return circuit.adding([head], receivers, site)
    rest = tuple(
        edge for edge in circuit.edges if not (edge.sender == head and edge.receiver in receivers and edge.site == site)
    )
    is_needed = receivers and (head in receivers or any(head in edge[:2] for edge in rest))
    return replace(circuit, edges=rest) if is_needed else replace(circuit, edges=rest).without(head)
