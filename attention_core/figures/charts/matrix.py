"""A matrix as a still chart, with its labels and its legend."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image

from attention_core.arrays import Floats
from attention_core.figures.charts.base import LABEL_SIZE, Chart, alt, columns_taken, plot
from attention_core.figures.charts.colours import MASKED, colour, embedded, ink, legend, rgb
from attention_core.figures.scale import Scale

_MOST_VECTOR_CELLS = 4096  # beyond this the cells are one embedded image, and the labels stay text
_MOST_LABELS = 48


def matrix(
    values: Floats,
    labels: tuple[Sequence[str], Sequence[str]],
    titles: tuple[str, str],
    scale: Scale,
    value_title: str,
    text: Callable[[float], str],
    marks: Sequence[Chart] = (),
    across: float | None = None,
) -> Chart:
    """`labels` and `titles` are of the rows, then the columns. `marks` go on top, placed in cells.

    `across` is the width of all the cells together.
    """
    n, m = values.shape
    cell = across / m if across else min(44, 760 / max(n, m))
    width, height = m * cell, n * cell if across else max(n * cell, min(n * 16, 760))
    above = labelled_axis("columns", labelled(m, width), titles[1])
    fits_level = 7 * max(map(columns_taken, labels[1])) <= cell
    above.orient, above.labelAngle = "top", 0 if fits_level else -50 if cell >= 15 else -90
    x = alt.X("x:Q", scale=alt.Scale(domain=[0, m], nice=False), axis=above)
    y = downward(n, labelled_axis("rows", labelled(n, height), titles[0]))
    if values.size > _MOST_VECTOR_CELLS:
        axes = plot([{"x": 0, "y": 0}]).mark_point(opacity=0).encode(x=x, y=y)
        size = (m * -(-2000 // m), n * -(-2000 // n))
        enlarged = Image.fromarray(rgb(values, scale)).resize(size, Image.Resampling.NEAREST)
        layers = [axes, legend(scale, value_title), embedded(enlarged, width, height)]
    else:
        has_text = cell >= (28 if across else 44)
        cells = [
            {"x": j, "x2": j + 1, "y": i, "y2": i + 1, "value": value}
            | ({"ink": ink(value, scale), "text": text(value) if np.isfinite(value) else ""} if has_text else {})
            for i, row in enumerate(values.tolist())
            for j, value in enumerate(row)
        ]
        base = plot(cells).encode(x=x, y=y)
        boxes = base.encode(x2="x2:Q", y2="y2:Q")
        layers = [
            boxes.mark_rect(color=MASKED).transform_filter("datum.value === null"),
            boxes.mark_rect().transform_filter("datum.value !== null").encode(color=colour(scale, value_title)),
        ]
        if has_text:
            written = base.mark_text(dx=cell / 2, dy=cell / 2, fontSize=11)
            layers.append(written.encode(text="text:N", fill=alt.Fill("ink:N", scale=None)))
    layers += [mark.encode(x=x, x2="x2:Q", y=y, y2="y2:Q") for mark in marks]
    names = alt.param(name="rows", value=list(labels[0])), alt.param(name="columns", value=list(labels[1]))
    return alt.layer(*layers).add_params(*names).properties(width=width, height=height)


def labelled_axis(labels: str, positions: range, title: str) -> alt.Axis:
    """Equal tokens would merge on an ordinal axis. So it counts positions, and `labels` names a list of their names."""
    return alt.Axis(
        values=[position + 0.5 for position in positions],
        labelExpr=f"{labels}[floor(datum.value)]",
        title=title or None,
        grid=False,
        labelOverlap=False,
        labelFlush=False,
    )


def labelled(count: int, length: float) -> range:
    """The positions whose labels fit along so many pixels."""
    return range(0, count, math.ceil(count / min(_MOST_LABELS, max(length // LABEL_SIZE, 1))))


def downward(length: float, axis: alt.Axis | None = None) -> alt.Y:
    return alt.Y("y:Q", scale=alt.Scale(domain=[0, length], nice=False, reverse=True), axis=axis)
