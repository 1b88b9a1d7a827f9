"""Figures for papers, from a script or a notebook. They are the ones that the dashboard exports."""

from pathlib import Path

from attention_core.analysis.maps import HeadMap
from attention_core.errors import InputError
from attention_core.ui.charts import files, stills
from attention_core.ui.figures import HeadFigure, Scale

__all__ = ["save"]

_STYLES = {"heatmap": stills.head_chart, "lines": stills.lines_chart, "sentence": stills.sentence_chart}


def save(shown: HeadMap, path: str | Path, *, title: str = "", style: str = "heatmap", row: int | None = None) -> None:
    """Draw a map from `analysis.head_map` as .svg, .pdf or .png. `row` is the query of the "sentence" style."""
    path = Path(path).expanduser()
    kind = path.suffix.lower().removeprefix(".")
    if not isinstance(shown, HeadMap):
        raise InputError(f"A {type(shown).__name__} cannot be drawn. Pass `analysis.head_map(run, layer, head)`.")
    if kind not in files.FORMATS or style not in _STYLES:
        raise InputError(f"Name a .svg, .pdf or .png file, and one of the styles {', '.join(_STYLES)}.")
    if row is not None and row not in range(len(shown.values)):
        raise InputError(f"There is no row {row}. They run from 0 to {len(shown.values) - 1}.")
    scale = Scale.fitting("signed" if (shown.values < 0).any() else "weights", shown.values)
    drawing = _STYLES[style](HeadFigure(title, shown, scale, pinned=None if row is None else (row, None)))
    if kind not in files.legible_formats(drawing):
        raise InputError("This machine has no font for some of the labels. Install one, or save as .svg.")
    path.write_bytes(files.render(drawing, kind))
