"""Many heads at once."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np
from PIL import Image, ImageDraw

from attention_core.arrays import Floats
from attention_core.figures.charts.base import Chart, alt, columns_taken, plot
from attention_core.figures.charts.colours import PAPER, embedded, ink, legend, resized, rgb
from attention_core.figures.fields import colour_levels, digest, picture_fields
from attention_core.figures.figure import Event, Export, Figure
from attention_core.figures.overlay import ON_PHOTOGRAPH
from attention_core.figures.scale import DIVERGING, UNIT, Scale
from attention_core.phrases import blanks, say

_SHARPNESS = 2  # pixels of a chart's image to one of the chart
_LETTER = 7  # the room for one character of a label
_GAP = 4
_LEAST_DECIMAL = 0.00095  # it is written as .001


@dataclass(frozen=True)
class Layout:
    """Where the cells go, and what they are called."""

    names: Sequence[str]
    per_row: int
    order: Sequence[int] | None = None
    row_labels: Sequence[str] = ()
    column_labels: Sequence[str] = ()
    captions: Sequence[str] = ()
    largest: int = 64  # pixels for one cell

    @classmethod
    def of_heads(
        cls, shape: tuple[int, int], sort_by: Floats | None = None, largest: int = 64, without: Collection[int] = ()
    ) -> Layout:
        """A row for each layer; or the heads from the largest of `sort_by` down, with their numbers beneath.

        The layers in `without`, which have no attention, keep their cells' indices and are not drawn.
        """
        (layers, heads), numbers = shape, head_names(shape)
        names = [say("Head {head}", head=each) for each in numbers]
        ranked = range(layers * heads) if sort_by is None else np.argsort(-sort_by.ravel(), kind="stable").tolist()
        order = [index for index in ranked if index // heads not in without]
        if sort_by is not None:
            return cls(names, heads, order, captions=numbers, largest=largest)
        rows = [say("layer {layer}", layer=layer) for layer in range(layers) if layer not in without]
        return cls(names, heads, order, rows, [str(head) for head in range(heads)], largest=largest)

    @property
    def slots(self) -> list[int]:
        return list(range(len(self.names)) if self.order is None else self.order)

    def data(self) -> dict[str, Any]:
        return vars(self) | {"order": self.slots}


@dataclass(frozen=True)
class Thumbnails:
    """A small picture in each cell."""

    weights: Floats  # (cells, rows, columns)
    shared_scale: bool = False  # they run from 0 to 1, instead of each to its own maximum
    backdrop: np.ndarray | None = field(default=None, repr=False)  # a photograph that they light up

    def levels(self) -> np.ndarray:
        return colour_levels(self.weights, self.shared_scale)

    def data(self) -> dict[str, Any]:
        data = {"thumbnails": self.levels(), "thumbnail_shape": self.weights.shape[1:]}
        if self.backdrop is None:
            return data
        return data | picture_fields("backdrop", self.backdrop[::2, ::2]) | {"overlay": asdict(ON_PHOTOGRAPH)}


@dataclass(frozen=True)
class Values:
    """A number for each cell. With no thumbnails it is the cell's colour and text."""

    numbers: Floats  # (cells,)
    title: str
    scale: Scale | None = None  # None: from the least to the most
    tints: bool = False  # they also colour the thumbnails

    @property
    def colour_scale(self) -> Scale:
        return self.scale or Scale.fitting("amount", self.numbers)

    def texts(self) -> list[str]:
        """All in one notation. A number too small for it is a dot, as is an effect under a hundredth of the largest."""
        is_tiny = np.abs(self.numbers[np.isfinite(self.numbers)]).max(initial=0) < 10 * _LEAST_DECIMAL
        least = self.colour_scale.high / 100 if self.colour_scale.scheme in DIVERGING else 0
        least = least if is_tiny else max(least, _LEAST_DECIMAL)
        return ["·" if 0 < abs(each) < least else cell_text(each, is_tiny) for each in self.numbers.tolist()]

    def data(self) -> dict[str, Any]:
        return {
            "values": [each if np.isfinite(each) else None for each in self.numbers.tolist()],
            "texts": self.texts(),
            "value_title": self.title,
            "scale": asdict(self.colour_scale),
            "tinted": self.tints,
        }


@dataclass(frozen=True)
class Feed:
    """Choosing a cell sets `layer` and `head` in the state, and a head view shows it with no wait for the server."""

    link: str  # of that head view, which also says which cell is selected
    preview: Literal["weights", "sketch", "nothing"]  # what a thumbnail is to that view: all of it, a part, or neither


