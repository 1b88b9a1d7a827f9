"""The interactive views again, as still charts with labels and a legend, for papers and slides."""

from collections.abc import Callable, Sequence

import altair as alt
import numpy as np
from PIL import Image, ImageDraw

from attention_core.arrays import Floats
from attention_core.figures.charts.base import Chart, chart, columns_taken
from attention_core.figures.charts.colours import MASKED, PAPER, colour, embedded, ink, legend, resized, rgb
from attention_core.figures.charts.sheet import grid_chart
from attention_core.figures.fields import colour_levels
from attention_core.figures.head import LEAST_WRITTEN, HeadFigure
from attention_core.figures.scale import Scale
from attention_core.figures.table import Table
from attention_core.phrases import say, say_as
from attention_core.text.axes import Axis
from attention_core.text.numbers import number

__all__ = ["grid_chart", "head_chart", "lines_chart", "picture_chart", "sentence_chart", "table_chart"]

_MOST_VECTOR_CELLS = 4096  # beyond this the cells are one embedded image, and the labels stay text
_MOST_LABELS = 48
_DASHED = [4, 3]


def table_chart(table: Table) -> Chart:
    titles = (say("query"), say("key")) if (table.row_role, table.column_role) == ("query", "key") else ("", "")
    titles = ("", say("dimension")) if table.columns is None else titles
    labels = table.rows, table.column_labels
    return _matrix(
        table.values, labels, titles, table.colour_scale, say_as("any number in a table", "value"), table.text
    ).properties(title=table.title)


def head_chart(figure: HeadFigure) -> Chart:
    shown, (rows, columns) = figure.map, figure.in_view
    values = shown.with_gaps()[rows, columns]
    (n, m), marks = values.shape, []
    row, column = _boundary(shown.rows, rows), _boundary(shown.columns, columns)
    rules = [(0, m, row, row)] * bool(row) + [(column, column, 0, n)] * bool(column)
    if rules:
        marks.append(_spans(rules).mark_rule(strokeDash=_DASHED, description="boundary"))
    if figure.pinned and rows.start <= figure.pinned[0] < rows.stop:
        top = figure.pinned[0] - rows.start
        marks.append(_spans([(0, m, top, top + 1)]).mark_rect(filled=False, stroke=PAPER["query"], strokeWidth=1))

    def text(value: float) -> str:
        return number(value, 2) if abs(value) >= LEAST_WRITTEN else ""

    labels = shown.rows.labels[rows], shown.columns.labels[columns]
    drawing = _matrix(values, labels, figure.titles, figure.scale, figure.legend, text, marks)
    notes = [say("Grey cells: {gaps}", gaps=figure.gaps_are)] if np.isnan(values).any() else []
    return drawing.properties(title=_title(figure, *notes, *_zoom_note(figure), *_boundary_note(bool(rules))))


def lines_chart(figure: HeadFigure) -> Chart:
    shown, (rows, columns) = figure.map, figure.in_view
    values = shown.values[rows, columns]
    n, m = values.shape
    pinned = None if figure.pinned is None else figure.pinned[0] - rows.start
    lines = [
        {"x": 0, "x2": 1, "y": (i + 0.5) / n, "y2": (j + 0.5) / m, "value": values[i, j]}
        | {"opacity": 1 if pinned in (None, i) else 0.3}
        for i, j in figure.line_cells()
    ]
    x, y = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-0.6, 1.6], nice=False)), _downward(1)
    drawn = chart(lines).mark_rule(strokeWidth=2).encode(x=x, x2="x2:Q", y=y, y2="y2:Q")
    layers = [drawn.encode(color=colour(figure.scale, figure.legend), opacity=alt.Opacity("opacity:Q", scale=None))]
    for axis, span, near, far in ((shown.rows, rows, -0.03, -0.5), (shown.columns, columns, 1.03, 1.5)):
        labels = axis.labels[span]
        names = [{"x": near, "y": (i + 0.5) / len(labels), "label": labels[i]} for i in _labelled(len(labels))]
        written = chart(names).mark_text(align="right" if near < 0 else "left", limit=90)
        layers.append(written.encode(x=x, y=y, text="label:N"))
        if boundary := _boundary(axis, span):
            rule = chart([{"x": near, "x2": far, "y": boundary / len(labels)}])
            layers.append(rule.mark_rule(strokeDash=_DASHED, description="boundary").encode(x=x, x2="x2:Q", y=y))
    title = _title(figure, say("queries on the left, keys on the right"), *_zoom_note(figure))
    return alt.layer(*layers).properties(width=340, height=min(22 * max(n, m), 900), title=title)


