"""Many heads at once."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from attention_core.arrays import Floats
from attention_core.figures.fields import colour_levels, digest, picture_fields
from attention_core.figures.overlay import ON_PHOTOGRAPH
from attention_core.figures.scale import UNIT, Scale
from attention_core.phrases import blanks, say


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
        """An effect under a hundredth of the largest is a dot, so that the few large ones stand out."""
        least = self.colour_scale.high / 100 if self.colour_scale.scheme == "signed" else 0
        return ["·" if 0 < abs(each) < least else cell_text(each) for each in self.numbers.tolist()]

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
class GridFigure:
    """Many small pictures or values in rows. As a rule one for each head, in layer order."""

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
        data |= {"title": self.title, "note": self.note, "hint": self.hint, "words": _words()}
        data |= {"off": self.off, "off_name": self.off_name or say("switched off")}
        drawn = digest(repr(data).encode())
        if self.thumbnails:
            pictures = self.thumbnails.data()
            data |= pictures
            drawn += digest(pictures["thumbnails"])
        if self.feeds is None:
            return data | {"digest": drawn, "selected": self.selected}
        if self.thumbnails and self.feeds.preview == "weights":
            data["weights"] = self.thumbnails.weights.astype(np.float32, copy=False)
        return data | {"digest": drawn, "feeds": self.feeds.link, "preview": self.feeds.preview}


def head_names(shape: tuple[int, int]) -> list[str]:
    """`layer.head` for each head, in the grid's order."""
    return [f"{layer}.{head}" for layer in range(shape[0]) for head in range(shape[1])]


def cell_text(value: float) -> str:
    """A number in four characters or so. However small it is, it keeps a digit that is not zero."""
    size = abs(value)
    if not np.isfinite(value) or size == 0:
        return "0" if size == 0 else ""
    if not 0.00095 <= size < 9999.5:
        return f"{value:.0e}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e").replace("-", "−")
    digits = 0 if size >= 9.95 else 1 if size >= 0.995 else 2 if size >= 0.0995 else 3
    return ("−" if value < 0 else "") + f"{size:.{digits}f}".removeprefix("0")


def _words() -> dict[str, str]:
    return {
        "keys": blanks("{title}. Arrow keys move, and Enter selects."),
        "unmeasured": say("not measured"),
    }
