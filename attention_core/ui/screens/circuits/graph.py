"""Step 4: the circuit as a graph, and what one of its heads looks at and writes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.analysis.patching.known_circuits import INDIRECT_OBJECT, label_of
from attention_core.analysis.patching.paths import edges_table
from attention_core.figures.circuit import CircuitFigure
from attention_core.figures.grid import head_names
from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import UNIT
from attention_core.io.circuits import MAX_NAME, Circuit, Edge, head_name, parse_heads
from attention_core.models.card import Head
from attention_core.models.catalogue import GPT2
from attention_core.phrases import say, say_count, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.circuits import in_the_weights
from attention_core.ui.screens.circuits.in_the_weights import Found
from attention_core.ui.screens.circuits.shelf import THE_CIRCUIT, holds_another
from attention_core.ui.screens.circuits.task import Task
from attention_core.ui.visit import calls, serving, state
from attention_core.ui.visit.calls import Call, call, loaded
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import controls, head_results, show, writing
from attention_core.ui.widgets.prompt_input import plainly


def beside(task: Task) -> None:
    """The graph as it grows, beside the other steps."""
    circuit = task.circuit
    with task.layout.side:
        _draw(task, circuit, Circuit(), None, lead=False)


def graph(task: Task) -> Call[Any]:
    circuit, editor, shape = task.circuit, task.editor(), task.card.shape()
    with task.layout.choices, controls.row():
        others = [name for name in head_names(shape) if name not in map(head_name, circuit.heads)]

        def add(name: str) -> None:
            editor.apply(lambda circuit: circuit.adding(parse_heads(name, shape)), node=name)

        st.selectbox(say("Add a head"), others, None, placeholder="", width=110, **controls.tied("add", None, add))
        controls.action(say("Start again"), dict.fromkeys(THE_CIRCUIT), icon=":material/restart_alt:")
        paper = Circuit()
        if task.card.name == GPT2:
            controls.action(say("Use the paper's 26 heads"), dict.fromkeys(THE_CIRCUIT) | INDIRECT_OBJECT.to_values())
            paper = INDIRECT_OBJECT if controls.toggle("paper", say("Compare with the paper")) else paper
    names = {head_name(head): head for head in (*reversed(circuit.heads), *paper.heads)}
    chosen = names[state.option("node", names, next(iter(names)))] if names else None
    with task.layout.picture:
        effects = _draw(task, circuit, paper, chosen, lead=True)
    with task.layout.summary:
        prose.takeaway(reading(circuit, effects, paper))
    with task.layout.choices:
        prose.small(
            say(
                "Each line shows how much the score changes when that one path is patched. Only the paths that "
                "you added are drawn, and weak paths to the answer are left out. The heads' names are your own "
                "guesses."
            )
        )
    if chosen:
        with task.layout.side:
            _one_head(task, chosen)
    with task.layout.choices:
        paths = [Found(sender, [to], site, effect) for (sender, to, site), effect in effects.items() if to and site]
        of_chosen = [path for path in paths if chosen in (path.sender, *path.receivers)]
        in_the_weights.draw(task.card, of_chosen or paths)
    return _measuring(task, circuit.all_edges)


def reading(circuit: Circuit, effects: dict[Edge, float], paper: Circuit) -> str:
    if paper.heads:
        shared = len(set(circuit.heads) & set(paper.heads))
        return say(
            "The circuit has {shared} of the {all} indirect-object heads of Wang et al. (2022), and {others} besides.",
            shared=shared,
            all=len(paper.heads),
            others=len(circuit.heads) - shared,
        )
    if not circuit.heads:
        return say("The circuit is empty. Add heads in steps 2 and 3, or below.")
    size = say_count("The circuit has {count} head.", "The circuit has {count} heads.", len(circuit.heads))
    if not any(effects.values()):
        return size
    sender, receiver, _ = strongest = max(effects, key=lambda edge: abs(effects[edge]))
    values = {"sender": head_name(sender), "effect": number(effects[strongest])}
    if receiver is None:
        path = say("Its strongest path runs from {sender} to the answer ({effect}).", **values)
    else:
        values["receiver"] = head_name(receiver)
        path = say("Its strongest path runs from {sender} to {receiver} ({effect}).", **values)
    return sentences(size, path)


def _draw(task: Task, circuit: Circuit, paper: Circuit, selected: Head | None, lead: bool) -> dict[Edge, float]:
    picture, shape, name = st.container(), task.card.shape(), task.card.name
    effects = _measured(task, circuit.all_edges)

    def select(head: str) -> None:
        state.update(step="graph", node=head)

    figure = CircuitFigure(
        "circuit",
        say("The circuit"),
        shape[1],
        {head: label_of(circuit.names.get(head, "")) for head in circuit.heads},
        {edge: effects.get(edge) for edge in circuit.all_edges},
        {head: label_of(paper.names[head]) for head in paper.heads if head not in circuit.heads},
        selected,
    )
    with picture:
        show.figure(figure, select, lead)
        if holds_another() and not state.is_chosen("circuit"):
            prose.small(say("Your circuit for another model or task is kept. Choose them again to see it."))
    exports().add_table("edges", say("The circuit's paths"), edges_table(circuit.all_edges, effects))
    prompts = task.table
    exports().files["circuit.json"] = Offer(
        say("The circuit as JSON"),
        lambda: circuit.to_json(name, effects, json.loads(prompts.to_json(orient="records"))),
    )
    return effects


@dataclass
class _Measured:
    prompts: object = None
    effects: dict[Edge, float] = field(default_factory=dict)


def _measuring(task: Task, edges: Sequence[Edge]) -> Call[pd.DataFrame]:
    return task.call(analysis.edge_effects, [tuple(edge) for edge in edges])


def _measured(task: Task, edges: list[Edge]) -> dict[Edge, float]:
    """Each edge is measured once for this visitor's prompts, so a circuit that grows costs only what is new."""
    measured = state.current().memory(_Measured)
    if measured.prompts != _measuring(task, []).key:
        measured.prompts, measured.effects = _measuring(task, []).key, {}
    known = measured.effects
    found: dict[Edge, float] = {}
    if missing := tuple(edge for edge in edges if edge not in known):
        so_far = serving.follow(_measuring(task, missing), say("paths"), ask_first=say("Measure the circuit's paths"))
        effects = [] if so_far.result is None else so_far.result["effect"].tolist()
        found = {edge: effect for edge, effect in zip(missing, effects, strict=False) if np.isfinite(effect)}
        known |= found if so_far.is_finished else {}
    return {edge: effect for edge, effect in (known | found).items() if edge in edges}


