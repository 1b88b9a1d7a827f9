"""A picture that changes frame by frame. views/web/film plays it, and Export draws the frame on screen."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.figures import formula
from attention_core.figures.curves import Curves
from attention_core.figures.fields import digest
from attention_core.figures.frames import Frames
from attention_core.figures.head import HeadFigure
from attention_core.figures.table import Table
from attention_core.phrases import blanks, say


@dataclass(frozen=True, eq=False)
class Cells:
    """A table, with the part that is being worked on."""

    table: Table
    box: tuple[range, range] | None = None  # the rows and columns to outline
    faint: Bools | None = None  # cells that are not in play
    room: tuple[int, int] | None = None  # for a table that grows: the size that it will reach


@dataclass(frozen=True)
class Word:
    text: str
    place: int  # a word that changes place between frames slides there
    role: str = ""  # "query", "key", "value" or "alert" colours it
    note: str = ""


@dataclass(frozen=True, eq=False)
class Ribbons:
    """Two rows of words, joined as strongly as their weights."""

    id: str
    title: str
    above: Sequence[Word]
    below: Sequence[Word]
    weights: Floats  # (below, above), from 0 to 1
    places: int


@dataclass(frozen=True, eq=False)
class Dials:
    """Pairs of dimensions as clock hands. Between two hands, the angle is shaded."""

    id: str
    title: str
    hands: dict[str, Floats]  # by role: (dials, 2), unit vectors
    captions: Sequence[str]


@dataclass(frozen=True)
class Facts:
    title: str
    rows: Sequence[tuple[str, str]]


Part = Cells | Ribbons | Dials | Facts | Curves | HeadFigure


@dataclass(frozen=True)
class Frame:
    """Every frame of a film has the same kinds of part, in the same order. A part that frames share is sent once."""

    sentence: str
    main: Sequence[Part]
    side: Sequence[Part] = ()
    marker: float | None = None  # a place along x in its curves


@dataclass(frozen=True)
class Film:
    id: str
    player: Frames
    frames: Sequence[Frame]
    formula: Literal["plain", "masked"] | None = None  # the attention formula
    equation: str = ""  # another. Its letters q, k and v take their colours

    @property
    def shown(self) -> Frame:
        return self.frames[self.player.index]

    def data(self) -> dict[str, object]:
        parts = {id(part): part for frame in self.frames for part in (*frame.main, *frame.side)}
        place, numbers = {key: i for i, key in enumerate(parts)}, _Numbers()
        frames = [
            vars(frame) | {name: [place[id(part)] for part in getattr(frame, name)] for name in ("main", "side")}
            for frame in self.frames
        ]
        described, joined = [_described(part, numbers) for part in parts.values()], numbers.joined()
        return {
            "shows": f"{self.id} {digest(joined)} {digest(repr(frames).encode())}",
            "player": self.player.data(),
            "frames": frames,
            "parts": described,
            "numbers": joined,
            "formula": self.formula and {"words": formula.words(), "is_masked": self.formula == "masked"},
            "equation": self.equation,
            "words": {
                "masked": say("masked"),
                "cell": blanks("{rows} {row}, {columns} {column}: {value}"),
            },
        }


class _Numbers:
    """Every matrix of a film in one array, which travels as bytes."""

    def __init__(self) -> None:
        self._held: dict[int, tuple[int, np.ndarray]] = {}
        self._size = 0

    def add(self, values: np.ndarray) -> int:
        """Where these values start. An array that several parts share is held once."""
        if id(values) not in self._held:
            self._held[id(values)] = self._size, values
            self._size += values.size
        return self._held[id(values)][0]

    def joined(self) -> np.ndarray:
        return np.concatenate([[], *(values.ravel() for _, values in self._held.values())], dtype=np.float32)


def _described(part: Part, numbers: _Numbers) -> dict[str, object]:
    match part:
        case Cells(table, box, faint, room):
            copied = ("id", "title", "note", "role", "row_role", "digits", "compact", "masked_text")
            return {name: getattr(table, name) for name in copied} | {
                "kind": "cells",
                "rows": list(table.rows),
                "columns": list(table.column_labels),
                "column_role": "muted" if table.columns is None else table.column_role,
                "scale": vars(table.colour_scale),
                "values": numbers.add(table.values),
                "faint": None if faint is None else numbers.add(faint),
                "box": box and [[span.start, span.stop] for span in box],
                "room": room or table.values.shape,
            }
        case Ribbons():
            words = {"above": [vars(word) for word in part.above], "below": [vars(word) for word in part.below]}
            return vars(part) | words | {"kind": "ribbons", "weights": numbers.add(part.weights)}
        case Dials():
            hands = {role: numbers.add(tips) for role, tips in part.hands.items()}
            return vars(part) | {"kind": "dials", "hands": hands}
        case HeadFigure():
            return {
                "kind": "heat",
                "title": part.title,
                "value_title": part.scale.legend(part.value_title),
                "axis_titles": part.axis_titles or (say("query"), say("key")),
                "shape": part.map.values.shape,
                "values": numbers.add(part.map.with_gaps()),
                "scale": vars(part.scale),
                "height": part.height,
                "row": part.pinned and part.pinned[0],
            }
        case Curves():
            return part.data() | {"kind": "curves"}
        case Facts():
            return asdict(part) | {"kind": "facts"}
