"""Each picture, declared once as a `Figure`, and `save` for papers."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from attention_core.attention import AttentionTrace
from attention_core.errors import InputError
from attention_core.figures.charts import converting, files, fitting
from attention_core.figures.charts.base import Chart, to_spec
from attention_core.figures.head import HeadFigure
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
    width: float | None = None,
    font_size: float | None = None,
    colour_range: tuple[float, float] | None = None,
    subtitle: str | None = None,
) -> None:
    """Draw a map from `analysis.head_map`, a trace or a table of heads as .svg, .pdf or .png.

    `row` is the query of the "sentence" style, `tokens` label a trace, and `column` is the table's column to draw.
    `width` is of the whole figure and `font_size` of its labels, both in points. `colour_range` gives the values at the
    two ends of the colours, so that figures can share them. `subtitle` replaces the figure's own, and "" leaves it out.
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
    papers.check_size(width, font_size)
    draw: Callable[..., Chart]
    if isinstance(shown, pd.DataFrame):
        draw = papers.as_grid(shown, column, title, colour_range).chart
    else:
        shown = papers.as_map(shown, tokens)
        if row is not None and row not in range(len(shown.values)):
            raise InputError(
                phrase("There is no row {row}. They run from 0 to {last}.", row=row, last=len(shown.values) - 1)
            )
        scale = papers.scale_for("weights", shown.values, colour_range)
        figure = HeadFigure("head", title, shown, scale, pinned=None if row is None else (row, None))
        draw = partial(styles[style], figure)
    if file_format not in files.legible_formats(to_spec(draw()) | {"description": subtitle}):
        raise InputError(phrase("This machine has no font for some of the labels. Install one, or save as .svg."))
    path.write_bytes(converting.from_svg(fitting.fitted_svg(draw, width, font_size, subtitle), file_format))
