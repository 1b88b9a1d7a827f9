"""A chart at the width and the font size that a paper asks for."""

from collections.abc import Callable

from attention_core.errors import InputError
from attention_core.figures.charts import converting, files
from attention_core.figures.charts.base import LABEL_SIZE, Chart, to_spec
from attention_core.phrases import phrase

_LETTER = 6.5  # pixels for one letter of a subtitle
_NARROWEST_PLOT = 30
_TRIES = 4
_TOLERANCE = 0.06  # cells take whole pixels, so the last few are made up by scaling


def fitted_svg(draw: Callable[..., Chart], width: float | None, font_size: float | None, subtitle: str | None) -> str:
    """`draw` takes the width of the plot, without its labels and legend. Those are only known once they are drawn.

    Charts have one font size. For another, the chart is laid out that much narrower or wider, and then scaled.
    """
    factor = (font_size or LABEL_SIZE) / LABEL_SIZE
    if width is None:
        return converting.scaled(_svg(draw(), subtitle, 600), factor)
    room = width / factor
    across = room / 2
    for _ in range(_TRIES):
        svg = _svg(draw(max(across, _NARROWEST_PLOT)), subtitle, room)
        taken = converting.size(svg)[0]
        if abs(taken - room) < 2:
            break
        across += room - taken
    if taken > room * (1 + _TOLERANCE):
        raise InputError(
            phrase("The title, labels and legend do not fit in that width. Use a larger width or a smaller font_size.")
        )
    return converting.scaled(svg, width / taken)


def _svg(drawing: Chart, subtitle: str | None, room: float) -> str:
    spec = to_spec(drawing)
    own = spec["title"].pop("subtitle", [])
    notes = own if subtitle is None else subtitle
    lines = notes.splitlines() if isinstance(notes, str) else notes
    return converting.to_svg(files.for_paper(spec, lines, columns=max(int(room / _LETTER), 10)))
