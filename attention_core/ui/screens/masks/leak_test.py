"""Does any output depend on a later word?"""

from itertools import groupby

import numpy as np
import streamlit as st

from attention_core.experiments import masking
from attention_core.figures.mask_painter import numbered_if_repeated
from attention_core.figures.scale import Scale
from attention_core.figures.table import Cell, Table
from attention_core.masks import Mask
from attention_core.phrases import listed, say, say_count
from attention_core.ui import prose
from attention_core.ui.screens.masks.inputs import Example
from attention_core.ui.widgets import controls, show


def draw(example: Example, mask: Mask) -> None:
    tokens = example.tokens
    found = masking.leaks(*example.qkv, mask, example.scale)
    st.subheader(say("Leak test"), anchor=False)
    _verdict(found, int(np.triu(mask.matrix(len(tokens)), k=1).sum()), numbered_if_repeated(tokens))

    telling = found[0][1] if found else len(tokens) - 1
    changed = controls.index_menu("changed", say("Replace this token with a random one"), tokens, telling, width=280)
    moved = np.array([masking.leak(*example.qkv, rule, changed, example.scale) for rule in (None, mask)])
    table = Table(
        "leak",
        say("How far each output moves"),
        moved,
        [say("no mask"), say("your mask")],
        tokens,
        scale=Scale.fitting("weights", moved),
        row_role="muted",
        column_role="query",
        marked=[(1, query) for query, token in found if token == changed],
    )
    show.figure(table)


def _verdict(found: list[Cell], open_to_future: int, names: list[str]) -> None:
    if found:
        title = say_count(
            "Each word was replaced in turn, and the test found {count} leak.",
            "Each word was replaced in turn, and the test found {count} leaks.",
            len(found),
        )
        rows = [
            (
                names[query],
                say("changes when you replace {words}", words=listed(prose.quoted(names[key]) for _, key in cells)),
            )
            for query, cells in groupby(found, key=lambda cell: cell[0])
        ]
        prose.listing(title, rows)
    else:
        prose.small(say("Each word was replaced in turn, and no earlier word's output moved."))
    if hidden := open_to_future - len(found):
        prose.small(
            say_count(
                "{count} cell allows a look at a later word, but its weight is too small to change any output.",
                "{count} cells allow a look at a later word, but their weights are too small to change any output.",
                hidden,
            )
        )