@dataclass(frozen=True)
class GridFigure(Figure[int]):
    """Many small pictures or values in rows. As a rule one for each head, in layer order."""

    view = "grid"

    id: str
    title: str
    layout: Layout
    thumbnails: Thumbnails | None = None
    values: Values | None = None
    selected: int | None = None
    off: Sequence[int] = ()  # outlined
    note: str = ""
    hint: str = ""
    off_name: str = ""  # what an outline means, if not "switched off"
    feeds: Feed | None = None
    data_view: str = "head-grid"  # its `data-view` on the page

    @classmethod
    def of_heads(
        cls,
        id: str,
        title: str,
        shape: tuple[int, int],
        values: Values | None = None,
        *,
        selected: int | None = None,
        off: Sequence[int] = (),
        note: str = "",
        hint: str = "",
        without: Collection[int] = (),
    ) -> GridFigure:
        """A number for each head, with a row for each layer."""
        return cls(id, title, Layout.of_heads(shape, without=without), None, values, selected, off, note, hint)

    @property
    def legends(self) -> list[tuple[Scale, str]]:
        found = [(UNIT, say("weight"))] if self.thumbnails and self.thumbnails.shared_scale else []
        if self.values and (self.values.tints or not self.thumbnails):
            found.append((self.values.colour_scale, self.values.title))
        return found

    def legend_data(self) -> dict[str, Any]:
        return {"legends": [{"scale": asdict(scale), "title": scale.legend(title)} for scale, title in self.legends]}

    def data(self) -> dict[str, Any]:
        data = self.layout.data() | self.legend_data() | {"thumbnail_shape": (1, 1)}
        data |= self.values.data() if self.values else {"values": None, "scale": asdict(UNIT)}
        data |= {"title": self.title, "note": self.note, "hint": self.hint, "words": _words(), "view": self.data_view}
        data |= {"off": self.off, "off_name": self.off_name or say("switched off")}
        drawn = digest(data)
        if self.thumbnails:
            pictures = self.thumbnails.data()
            data |= pictures
            drawn += digest(pictures["thumbnails"])
        if self.feeds is None:
            return data | {"digest": drawn, "selected": self.selected}
        if self.thumbnails and self.feeds.preview == "weights":
            data["weights"] = self.thumbnails.weights.astype(np.float32, copy=False)
        return data | {"digest": drawn, "feeds": self.feeds.link, "preview": self.feeds.preview, "selectable": True}

    @staticmethod
    def choice_in(event: Event) -> tuple[int]:
        """The cell's index."""
        return (int(event["index"]),)

    def exports(self) -> list[Export]:
        return [Export(self.id, self.title, self.chart, self.values.numbers if self.values else None)]

    def chart(self, across: float | None = None) -> Chart:
        """One image of all the cells, under labels that stay text."""
        layout, values = self.layout, self.values
        side = max([48, *(_LETTER * columns_taken(label) for label in (*layout.column_labels, *layout.captions))])
        side = max(int(across / layout.per_row) - _GAP, 2) if across else side
        pitch_x, pitch_y = side + _GAP, side + _GAP + (14 if layout.captions else 0)
        width, height = layout.per_row * pitch_x, -(-len(layout.slots) // layout.per_row) * pitch_y
        sheet = Image.new("RGB", (_SHARPNESS * width, _SHARPNESS * height), "white")
        light = None if self.thumbnails is None else self.thumbnails.levels() / 255
        texts: list[tuple[float, float, str, str]] = []
        texts += [((j + 0.5) * pitch_x, -7, label, "black") for j, label in enumerate(layout.column_labels)]
        for i, label in enumerate(layout.row_labels):
            texts.append((-4 - 3 * max(map(columns_taken, layout.row_labels)), i * pitch_y + side / 2, label, "black"))
        written = values.texts() if values else []
        for slot, index in enumerate(layout.slots):
            row, column = divmod(slot, layout.per_row)
            x, y = column * pitch_x + _GAP // 2, row * pitch_y + _GAP // 2
            cell = self._cell(index, None if light is None else light[index], _SHARPNESS * side)
            sheet.paste(cell, (_SHARPNESS * x, _SHARPNESS * y))
            if values and light is None and side >= 4 * _LETTER:
                value = values.numbers[index]
                texts.append((x + side / 2, y + side / 2, written[index], ink(value, values.colour_scale)))
            if layout.captions:
                texts.append((x + side / 2, y + side + 8, layout.captions[index], "black"))

        labels = plot([{"x": x, "y": y, "text": text, "ink": colour} for x, y, text, colour in texts]).mark_text()
        labels = labels.encode(
            x=alt.X("x:Q", scale=None, axis=None),
            y=alt.Y("y:Q", scale=None, axis=None),
            text="text:N",
            fill=alt.Fill("ink:N", scale=None),
        )
        legends = [legend(scale, title) for scale, title in self.legends]
        layered = alt.layer(*legends, embedded(sheet, width, height), labels).resolve_scale(color="independent")
        title = alt.Title(self.title, subtitle=self.note or alt.Undefined)
        return layered.properties(width=width, height=height, title=title)

    def _cell(self, index: int, light: np.ndarray | None, side: int) -> Image.Image:
        values, thumbnails = self.values, self.thumbnails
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
        if index in self.off or index == self.selected:
            outline = "black" if index in self.off else PAPER["query"]
            ImageDraw.Draw(cell).rectangle((0, 0, side - 1, side - 1), outline=outline, width=5)
        return cell


def head_names(shape: tuple[int, int]) -> list[str]:
    """`layer.head` for each head, in the grid's order."""
    return [f"{layer}.{head}" for layer in range(shape[0]) for head in range(shape[1])]


def cell_text(value: float, has_exponent: bool = False) -> str:
    """A number in four characters or so. However small it is, it keeps a digit that is not zero."""
    size = abs(value)
    if not np.isfinite(value) or size == 0:
        return "0" if size == 0 else ""
    if has_exponent or not _LEAST_DECIMAL <= size < 9999.5:
        return f"{value:.0e}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e").replace("-", "−")
    digits = 0 if size >= 9.95 else 1 if size >= 0.995 else 2 if size >= 0.0995 else 3
    return ("−" if value < 0 else "") + f"{size:.{digits}f}".removeprefix("0")


def _words() -> dict[str, str]:
    return {
        "keys": blanks("{title}. Arrow keys move, and Enter selects."),
        "unmeasured": say("not measured"),
    }
