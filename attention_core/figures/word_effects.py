"""One input, coloured by each of several methods: a sentence word by word, or a picture patch by patch."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from attention_core.arrays import Floats
from attention_core.figures.fields import digest, picture_fields
from attention_core.figures.overlay import ON_PHOTOGRAPH
from attention_core.figures.scale import Scale
from attention_core.phrases import say, say_as
from attention_core.text.axes import Axis
from attention_core.text.numbers import number
from attention_core.text.picture import Picture


@dataclass(frozen=True, eq=False)
class Shading:
    """What one method says of each word or patch. Methods have different units, so each has its own scale."""

    title: str
    note: str
    values: Floats
    is_signed: bool

    @property
    def scale(self) -> Scale:
        return Scale.fitting("signed" if self.is_signed else "weights", self.values)

    @property
    def tints(self) -> Floats:
        """Where each value lies on the scale. Blue is for the answer, as a head that helps is blue in Ablation."""
        return -self.values if self.is_signed else self.values

    @property
    def texts(self) -> list[str]:
        """About three figures of the largest value."""
        digits = 1 if self.scale.high >= 10 else 2 if self.scale.high >= 0.1 else 3
        return [number(value, digits if self.scale.high >= 0.005 else None) for value in self.values.tolist()]


@dataclass(frozen=True, eq=False)
class WordsFigure:
    id: str
    title: str
    words: Axis
    rows: Sequence[Shading]
    pinned: int | None = None

    @property
    def key(self) -> dict[str, str]:
        return {
            "for": say_as("speaks for an answer", "for"),
            "against": say_as("speaks against an answer", "against"),
            "unsigned": say("looked at, with no direction"),
        }

    def data(self) -> dict[str, Any]:
        rows = [
            {"title": row.title, "note": row.note, "scale": asdict(row.scale)}
            | {"tints": row.tints.tolist(), "texts": row.texts}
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


@dataclass(frozen=True, eq=False)
class PatchesFigure:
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
