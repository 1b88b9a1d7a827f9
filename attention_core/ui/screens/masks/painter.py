"""The mask as the visitor has painted it, and the script that repeats it."""

import math
import re
from operator import matmul, truediv
from typing import Any

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.attention import softmax
from attention_core.experiments import masking
from attention_core.figures.mask_painter import MaskFigure
from attention_core.figures.table import Cell
from attention_core.masks import Mask
from attention_core.phrases import say
from attention_core.ui.visit import state
from attention_core.ui.visit.calls import Call, at_once, given

_STROKES = {"opened": True, "shut": False}  # the names in the page's state, and whether their cells are allowed


def painted_cells(unpainted: Bools) -> dict[Cell, bool]:
    """What each painted cell is. One that a shorter sentence has no room for waits for a longer one."""
    state.protect(*_STROKES)
    if state.is_chosen("flips"):
        _take_over_flips(unpainted)
    return {cell: is_allowed for name, is_allowed in _STROKES.items() for cell in _cells(name)}


def within(n: int, painted: dict[Cell, bool]) -> dict[Cell, bool]:
    return {cell: is_allowed for cell, is_allowed in painted.items() if max(cell) < n}


def _cells(name: str) -> list[Cell]:
    def checked(text: str) -> str:
        if not re.fullmatch(r"([0-9]{1,4}-[0-9]{1,4}(,|$))*", text):
            raise ValueError(text)
        return text

    text = state.read(name, "", checked, say("cells of this mask, such as 0-1"))
    return [(int(row), int(column)) for row, column in re.findall(r"(\d+)-(\d+)", text)]


def _take_over_flips(unpainted: Bools) -> None:
    """Older links name the cells that differ from their rules. They are read once, before a rule can change."""
    page, flipped = state.current(), [cell for cell in _cells("flips") if max(cell) < len(unpainted)]
    for name, is_allowed in _STROKES.items():
        if cells := [f"{row}-{column}" for row, column in flipped if unpainted[row, column] != is_allowed]:
            page.chosen[name] = ",".join(cells)
    page.chosen.pop("flips", None)
    page.shown.pop("flips")
    page.unclaimed.discard("flips")


def step_by_step(figure: MaskFigure, rule: Call[Mask]) -> Call[Floats]:
    """The weights, written out so that a learner sees where the mask acts."""
    n, trace = len(figure.tokens), figure.trace
    if painted := within(n, dict(figure.painted)):
        rule = at_once(masking.with_cells_painted, rule, n, painted)
    scores: Call[Any] = at_once(matmul, given("q", trace.q), given("k", trace.k).attribute("T"))
    if trace.scale != 1:
        scores = at_once(truediv, scores, at_once(math.sqrt, trace.q.shape[1]))
    allowed = at_once(Mask.matrix, rule, n).named("allowed")
    masked = at_once(np.where, allowed, scores.named("scores"), -np.inf)
    return at_once(softmax, masked.named("masked", "the mask acts here: exp(-inf) is 0"))
