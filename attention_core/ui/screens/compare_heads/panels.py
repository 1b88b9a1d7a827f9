"""The panels of Compare heads, and their difference."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import streamlit as st

from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import Scale
from attention_core.figures.table import Table
from attention_core.models.card import Card, Head
from attention_core.models.catalogue import BERT, CAT
from attention_core.models.run import Run
from attention_core.text.alignment import NO_PARTNER, Comparison
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.widgets import controls, head_results, model_inputs, model_picker, show, snippets
from attention_core.ui.widgets.measures import View

LETTERS = "ABCD"
_WORD_CHOICES = ("row", "column", "from", "to", "changed")


@dataclass(frozen=True)
class Panel:
    letter: str
    text: str
    max_tokens: int | None
    run: Run
    head: Head

    @property
    def card(self) -> Card:
        return self.run.card

    @property
    def key(self) -> Hashable:
        return serving.run_key(self.card.name, self.text, max_tokens=self.max_tokens)

    def source(self, view: View) -> list[str]:
        """Lines of a snippet that make this panel's model, run and map."""
        name = self.letter.lower()
        return [
            snippets.load(self.card.name, f"model_{name}"),
            f"run_{name} = {snippets.call(f'model_{name}.run', self.text, max_tokens=self.max_tokens)}",
            f"map_{name} = {view.source(f'run_{name}', *self.head)}",
        ]


def pick_panel(letter: str, first: Panel | None) -> Panel:
    """Panels after the first start from its model, text and head."""
    suffix = f"_{letter.lower()}" if first else ""
    text_slot, row = st.container(), st.container(horizontal=True, wrap=False)
    with row:
        default = first.card.name if first else BERT
        typed = model_picker.pick_model(
            default, name=f"model{suffix}", modalities=("text", "protein"), resets=_WORD_CHOICES
        )
    card = serving.card(model_picker.confirmed(typed))
    card.require_text("Comparing")
    is_example = first is not None and first.text == CAT and letter == "B" and card.name == first.card.name
    default_text = (
        CAT.replace("tired", "dirty") if is_example else first.text if first else model_picker.default_text(card.name)
    )
    with text_slot:
        text = controls.text(
            f"text{suffix}", f"Panel {letter}", default_text, lines=2, resets=(*_WORD_CHOICES, f"first{suffix}")
        )
    default_head = first.head if first and first.card.shape() == card.shape() else model_picker.default_head(card.name)
    if first and (text, card.name) == (first.text, first.card.name):  # the same head twice would show nothing
        default_head = (first.head[0], (first.head[1] + LETTERS.index(letter)) % card.shape()[1])
    with row:
        layer, head = model_picker.pick_head(card, default_head, suffix=suffix)
    given = model_inputs.of_text(text, f"first{suffix}")
    run = model_inputs.run(card.name, given, f"first{suffix}")
    return Panel(letter, text, given.max_tokens, run, (layer, head or 0))


def draw_maps(panels: Sequence[Panel], comparison: Comparison, view: View, slots: Sequence, other: int) -> None:
    """The panels in `slots`, and in the last slot the difference between the first and `other`."""
    labels, divergence = comparison.maps[0].rows.labels, comparison.divergence(0, other)
    default = (
        labels.index("it") if panels[0].text == CAT and "it" in labels else int(np.nan_to_num(divergence).argmax())
    )
    row, column = (
        state.integer(name, start, -1, len(labels) - 1) for name, start in (("row", default), ("column", -1))
    )
    shared: dict = {
        "pinned": None if row < 0 else (row, None if column < 0 else column),
        "lines": False,
        "link": "compare",
        "height": 330,
    }

    def pin(row: int | None, column: int | None) -> None:
        state.update(row=-1 if row is None else row, column=column)

    has_gaps = any(NO_PARTNER in each.rows.labels for each in comparison.maps)
    scale = Scale.fitting("weights", *(each.values for each in comparison.maps), log=view.log)
    for panel, shown, slot in zip(panels, comparison.maps, slots, strict=False):
        with slot:
            title = f"{panel.letter}, {view.title(*panel.head)}"
            gap = f"masked, or no partner ({NO_PARTNER})" if has_gaps else "masked"
            show.head(
                HeadFigure(f"panel_{panel.letter.lower()}", title, shown, scale, view.noun, gap_name=gap, **shared), pin
            )
            if view.hide_special:
                prose.small(f"Hidden tokens hold {shown.hidden_share:.1%} of these rows.")
            head_results.open_button(panel.card, panel.text, panel.head, f"open.{panel.letter}")
    difference, name = comparison.difference(0, other), f"{LETTERS[other]} − A"
    with slots[len(panels)]:
        with st.container(height=166, border=False, vertical_alignment="bottom", gap="xsmall"):
            st.markdown(f"**Difference, {name}**")
            prose.takeaway(_reading(comparison, other, default if row < 0 else row, view.noun))
        signed = Scale.fitting("signed", difference.values)
        show.head(
            HeadFigure("difference", "Difference", difference, signed, name, gap_name="no partner", **shared), pin
        )
    note = "Jensen-Shannon, in nats: 0 is the same, 0.693 shares nothing"
    strip = Table(
        "js",
        "Divergence of each row",
        divergence[None],
        [name],
        difference.rows.labels,
        note,
        Scale("weights", 0, np.log(2)),
        masked_text="–",
        row_role="muted",
        column_role="query",
    )
    show.matrices("divergence", [strip])


def _reading(comparison: Comparison, other: int, row: int, noun: str) -> str:
    a, b = comparison.maps[0], comparison.maps[other]
    if not (a.values[row].any() and b.values[row].any()):
        return f"This word has no partner ({NO_PARTNER}) in one of the panels, so there is nothing to subtract."
    first, second = (
        f"{prose.quoted(each.columns.labels[each.values[row].argmax()])} ({each.values[row].max():.3f})"
        for each in (a, b)
    )
    return f"{prose.quoted(a.rows.labels[row])} gives most {noun} to {first} in A, and to {second} in {LETTERS[other]}."
