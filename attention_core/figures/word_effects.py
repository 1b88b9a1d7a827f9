"""One input, coloured by each of several methods: a sentence word by word, or a picture patch by patch."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from PIL import Image

from attention_core.arrays import Floats
from attention_core.figures.charts.base import Chart, alt, columns_taken, plot
from attention_core.figures.charts.colours import embedded, ink, rgb
from attention_core.figures.fields import digest, picture_fields
from attention_core.figures.figure import Export, Figure
from attention_core.figures.overlay import ON_PHOTOGRAPH
from attention_core.figures.scale import Scale
from attention_core.phrases import say, say_as
from attention_core.text.axes import Axis
from attention_core.text.numbers import number
from attention_core.text.picture import Picture

_WIDTH, _MARGIN, _LINE = 800, 150, 46
_SIDE = 280


@dataclass(frozen=True, eq=False)
class Shading:
    """What one method says of each word or patch. Methods have different units, so each has its own scale."""

    title: str
    note: str
    values: Floats
    is_signed: bool

    @property
    def scale(self) -> Scale:
        return Scale.fitting("support" if self.is_signed else "weights", self.values)

    @property
    def texts(self) -> list[str]:
        """About three figures of the largest value."""
        digits = 1 if self.scale.high >= 10 else 2 if self.scale.high >= 0.1 else 3
        return [number(value, digits if self.scale.high >= 0.005 else None) for value in self.values.tolist()]


@dataclass(frozen=True, eq=False)
class WordsFigure(Figure):
    view = "word_effects"

    id: str
    title: str
    words: Axis
    rows: Sequence[Shading]
    pinned: int | None = None

    @property
    def key(self) -> dict[str, str]:
        return {
            "for": say_as("speaks for an answer", "supports the answer"),
            "against": say_as("speaks against an answer", "opposes it"),
            "unsigned": say("important, in either direction"),
        }

    def data(self) -> dict[str, Any]:
        rows = [
            {"title": row.title, "note": row.note, "scale": asdict(row.scale)}
            | {"values": row.values.tolist(), "texts": row.texts}
            for row in self.rows
        ]
        return {
            "labels": self.words.labels,
            "boundary": self.words.boundary,
            "rows": rows,
            "pinned": self.pinned,
            "words": self.key | {"title": self.title, "hint": say("Point at a word, or use the arrow keys.")},
            "shows": f"{len(self.words.labels)} {digest(np.concatenate([row.values for row in self.rows]))}",
        }

    def exports(self) -> list[Export]:
        labels = [row.title for row in self.rows], self.words.labels
        return [Export(self.id, say("Word effects"), self.chart, np.array([row.values for row in self.rows]), labels)]

    def chart(self) -> Chart:
        boxes, titles, y = [], [], 0
        for row in self.rows:
            titles.append({"y": y, "title": row.title})
            x, scale = float(_MARGIN), row.scale
            for index, (label, value, text) in enumerate(zip(self.words.labels, row.values, row.texts, strict=True)):
                size = max(42, 12 + 7.6 * columns_taken(label))
                if x > _MARGIN and (x + size > _WIDTH or index == self.words.boundary):
                    x, y = _MARGIN, y + _LINE
                box = {"x": x, "x2": x + size - 3, "middle": x + size / 2 - 1, "y": y, "y2": y + 26}
                paint = {"fill": "#{:02x}{:02x}{:02x}".format(*rgb(value, scale)), "ink": ink(value, scale)}
                boxes.append(box | paint | {"label": label, "text": text})
                x += size
            y += _LINE + 8
        left, middle = (alt.X(f"{field}:Q", scale=None, axis=None) for field in ("x", "middle"))
        top, words = alt.Y("y:Q", scale=None, axis=None), plot(boxes)
        layers = [
            words.mark_rect(cornerRadius=4).encode(
                x=left, x2="x2:Q", y=top, y2="y2:Q", fill=alt.Fill("fill:N", scale=None)
            ),
            words.mark_text(dy=13, fontSize=13).encode(
                x=middle, y=top, text="label:N", fill=alt.Fill("ink:N", scale=None)
            ),
            words.mark_text(dy=35, fontSize=10).encode(x=middle, y=top, text="text:N"),
            plot(titles).mark_text(dy=13, align="left", fontWeight=600).encode(x=alt.value(0), y=top, text="title:N"),
        ]
        key = say(
            "Blue supports the answer and red opposes it. Purple is important, in either direction. Each row "
            "has its own scale."
        )
        return alt.layer(*layers).properties(width=_WIDTH, height=y, title=alt.Title(self.title, subtitle=key))


@dataclass(frozen=True, eq=False)
class PatchesFigure(Figure):
    view = "lit_pictures"

    id: str
    title: str
    picture: Picture
    rows: Sequence[Shading]

    def lit(self, row: Shading) -> np.ndarray:
        """The picture under a veil that lifts where the method points."""
        return ON_PHOTOGRAPH.over(self.picture.pixels, (row.values / row.scale.high).reshape(self.picture.grid))

    def data(self) -> dict[str, Any]:
        panels = []
        for row in self.rows:
            down, across = divmod(int(row.values.argmax()), self.picture.grid[1])
            description = say(
                "{method} is strongest at the patch in row {row}, column {column}, counted from 0 at the top left.",
                method=row.title,
                row=down,
                column=across,
            )
            panels.append({"title": row.title, "note": row.note, "description": description})
        stacked = np.concatenate([self.lit(row) for row in self.rows])
        return {"panels": panels, "shows": digest(stacked)} | picture_fields("pixels", stacked)

    def exports(self) -> list[Export]:
        return [Export(self.id, say("Patch effects"), self.chart)]

    def chart(self) -> Chart:
        panels = [
            embedded(Image.fromarray(self.lit(row)), _SIDE, _SIDE).properties(
                width=_SIDE, height=_SIDE, title=row.title
            )
            for row in self.rows
        ]
        return alt.hconcat(*panels).properties(title=self.title)