def sentence_chart(figure: HeadFigure) -> Chart:
    shown, width, line_height = figure.map, 620, 30
    query = figure.pinned[0] if figure.pinned else shown.telling_row()
    tokens, x, y = [], 0.0, 0
    for label, value in zip(shown.columns.labels, shown.values[query], strict=True):
        size = 12 + 7.6 * columns_taken(label)
        x, y = (0, y + line_height) if x and x + size > width else (x, y)
        box = {"x": x, "x2": x + size - 3, "middle": x + size / 2 - 1, "y": y, "y2": y + 26}
        tokens.append(box | {"label": label, "value": value, "ink": ink(value, figure.scale)})
        x += size
    left, middle = (alt.X(f"{field}:Q", scale=None, axis=None) for field in ("x", "middle"))
    top = alt.Y("y:Q", scale=None, axis=None)
    boxes = chart(tokens).mark_rect(cornerRadius=4).encode(x=left, x2="x2:Q", y=top, y2="y2:Q")
    words = chart(tokens).mark_text(dy=13, fontSize=13).encode(x=middle, y=top, text="label:N")
    layers = [
        boxes.encode(color=colour(figure.scale, figure.legend, "bottom")),
        words.encode(fill=alt.Fill("ink:N", scale=None)),
    ]
    if boundary := _boundary(shown.columns, slice(0, len(tokens))):
        rule = chart([tokens[boundary]]).mark_rule(strokeDash=_DASHED, strokeWidth=2, description="boundary")
        layers.append(rule.encode(x=left, y=top, y2="y2:Q"))
    title = _title(figure, say("query: {query}", query=shown.rows.labels[query]))
    return alt.layer(*layers).properties(width=width, height=y + line_height, title=title)


