"""The interactive views again, as still charts with labels and a legend, for papers and slides."""

import base64
import io
import unicodedata
from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
from PIL import Image, ImageColor, ImageDraw

from attention_core.arrays import Floats
from attention_core.figures.charts.base import Chart, chart
from attention_core.figures.grid import GridFigure
from attention_core.figures.head import HeadFigure
from attention_core.figures.palette import PALETTE
from attention_core.figures.scale import UNIT, Scale
from attention_core.figures.table import Table
from attention_core.text.numbers import number

_PAPER = PALETTE["light"]
_MASKED = "#c9c9c9"
_MOST_VECTOR_CELLS = 4096  # beyond this the cells are one embedded image, and the labels stay text
_MOST_LABELS = 64
_MOST_LINES = 600


def table_chart(table: Table) -> Chart:
    is_attention = (table.column_role, table.row_role) == ("key", "query")
    titles = ("dimension", "") if table.columns is None else ("key", "query") if is_attention else ("", "")
    drawing = _matrix(table.values, table.rows, table.column_labels, table.colour_scale, titles, "value", table.digits)
    return drawing.properties(title=table.title)


def head_chart(figure: HeadFigure) -> Chart:
    shown = figure.map
    drawing = _matrix(
        shown.with_gaps(),
        shown.rows.labels,
        shown.columns.labels,
        figure.scale,
        (figure.axis_titles or ("query", "key"))[::-1],
        figure.value_title,
        digits=2,
    )
    note = f"Grey cells: {figure.gap_name}" if np.isnan(shown.with_gaps()).any() else alt.Undefined
    return drawing.properties(title=alt.Title(figure.title, subtitle=note))


def lines_chart(figure: HeadFigure) -> Chart:
    shown = figure.map
    n, m = shown.values.shape
    strongest = np.argsort(shown.values, axis=None)[-_MOST_LINES:]
    rows = [
        {"x": 0, "x2": 1, "y": (i + 0.5) / n, "y2": (j + 0.5) / m, "value": shown.values[i, j]}
        for i, j in zip(*np.unravel_index(strongest, (n, m)), strict=True)
        if shown.values[i, j] > figure.scale.high / 100
    ]
    x, y = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-0.6, 1.6], nice=False)), _downward("y", 1)
    layers = [
        chart(rows)
        .mark_rule(strokeWidth=2)
        .encode(x=x, x2="x2:Q", y=y, y2="y2:Q", color=_colour(figure.scale, figure.value_title))
    ]
    sides: list[Any] = [(shown.rows.labels, -0.03, "right"), (shown.columns.labels, 1.03, "left")]
    for labels, at, align in sides:
        names = [{"x": at, "y": (i + 0.5) / len(labels), "label": labels[i]} for i in _labelled(len(labels))]
        layers.append(chart(names).mark_text(align=align, limit=90).encode(x=x, y=y, text="label:N"))
    title = alt.Title(figure.title, subtitle="queries on the left, keys on the right")
    return alt.layer(*layers).properties(width=340, height=min(22 * max(n, m), 900), title=title)


def sentence_chart(figure: HeadFigure) -> Chart:
    shown, width, line_height = figure.map, 620, 30
    query = figure.pinned[0] if figure.pinned else shown.telling_row()
    rows, x, y = [], 0.0, 0
    for label, value in zip(shown.columns.labels, shown.values[query], strict=True):
        size = 12 + sum(14 if unicodedata.east_asian_width(character) in "WF" else 7.6 for character in label)
        x, y = (0, y + line_height) if x and x + size > width else (x, y)
        rows.append({"x": x, "x2": x + size - 3, "middle": x + size / 2 - 1, "y": y, "y2": y + 26, "label": label})
        rows[-1] |= {"value": value, "ink": _ink(value, figure.scale)}
        x += size
    base = chart(rows).encode(y=alt.Y("y:Q", scale=None, axis=None))
    boxes = base.mark_rect(cornerRadius=4).encode(
        x=alt.X("x:Q", scale=None, axis=None),
        x2="x2:Q",
        y2="y2:Q",
        color=_colour(figure.scale, figure.value_title, orient="bottom"),
    )
    words = base.mark_text(dy=13, fontSize=13).encode(
        x=alt.X("middle:Q", scale=None, axis=None), text="label:N", fill=alt.Fill("ink:N", scale=None)
    )
    title = alt.Title(figure.title, subtitle=f"query: {shown.rows.labels[query]}")
    return alt.layer(boxes, words).properties(width=width, height=y + line_height, title=title)


