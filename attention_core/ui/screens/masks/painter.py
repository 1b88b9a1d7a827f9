"""The mask as the visitor has painted it, and the script that repeats it."""

import re

from attention_core.arrays import Bools
from attention_core.figures.mask_painter import MaskFigure
from attention_core.figures.table import Cell
from attention_core.phrases import say
from attention_core.ui.visit import state
from attention_core.ui.widgets import snippets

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


def snippet(figure: MaskFigure, rules: str) -> str:
    """`rules` is the source of the mask before any painting."""
    n, trace = len(figure.tokens), figure.trace
    unpainted = f"np.ones(({n}, {n}), bool)" if rules == "None" else f"({rules}).matrix({n}).copy()"
    painted = within(n, dict(figure.painted))
    painting = f"for cell, is_allowed in {painted}.items():  # what you painted\n    allowed[cell] = is_allowed"
    return snippets.script(
        "import numpy as np\nimport attention_core as ac\nfrom attention_core import masks",
        snippets.array("q", trace.q),
        snippets.array("k", trace.k),
        f"allowed = {unpainted}",
        painting if painted else "",
        "scores = q @ k.T" + ("" if trace.scale == 1 else f" / np.sqrt({trace.q.shape[1]})"),
        "masked = np.where(allowed, scores, -np.inf)  # the mask acts here: exp(-inf) is 0",
        result="ac.softmax(masked)",
    )
