"""The panels of Compare heads, and their difference."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core.errors import InputError
from attention_core.figures.charts.base import columns_taken
from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import Scale
from attention_core.figures.table import Table
from attention_core.models.card import Card, Head
from attention_core.models.catalogue import BERT, CAT, title_of
from attention_core.models.prompt import Prompt, as_text
from attention_core.models.run import Run
from attention_core.phrases import listed, phrase, say
from attention_core.text.alignment import NO_PARTNER, Comparison
from attention_core.text.maps import HeadMap
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call
from attention_core.ui.widgets import (
    controls,
    head_results,
    model_inputs,
    model_picker,
    prompt_input,
    readings,
    show,
    weights_file,
)
from attention_core.ui.widgets.measures import View

LETTERS = "ABCD"
_PIN = ("row", "column")  # counted along the aligned words of all the panels
_WORDS_OF_A = ("from", "to", "changed")


@dataclass(frozen=True)
class Panel:
    letter: str
    running: Call[Run]  # settled
    head: Head
    asked: prompt_input.Asked | None = None
    opened: weights_file.Opened | None = None  # a file of weights, in place of a model and a prompt

    @property
    def run(self) -> Run:
        return serving.answer(self.running)

    @property
    def card(self) -> Card:
        return self.run.card

    @property
    def model(self) -> Call[Any]:
        assert self.asked is not None
        return self.asked.model

    @property
    def text(self) -> str:
        return as_text(self.asked.prompt) if self.asked else ""

    @property
    def link(self) -> dict[str, object]:
        return prompt_input.in_a_link(self.asked) if self.asked else {}

    def mapping(self, view: View) -> Call[HeadMap]:
        return view.of(self.running, *self.head).named(f"map_{self.letter.lower()}")


@dataclass(frozen=True)
class Slot:
    picture: DeltaGenerator
    controls: DeltaGenerator


def pick_count() -> tuple[int, int]:
    """How many panels there are, and which of them A is taken from."""
    count = int(
        controls.segments("panels", say("Panels"), {"2": "2", "3": "3", "4": "4"}, "2", resets=(*_PIN, "minus"))
    )
    if count == 2:
        return count, 1
    differences = {letter: f"{letter} − A" for letter in LETTERS[1:count]}
    return count, LETTERS.index(controls.segments("minus", say("Difference"), differences, "B"))


def slots_for(count: int) -> list[Slot]:
    """One for each panel, and one for the difference."""
    per_row = 2 if count == 3 else 3
    columns = [column for _ in range(count // per_row + 1) for column in st.columns(per_row, gap="medium")]
    return [Slot(column.container(), column) for column in columns[: count + 1]]


def pick_panels(slots: Sequence[Slot]) -> list[Panel]:
    panels: list[Panel] = []
    for letter, slot in zip(LETTERS, slots, strict=False):
        with slot.controls, prose.errors_in(slot.controls):
            panels.append(_pick_panel(letter, panels[0] if panels else None))
    return panels


def _pick_panel(letter: str, first: Panel | None) -> Panel:
    """Panels after the first start from its model, text and head."""
    suffix = f"_{letter.lower()}" if first else ""
    stale = _PIN if first else (*_PIN, *_WORDS_OF_A)
    file_stale = (*stale, "question", "measure")
    if weights_file.is_chosen(suffix):
        return _of_file(letter, suffix, weights_file.ask(file_stale, suffix))
    text_slot, row = st.container(), st.container(horizontal=True, wrap=False)
    weights_file.offer(say("Your own weights in {letter}", letter=letter), file_stale, suffix)
    if first and first.opened:
        if not state.is_chosen(f"model{suffix}"):
            with text_slot:
                opened = weights_file.open_file(first.opened.file, stale, suffix, LETTERS.index(letter))
                panel = _of_file(letter, suffix, opened, beside=first)
            controls.action(say("Use a model in {letter}", letter=letter), {f"model{suffix}": BERT}, type="tertiary")
            return panel
        first = None
    with row:
        default = first.card.name if first else BERT
        typed = model_picker.pick_model(default, name=f"model{suffix}", modalities=("text", "protein"), resets=stale)
    card = serving.card(model_picker.confirmed(typed))
    card.require_text(phrase("Comparing"))
    example = first.asked.prompt if first and first.asked else Prompt(model_picker.default_text(card.name))
    if first and first.text == CAT and letter == "B" and card.name == first.card.name:
        example = replace(example, source=CAT.replace("tired", "dirty"))
    with text_slot:
        with st.container(horizontal=True, wrap=False, vertical_alignment="bottom"):
            label = say("Panel {letter}", letter=letter)
            asked = prompt_input.ask(card, example, stale, label=label, suffix=suffix, reply=None)
        prompt_input.tell(asked)
    default_head = first.head if first and first.card.shape() == card.shape() else model_picker.default_head(card.name)
    if (
        first and first.asked and (asked.prompt, card.name) == (first.asked.prompt, first.card.name)
    ):  # the same head twice would show nothing
        default_head = (first.head[0], (first.head[1] + LETTERS.index(letter)) % card.shape()[1])
    with row:
        layer, head = model_picker.pick_head(card, default_head, suffix=suffix)
    return Panel(letter, model_inputs.run(asked), (layer, head or 0), asked)


def _of_file(letter: str, suffix: str, opened: weights_file.Opened, beside: Panel | None = None) -> Panel:
    card = serving.answer(opened.running).card
    if card.kind() != "self":
        raise InputError(phrase("Comparing needs the same tokens on both axes. Open this array in Inspect heads."))
    default = (beside.head[0], (beside.head[1] + LETTERS.index(letter)) % card.shape()[1]) if beside else (0, 0)
    with st.container(horizontal=True, wrap=False):
        layer, head = model_picker.pick_head(card, default, suffix=suffix)
    return Panel(letter, opened.running, (layer, head or 0), opened=opened)


def bytes_to_draw(panels: Sequence[Panel]) -> int:
    """At most: where no word has a partner, every map has a row and a column for the words of all the texts."""
    lengths = [len(panel.run.stack().keys) for panel in panels]
    held, sent = sum(lengths) ** 2, max(lengths) ** 2  # cells of one map
    return (5 * held + 20 * sent) * (len(panels) + 1)  # a float32 and a mask; five copies on the way to the browser


def draw_maps(
    panels: Sequence[Panel], comparison: Comparison, view: View, slots: Sequence[Slot], other: int, words: Sequence[int]
) -> str:
    """The panels, then the difference between the first and `other`. Returns what to look at.

    `words` are a query and perhaps a key of A that the question below is about. They are pinned until others are.
    """
    pinned = _pinned(panels[0], comparison, other, words)
    difference, name = comparison.difference(0, other), f"{LETTERS[other]} − A"
    longest = heapq.nlargest(5, dict.fromkeys(difference.rows.labels), key=columns_taken)

    def draw(figure: HeadFigure) -> None:
        alike = replace(figure, lines=False, link="compare", height=320, has_heading=True, room_for=longest)
        show.figure(replace(alike, pinned=pinned), _pin, lead=figure.id == "panel_a")

    has_gaps = any(NO_PARTNER in each.rows.labels for each in comparison.maps)
    gap = say("masked, or only in one text ({mark})", mark=NO_PARTNER) if has_gaps else say("masked")
    scale = Scale.fitting("weights", *(each.values for each in comparison.maps), log=view.log)
    for panel, shown, slot in zip(panels, comparison.maps, slots, strict=False):
        model = [title_of(panel.card.name)] if len({each.card.name for each in panels}) > 1 else []
        title = listed([panel.letter, *model, view.title(*panel.head)])
        with slot.picture:
            draw(HeadFigure(f"panel_{panel.letter.lower()}", title, shown, scale, view.noun, gap_name=gap))
            if view.hide_special:
                prose.small(say("The hidden tokens get {share:.1%} of the attention.", share=shown.hidden_share))
        if panel.opened:
            continue
        with slot.controls:
            head_results.open_button(panel.card, panel.link, panel.head, f"open.{panel.letter}")

    with slots[-1].picture:
        signed = Scale.fitting("signed", difference.values)
        draw(HeadFigure("difference", say("Difference"), difference, signed, name, gap_name=say("only in one text")))
        strip = Table(
            "js",
            say("Divergence of each row"),
            comparison.divergence(0, other)[None],
            [name],
            difference.rows.labels,
            say("Jensen-Shannon: 0 is the same attention, and 0.693 is no overlap."),
            Scale("weights", 0, np.log(2)),
            masked_text="–",
            row_role="muted",
            column_role="query",
            chart_titles=("", say("query"), say("divergence")),
        )
        show.figure(strip)
    return _reading(comparison, other, pinned[0] if pinned else _most_changed(comparison, other), view.noun)


def _pinned(first: Panel, comparison: Comparison, other: int, words: Sequence[int]) -> tuple[int, int | None] | None:
    axis, word_positions = comparison.maps[0].rows, first.run.stack().keys.word_positions
    asked = [axis.index_of(word_positions[word][-1]) for word in words]
    row, column = (*asked, None, None)[:2]
    if row is None:
        is_example = first.text == CAT and "it" in axis.labels
        row = axis.labels.index("it") if is_example else _most_changed(comparison, other)
    column = -1 if column is None or state.is_chosen("row") else column
    row, column = (
        state.integer(name, start, -1, len(axis.labels) - 1) for name, start in zip(_PIN, (row, column), strict=True)
    )
    return None if row < 0 else (row, None if column < 0 else column)


def _pin(row: int | None, column: int | None) -> None:
    state.update(row=-1 if row is None else row, column=column)


def _most_changed(comparison: Comparison, other: int) -> int:
    return int(np.nan_to_num(comparison.divergence(0, other)).argmax())


def _reading(comparison: Comparison, other: int, row: int, noun: str) -> str:
    a, b = comparison.maps[0], comparison.maps[other]
    if NO_PARTNER in (a.rows.labels[row], b.rows.labels[row]):
        return say(
            "Only one of the texts has this word ({mark} marks the gap), so there is nothing to subtract.",
            mark=NO_PARTNER,
        )
    return say(
        "In A, {first} In {letter}, {second}",
        first=readings.of_row(a, row, noun),
        letter=LETTERS[other],
        second=readings.of_row(b, row, noun),
    )
