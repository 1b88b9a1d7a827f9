"""The mask as the visitor has painted it, and the script that repeats it."""

import numpy as np

from attention_core.figures.mask_painter import MaskFigure
from attention_core.figures.table import Cell
from attention_core.phrases import say
from attention_core.ui.visit import state
from attention_core.ui.widgets import snippets


def flipped_cells(n: int) -> list[Cell]:
    cells = {f"{row}-{column}": (row, column) for row, column in np.ndindex(n, n)}
    return [cells[name] for name in state.several("flips", cells, [], say("cells of this mask, such as 0-1"))]


def snippet(figure: MaskFigure, rules: str) -> str:
    """`rules` is the source of the mask before any painting."""
    n, trace = len(figure.tokens), figure.trace
    unpainted = f"np.ones(({n}, {n}), bool)" if rules == "None" else f"({rules}).matrix({n}).copy()"
    painting = f"for cell in {list(figure.flips)}:  # what you painted\n    allowed[cell] = not allowed[cell]"
    return snippets.script(
        "import numpy as np\nimport attention_core as ac\nfrom attention_core import masks",
        snippets.array("q", trace.q),
        snippets.array("k", trace.k),
        f"allowed = {unpainted}",
        painting if figure.flips else "",
        "scores = q @ k.T" + ("" if trace.scale == 1 else f" / np.sqrt({trace.q.shape[1]})"),
        "masked = np.where(allowed, scores, -np.inf)  # the mask acts here: exp(-inf) is 0",
        result="ac.softmax(masked)",
    )