def picture_chart(figure: HeadFigure) -> Chart:
    query = figure.pinned[0] if figure.pinned else 0
    is_sound = figure.companion == "spectrogram"
    width, height = (620, 180) if is_sound else (420, 420)
    layers = [embedded(lit_picture(figure, query, 2 * width, 2 * height), width, height)]
    if is_sound:
        times = figure.map.columns.labels[figure.in_view[1]]
        x = alt.X("x:Q", scale=alt.Scale(domain=[0, len(times)], nice=False))
        axis = _axis("times", range(0, len(times), -(-len(times) // 10)), figure.titles[1])
        ticks = chart([{"x": 0}]).mark_point(opacity=0).encode(x=x.axis(axis))
        layers.insert(0, ticks.add_params(alt.param(name="times", value=list(times))))
    note = say("Lit where the query {query} looks", query=figure.map.rows.labels[query])
    return alt.layer(*layers).properties(width=width, height=height, title=_title(figure, note))


def lit_picture(figure: HeadFigure, query: int, width: int, height: int) -> Image.Image:
    """The input under its overlay, with the query's own patch outlined."""
    picture, overlay = figure.picture, figure.overlay
    assert picture is not None
    rows, columns = picture.grid
    weights = figure.map.values[query, picture.first_key :][: rows * columns].reshape(rows, columns)
    shown = figure.in_view[1] if figure.companion == "spectrogram" else slice(0, columns)  # time follows the zoom
    frames = picture.pixels.shape[1]
    pixels = picture.pixels[:, shown.start * frames // columns : shown.stop * frames // columns]
    image = Image.fromarray(overlay.over(resized(pixels, width, height), colour_levels(weights)[:, shown] / 255))
    pen, w, h = ImageDraw.Draw(image), width / (shown.stop - shown.start), height / rows
    if figure.companion == "spectrogram":
        shares = weights[0, shown] / (weights.max() or 1)
        curve = [((i + 0.5) * w, height - 4 - share * (height - 12)) for i, share in enumerate(shares.tolist())]
        pen.line(curve, overlay.mark, 4)
    if figure.map.rows is figure.map.columns and query >= picture.first_key:
        row, column = divmod(query - picture.first_key, columns)
        x, y = (column - shown.start) * w, row * h
        pen.rectangle((x, y, x + w, y + h), outline=overlay.mark, width=4)
    return image


def _matrix(
    values: Floats,
    labels: tuple[Sequence[str], Sequence[str]],
    titles: tuple[str, str],
    scale: Scale,
    value_title: str,
    text: Callable[[float], str],
    marks: Sequence[Chart] = (),
) -> Chart:
    """`labels` and `titles` are of the rows, then the columns. `marks` go on top, placed in cells."""
    n, m = values.shape
    cell = min(44, 760 / max(n, m))
    width, height = m * cell, max(n * cell, min(n * 16, 760))
    above = _axis("columns", _labelled(m), titles[1])
    above.orient, above.labelAngle = "top", -50
    x = alt.X("x:Q", scale=alt.Scale(domain=[0, m], nice=False), axis=above)
    y = _downward(n, _axis("rows", _labelled(n), titles[0]))
    if values.size > _MOST_VECTOR_CELLS:
        axes = chart([{"x": 0, "y": 0}]).mark_point(opacity=0).encode(x=x, y=y)
        size = (m * -(-2000 // m), n * -(-2000 // n))
        enlarged = Image.fromarray(rgb(values, scale)).resize(size, Image.Resampling.NEAREST)
        layers = [axes, legend(scale, value_title), embedded(enlarged, width, height)]
    else:
        has_text = cell >= 44
        cells = [
            {"x": j, "x2": j + 1, "y": i, "y2": i + 1, "value": value}
            | ({"ink": ink(value, scale), "text": text(value) if np.isfinite(value) else ""} if has_text else {})
            for i, row in enumerate(values.tolist())
            for j, value in enumerate(row)
        ]
        base = chart(cells).encode(x=x, y=y)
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


def _axis(labels: str, positions: range, title: str) -> alt.Axis:
    """Equal tokens would merge on an ordinal axis. So it counts positions, and `labels` names a list of their names."""
    return alt.Axis(
        values=[position + 0.5 for position in positions],
        labelExpr=f"{labels}[floor(datum.value)]",
        title=title or None,
        grid=False,
        labelOverlap=False,
        labelFlush=False,
    )


def _spans(spans: Sequence[tuple[int, int, int, int]]) -> alt.Chart:
    return chart([dict(zip(("x", "x2", "y", "y2"), span, strict=True)) for span in spans])


def _boundary(axis: Axis, shown: slice) -> int:
    """Where a second sentence starts among the labels in view, or 0 if it does not."""
    return axis.boundary - shown.start if axis.boundary and shown.start < axis.boundary < shown.stop else 0


def _boundary_note(is_marked: bool) -> list[str]:
    return [say("Dashed: where the second sentence or the model's own text begins")] if is_marked else []


def _zoom_note(figure: HeadFigure) -> list[str]:
    rows, columns = (f"{span.start}–{span.stop - 1}" for span in figure.in_view)
    return [say("Zoomed to rows {rows} and columns {columns}", rows=rows, columns=columns)] if figure.is_zoomed else []


def _title(figure: HeadFigure, *notes: str) -> alt.Title:
    return alt.Title(figure.title, subtitle=list(notes) or alt.Undefined)


def _labelled(count: int) -> range:
    return range(0, count, -(-count // _MOST_LABELS))


def _downward(length: float, axis: alt.Axis | None = None) -> alt.Y:
    return alt.Y("y:Q", scale=alt.Scale(domain=[0, length], nice=False, reverse=True), axis=axis)