def _one_head(task: Task, head: Head) -> None:
    circuit, editor, card = task.circuit, task.editor(), task.card
    with controls.row():
        if head in circuit.heads:
            name = circuit.names.get(head, "")
            tie = controls.tied("name", name, lambda given: editor.apply(lambda each: each.named([head], given)), head)
            st.text_input(say("Name of head {head}", head=head_name(head)), name, MAX_NAME, width=180, **tie)
            st.button(
                say("Remove"), on_click=editor.apply, args=(lambda each: each.without(head),), icon=":material/close:"
            )
        else:
            label = say("Add {heads}", heads=head_name(head))
            st.button(label, on_click=editor.apply, args=(lambda each: each.adding([head]),), icon=":material/add:")
        index = controls.number("prompt", say("Prompt number"), 1, len(task.cases), 1, width=130) - 1
    case = task.cases.cases[index]
    prompt, position = plainly(case.prompt), case.place.position
    shown = analysis.head_map(serving.answer(call(calls.run, loaded(card.name), prompt)), *head)
    title = say("Head {head}", head=head_name(head))
    show.figure(HeadFigure("pattern", title, shown, UNIT, pinned=(position, None), lines=False, height=330))
    writing.what_it_writes(card, prompt, head, position, case.encoded.tokens.labels[position])
    head_results.open_button(card, task.link(index), head)
