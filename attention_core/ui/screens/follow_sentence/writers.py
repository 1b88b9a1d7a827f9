"""Seeing who wrote the answer: direct effects, and the words that one head writes."""

import re
from collections.abc import Collection

import numpy as np
import streamlit as st

from attention_core.analysis.stream.direct_effects import part_table
from attention_core.analysis.stream.journey import direct_effects_of, head_writes_of
from attention_core.analysis.stream.sentence import readable
from attention_core.arrays import Floats
from attention_core.experiments.arithmetic import Line
from attention_core.figures.scale import Scale
from attention_core.figures.table import Table
from attention_core.models.card import gap_note
from attention_core.phrases import say, say_as
from attention_core.text.numbers import number, operand
from attention_core.ui import prose
from attention_core.ui.screens.follow_sentence.subject import Subject
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import call
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import controls, head_writes, show


def draw(subject: Subject) -> None:
    if subject.card.parts_limitation:
        prose.small(subject.card.parts_limitation)
        return
    every_part, one_head = st.columns([2, 1], gap="medium")
    with every_part:
        _every_part(subject)
    with one_head:
        journey, head = subject.journey, (subject.layer, subject.head)
        written = serving.answer(call(head_writes_of, subject.model, subject.following, *head, head_writes.TOP))
        head_writes.draw(written, head, subject.label(journey.answer_at))


def _every_part(subject: Subject) -> None:
    journey, (layers, heads) = subject.journey, subject.card.shape()
    names = {str(each.id): each.label for each in journey.answers}
    names |= _chosen_answers(subject, besides=names)
    with controls.row():
        target = controls.menu(
            "target",
            say("Answer"),
            names,
            str(journey.answers[0].id if journey.expected is None else journey.expected),
            width=170,
        )
        others = {"": say("the average answer")} | {id: label for id, label in names.items() if id != target}
        versus = controls.menu("versus", say_as("the answer to compare with", "Compared with"), others, "", width=200)
    answers = int(target), int(versus) if versus else None
    effects = serving.answer(call(direct_effects_of, subject.model, subject.following, *answers))
    by_head, by_mlp = effects[1 : 1 + layers * heads].reshape(layers, heads), effects[-1 - layers : -1]
    prose.takeaway(_reading(by_head, names[target]))

    def choose(_: str, layer: int, column: int) -> None:
        state.update({"layer": layer} | ({"head": column} if column < heads else {}))

    table = Table(
        "direct_effects",
        say("Direct effects"),
        np.column_stack([by_head, by_mlp]),
        [str(layer) for layer in range(layers)],
        [*map(str, range(heads)), say("MLP")],
        say("Rows are layers and columns are heads. Blue raises the answer's score, and red lowers it."),
        Scale.fitting("support", by_head, by_mlp),
        row_role="muted",
        column_role="muted",
        digits=2,
        selected=(subject.layer, subject.head),
        chart_titles=(say("layer"), say("head"), say("effect")),
    )
    show.figure(table, choose)
    exports().tables["parts"] = Offer(
        say("Every part's effect"), lambda: part_table(subject.card).assign(effect=effects)
    )

    sums = [effects[0], by_head.sum(), by_mlp.sum(), effects[-1]]
    added = " + ".join(map(operand, sums))
    logit, other = (
        journey.logits[int(target)],
        journey.logits[int(versus)] if versus else journey.logits.mean(dtype=float),
    )
    difference = f"{number(logit)} − {operand(other)} ≈ "
    prose.working(
        [
            Line(say("Embedding + heads + MLPs + biases"), [(f"{added} ≈ ", ""), (number(effects.sum()), "accent")]),
            Line(say("The model's own logits"), [(difference, ""), (number(logit - other), "accent")]),
        ]
    )
    if subject.card.dtype != "float32":
        prose.small(gap_note(float(logit - other - effects.sum())))


def _chosen_answers(subject: Subject, besides: Collection[str]) -> dict[str, str]:
    """An answer stays chosen when it is no longer among the likeliest, as when a head is switched off."""
    chosen = [each for each in map(state.latest, ("target", "versus")) if each not in besides]
    ids = [int(each) for each in chosen if re.fullmatch("[0-9]{1,7}", each) and int(each) < len(subject.journey.logits)]
    return {str(each): serving.answer(call(readable, subject.model, each)) for each in ids}


def _reading(by_head: Floats, answer: str) -> str:
    def named(index: np.intp) -> str:
        return "{}.{}".format(*divmod(index, by_head.shape[1]))

    if by_head.max() <= 0:
        return say("No head adds directly to {answer}.", answer=prose.quoted(answer))
    values = {"answer": prose.quoted(answer), "head": named(by_head.argmax()), "most": number(by_head.max(), 2)}
    if by_head.min() >= 0:
        return say("Of the heads, {head} adds most to {answer} ({most}), and none takes away.", **values)
    return say(
        "Of the heads, {head} adds most to {answer} ({most}), and {against} takes most away ({least}).",
        against=named(by_head.argmin()),
        least=number(by_head.min(), 2),
        **values,
    )
