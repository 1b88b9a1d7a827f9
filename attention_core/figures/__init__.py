"""Each picture, declared once as a `Figure`, and `save` for papers."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from attention_core.attention import AttentionTrace
from attention_core.errors import InputError
from attention_core.figures.charts import files
from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import Scale
from attention_core.phrases import phrase
from attention_core.text.maps import HeadMap

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["save"]


def save(
    shown: HeadMap | AttentionTrace | pd.DataFrame,
    path: str | Path,
    *,
    title: str = "",
    style: str = "heatmap",
    row: int | None = None,
    tokens: Iterable[object] | None = None,
    column: str | None = None,
) -> None:
    """Draw a map from `analysis.head_map`, a trace or a table of heads as .svg, .pdf or .png.

    `row` is the query of the "sentence" style, `tokens` label a trace, and `column` is the table's column to draw.
    """
    import pandas as pd  # these are slow to import, so they wait until now

    from attention_core.figures import papers

    styles = {"heatmap": HeadFigure.chart, "lines": HeadFigure.lines_chart, "sentence": HeadFigure.sentence_chart}
    path = Path(path).expanduser()
    file_format = path.suffix.lower().removeprefix(".")
    if file_format not in files.FORMATS or style not in styles:
        raise InputError(
            phrase("Name a .svg, .pdf or .png file, and one of the styles {styles}.", styles=", ".join(styles))
        )
    if isinstance(shown, pd.DataFrame):
        drawing = papers.as_grid(shown, column, title).chart()
    else:
        shown = papers.as_map(shown, tokens)
        if row is not None and row not in range(len(shown.values)):
            raise InputError(
                phrase("There is no row {row}. They run from 0 to {last}.", row=row, last=len(shown.values) - 1)
            )
        scale = Scale.fitting("signed" if (shown.values < 0).any() else "weights", shown.values)
        drawing = styles[style](HeadFigure("head", title, shown, scale, pinned=None if row is None else (row, None)))
    if file_format not in files.legible_formats(drawing):
        raise InputError(phrase("This machine has no font for some of the labels. Install one, or save as .svg."))
    path.write_bytes(files.render(drawing, file_format))
