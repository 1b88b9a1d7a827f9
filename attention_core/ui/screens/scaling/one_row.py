"""Drag dₖ, and one row sharpens beside its scaled twin."""

from attention_core.experiments.scaling import GrowingRow
from attention_core.figures.sharpening import Sharpening
from attention_core.ui.visit import state
from attention_core.ui.widgets import show

# Names for up to 32 keys, no two alike. Their vectors are random.
_KEYS = (
    "The cat sat on a mat and saw two old birds fly over my warm house "
    "while rain fell from grey clouds into our small green pond near some tall trees today"
)


def draw(row: GrowingRow) -> int:
    """Returns the width on screen."""
    d_k = int(state.option("row_d_k", [str(width) for width in row.widths], "64"))
    show.figure(Sharpening(row, _KEYS.split()[: row.weights["scaled"].shape[1]], d_k), lead=True)
    return d_k
