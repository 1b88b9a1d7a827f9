"""What a picture shows, as typed data, and `save` for papers. The browser's views draw from the same data."""

from pathlib import Path

from attention_core.errors import InputError
from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import Scale
from attention_core.text.maps import HeadMap

__all__ = ["save"]


def save(shown: HeadMap, path: str | Path, *, title: str = "", style: str = "heatmap", row: int | None = None) -> None:
    """Draw a map from `analysis.head_map` as .svg, .pdf or .png. `row` is the query of the "sentence" style."""
    from attention_core.figures.charts import files, stills  # late: Altair is slow to import

    styles = {"heatmap": stills.head_chart, "lines": stills.lines_chart, "sentence": stills.sentence_chart}
    path = Path(path).expanduser()
    file_format = path.suffix.lower().removeprefix(".")
    if not isinstance(shown, HeadMap):
        raise InputError(f"A {type(shown).__name__} cannot be drawn. Pass `analysis.head_map(run, layer, head)`.")
    if file_format not in files.FORMATS or style not in styles:
        raise InputError(f"Name a .svg, .pdf or .png file, and one of the styles {', '.join(styles)}.")
    if row is not None and row not in range(len(shown.values)):
        raise InputError(f"There is no row {row}. They run from 0 to {len(shown.values) - 1}.")
    scale = Scale.fitting("signed" if (shown.values < 0).any() else "weights", shown.values)
    drawing = styles[style](HeadFigure("head", title, shown, scale, pinned=None if row is None else (row, None)))
    if file_format not in files.legible_formats(drawing):
        raise InputError("This machine has no font for some of the labels. Install one, or save as .svg.")
    path.write_bytes(files.render(drawing, file_format))
