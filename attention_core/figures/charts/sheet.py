"""A grid as a still chart: one image of all its cells, under labels that stay text."""

import altair as alt
import numpy as np
from PIL import Image, ImageDraw

from attention_core.figures.charts.base import Chart, chart, columns_taken
from attention_core.figures.charts.colours import PAPER, embedded, ink, legend, resized, rgb
from attention_core.figures.grid import GridFigure
from attention_core.figures.overlay import ON_PHOTOGRAPH
from attention_core.figures.scale import UNIT

_SHARPNESS = 2  # pixels of the image to one of the chart
_LETTER = 7  # the room for one character of a label
_GAP = 4


def grid_chart(figure: GridFigure) -> Chart:
    layout, values = figure.layout, figure.values
    side = max([48, *(_LETTER * columns_taken(label) for label in (*layout.column_labels, *layout.captions))])
    pitch_x, pitch_y = side + _GAP, side + _GAP + (14 if layout.captions else 0)
    width, height = layout.per_row * pitch_x, -(-len(layout.slots) // layout.per_row) * pitch_y
    sheet = Image.new("RGB", (_SHARPNESS * width, _SHARPNESS * height), "white")
    light = None if figure.thumbnails is None else figure.thumbnails.levels() / 255
    texts: list[tuple[float, float, str, str]] = []
    texts += [((j + 0.5) * pitch_x, -7, label, "black") for j, label in enumerate(layout.column_labels)]
    for i, label in enumerate(layout.row_labels):
        texts.append((-4 - 3 * max(map(columns_taken, layout.row_labels)), i * pitch_y + side / 2, label, "black"))
    written = values.texts() if values else []
    for slot, index in enumerate(layout.slots):
        row, column = divmod(slot, layout.per_row)
        x, y = column * pitch_x + _GAP // 2, row * pitch_y + _GAP // 2
        cell = _cell(figure, index, None if light is None else light[index], _SHARPNESS * side)
        sheet.paste(cell, (_SHARPNESS * x, _SHARPNESS * y))
        if values and light is None:
            value = values.numbers[index]
            texts.append((x + side / 2, y + side / 2, written[index], ink(value, values.colour_scale)))
        if layout.captions:
            texts.append((x + side / 2, y + side + 8, layout.captions[index], "black"))

    labels = chart([{"x": x, "y": y, "text": text, "ink": colour} for x, y, text, colour in texts]).mark_text()
    labels = labels.encode(
        x=alt.X("x:Q", scale=None, axis=None),
        y=alt.Y("y:Q", scale=None, axis=None),
        text="text:N",
        fill=alt.Fill("ink:N", scale=None),
    )
    legends = [legend(scale, title) for scale, title in figure.legends]
    layered = alt.layer(*legends, embedded(sheet, width, height), labels).resolve_scale(color="independent")
    title = alt.Title(figure.title, subtitle=figure.note or alt.Undefined)
    return layered.properties(width=width, height=height, title=title)


def _cell(figure: GridFigure, index: int, light: np.ndarray | None, side: int) -> Image.Image:
    values, thumbnails = figure.values, figure.thumbnails
    tint = rgb(values.numbers[index].reshape(1, 1), values.colour_scale) if values else rgb(np.zeros((1, 1)), UNIT)
    if thumbnails is None or light is None:
        pixels = tint
    elif thumbnails.backdrop is not None:
        pixels = ON_PHOTOGRAPH.over(resized(thumbnails.backdrop, side, side), light)
    elif values and values.tints:  # weak cells let the tint show through
        pixels = np.rint(tint + light[..., None] * (rgb(np.array(0.92), UNIT) - tint.astype(int))).astype(np.uint8)
    else:
        pixels = rgb(light, UNIT)
    cell = Image.fromarray(pixels).resize((side, side), Image.Resampling.NEAREST)
    if index in figure.off or index == figure.selected:
        outline = "black" if index in figure.off else PAPER["query"]
        ImageDraw.Draw(cell).rectangle((0, 0, side - 1, side - 1), outline=outline, width=5)
    return cell