def picture_chart(figure: HeadFigure) -> Chart:
    assert figure.picture is not None
    picture, query = figure.picture, figure.pinned[0] if figure.pinned else 0
    rows, columns = picture.grid
    lit = figure.map.values[query, picture.first_key :][: rows * columns].reshape(rows, columns)
    width, height = (420, 420) if rows > 1 else (620, 180)
    scale = Scale.fitting("weights", lit)
    pixels = _overlaid(picture.pixels, _rgb(lit, scale), (2 * width, 2 * height))
    title = alt.Title(figure.title, subtitle=f"query: {figure.map.rows.labels[query]}")
    return alt.layer(_legend(scale, figure.value_title), _image(pixels, width, height)).properties(
        width=width, height=height, title=title
    )


def grid_chart(figure: GridFigure) -> Chart:
    rows, side = -(-len(figure.names) // figure.per_row), 96
    caption = 28 if figure.captions else 0
    pitch_x, pitch_y = side + 8, side + 8 + caption
    sheet = Image.new("RGB", (figure.per_row * pitch_x, rows * pitch_y), "white")
    levels = None if figure.thumbnails is None else figure.levels() / 255
    texts = []
    for slot, index in enumerate(figure.slots):
        row, column = divmod(slot, figure.per_row)
        x, y = column * pitch_x + 4, row * pitch_y + 4
        value = np.nan if figure.values is None else figure.values[index]
        tint = _rgb(np.array([[value]]), figure.colour_scale)
        cell = Image.fromarray(tint if levels is None else _rgb(levels[index], UNIT)).resize(
            (side, side), Image.Resampling.NEAREST
        )
        if figure.backdrop is not None:
            cell = _overlaid(figure.backdrop, np.asarray(cell), (side, side))
        if figure.tinted:
            sheet.paste(tuple(tint[0, 0].tolist()), (x - 4, y - 4, x + side + 4, y + side + 4))
        sheet.paste(cell, (x, y))
        if levels is None and np.isfinite(value):
            texts.append((x + side / 2, y + side / 2, number(value, 2), _ink(value, figure.colour_scale)))
        if caption:
            texts.append((x + side / 2, y + side + 15, figure.captions[index], "black"))
        if index in figure.off:
            ImageDraw.Draw(sheet).rectangle((x, y, x + side, y + side), outline="black", width=5)
    texts += [((j + 0.5) * pitch_x, -14, label, "black") for j, label in enumerate(figure.column_labels)]
    texts += [(-56, i * pitch_y + side / 2, label, "black") for i, label in enumerate(figure.row_labels)]

    width, height = sheet.width / 2, sheet.height / 2
    labels = chart([{"x": x / 2, "y": y / 2, "text": text, "ink": ink} for x, y, text, ink in texts]).mark_text()
    labels = labels.encode(
        x=alt.X("x:Q", scale=None, axis=None),
        y=alt.Y("y:Q", scale=None, axis=None),
        text="text:N",
        fill=alt.Fill("ink:N", scale=None),
    )
    legends = []
    if levels is not None:
        legends.append(_legend(UNIT, "weight" if figure.shared_scale else "√(weight ÷ largest)"))
    if figure.values is not None and (levels is None or figure.tinted):
        legends.append(_legend(figure.colour_scale, figure.value_title))
    title = alt.Title(figure.title, subtitle=figure.note or alt.Undefined)
    layered = alt.layer(*legends, _image(sheet, width, height), labels).resolve_scale(color="independent")
    return layered.properties(width=width, height=height, title=title)


def _matrix(
    values: Floats,
    rows: Sequence[str],
    columns: Sequence[str],
    scale: Scale,
    titles: tuple[str, str],
    value_title: str,
    digits: int | None = None,
) -> Chart:
    n, m = values.shape
    cell = min(44, 760 / max(n, m))
    width, height = m * cell, max(n * cell, min(n * 14, 760))

    def axis(name: str, count: int, title: str, **options: Any) -> alt.Axis:
        ticks = [i + 0.5 for i in _labelled(count)]
        label = f"{name}[floor(datum.value)]"
        return alt.Axis(
            values=ticks,
            labelExpr=label,
            title=title or None,
            grid=False,
            labelOverlap=False,
            labelFlush=False,
            **options,
        )

    x = alt.X(
        "x:Q",
        scale=alt.Scale(domain=[0, m], nice=False),
        axis=axis("columns", m, titles[0], orient="top", labelAngle=-50),
    )
    y = _downward("y", n, axis("rows", n, titles[1]))
    if values.size > _MOST_VECTOR_CELLS:
        axes = chart([{"x": 0, "y": 0}]).mark_point(opacity=0).encode(x=x, y=y)
        enlarged = Image.fromarray(_rgb(values, scale)).resize(
            (m * -(-2000 // m), n * -(-2000 // n)), Image.Resampling.NEAREST
        )
        layers = [axes, _legend(scale, value_title), _image(enlarged, width, height)]
    else:
        cells = [
            {
                "x": j,
                "x2": j + 1,
                "y": i,
                "y2": i + 1,
                "value": value,
                "ink": _ink(value, scale),
                "text": number(value, digits) if np.isfinite(value) else "",
            }
            for i, row in enumerate(values.tolist())
            for j, value in enumerate(row)
        ]
        base = chart(cells).encode(x=x, y=y)
        boxes = base.encode(x2="x2:Q", y2="y2:Q")
        layers = [
            boxes.mark_rect(color=_MASKED).transform_filter("datum.value === null"),
            boxes.mark_rect().transform_filter("datum.value !== null").encode(color=_colour(scale, value_title)),
        ]
        if cell >= 44:
            text = base.mark_text(dx=cell / 2, dy=cell / 2, fontSize=10)
            layers.append(text.encode(text="text:N", fill=alt.Fill("ink:N", scale=None)))
    labels = alt.param(name="rows", value=list(rows)), alt.param(name="columns", value=list(columns))
    return alt.layer(*layers).add_params(*labels).properties(width=width, height=height)


def _labelled(count: int) -> range:
    return range(0, count, -(-count // _MOST_LABELS))


def _downward(field: str, length: float, axis: alt.Axis | None = None) -> alt.Y:
    return alt.Y(f"{field}:Q", scale=alt.Scale(domain=[0, length], nice=False, reverse=True), axis=axis)


def _colour(scale: Scale, title: str, **legend: Any) -> alt.Color:
    stops = _PAPER[scale.scheme]
    domain = (np.geomspace if scale.log else np.linspace)(scale.low, max(scale.high, scale.low + 1e-12), len(stops))
    ramp = alt.Scale(
        type="log" if scale.log else "linear",
        domain=domain.tolist(),
        range=stops,
        clamp=True,
        interpolate="rgb",
    )
    return alt.Color("value:Q", scale=ramp, legend=alt.Legend(title=title, gradientLength=140, format=".2~g", **legend))


def _legend(scale: Scale, title: str) -> Chart:
    """An image has no scale of its own, so an unseen point carries its legend."""
    return chart([{"value": scale.high}]).mark_circle(size=0, opacity=1).encode(color=_colour(scale, title))


def _image(image: Image.Image, width: float, height: float) -> Chart:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    url = f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    mark = chart([{"url": url}]).mark_image(width=width, height=height, aspect=False, align="left", baseline="top")
    return mark.encode(url="url:N", x=alt.value(0), y=alt.value(0))


def _overlaid(backdrop: np.ndarray, colours: np.ndarray, size: tuple[int, int]) -> Image.Image:
    grey = Image.fromarray(backdrop).convert("L").convert("RGB").resize(size)
    return Image.blend(grey, Image.fromarray(colours).resize(size, Image.Resampling.NEAREST), 0.6)


def _rgb(values: Floats, scale: Scale) -> np.ndarray:
    stretch = np.log if scale.log else np.asarray
    low, high = stretch(scale.low), stretch(scale.high)
    level = (stretch(np.maximum(np.nan_to_num(values, neginf=0), scale.low)) - low) / (high - low or 1)
    stops = np.array([ImageColor.getrgb(colour) for colour in _PAPER[scale.scheme]])
    channels = [np.interp(level, np.linspace(0, 1, len(stops)), stops[:, c]) for c in range(3)]
    rgb = np.where(np.isfinite(values)[..., None], np.stack(channels, axis=-1), ImageColor.getrgb(_MASKED))
    return np.rint(rgb).astype(np.uint8)


def _ink(value: float, scale: Scale) -> str:
    return "black" if _rgb(np.array(value), scale) @ [0.3, 0.6, 0.1] > 135 else "white"
