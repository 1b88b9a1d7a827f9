"""A picture that changes frame by frame. views/web/film plays it, and Export draws the frame on screen."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.figures import formula
from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.charts.colours import PAPER
from attention_core.figures.curves import Curves
from attention_core.figures.fields import digest
from attention_core.figures.figure import Export, Figure
from attention_core.figures.flow import Box, Flow
from attention_core.figures.frames import Frames
from attention_core.figures.head import HeadFigure
from attention_core.figures.palette import ACCENT, GREY
from attention_core.figures.table import Table
from attention_core.phrases import blanks, say

_DIALS_IN_A_ROW, _DIAL_PIXELS = 4, 110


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

    def chart(self) -> Chart:
        x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-0.5, self.places - 0.5], nice=False))
        y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[-0.4, 1.4], nice=False))
        links = [
            {"x": lower.place, "y": 0, "x2": upper.place, "y2": 1, "weight": weight}
            for lower, row in zip(self.below, self.weights, strict=True)
            for upper, weight in zip(self.above, row, strict=True)
        ]
        words = [
            {"x": word.place, "y": height, "text": text, "colour": PAPER.get(role, "#333")}
            for row, near, far in ((self.above, 1.12, 1.3), (self.below, -0.12, -0.3))
            for word in row
            for text, role, height in ((word.text, word.role, near), (word.note, "", far))
        ]
        width = alt.StrokeWidth("weight:Q", scale=alt.Scale(domain=[0, 1], range=[0, 12]), legend=None)
        return alt.layer(
            plot(links).mark_rule(color=ACCENT, opacity=0.6).encode(x, y, width, x2="x2:Q", y2="y2:Q"),
            plot(words).mark_text(fontSize=14).encode(x, y, alt.Color("colour:N", scale=None), text="text:N"),
        ).properties(title=self.title, width=60 * self.places, height=190)


@dataclass(frozen=True, eq=False)
class Dials:
    """Pairs of dimensions as clock hands. Between two hands, the angle is shaded."""

    id: str
    title: str
    hands: dict[str, Floats]  # by role: (dials, 2), unit vectors
    captions: Sequence[str]

    def chart(self) -> Chart:
        rows = -(-len(self.captions) // _DIALS_IN_A_ROW)
        x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-0.5, _DIALS_IN_A_ROW - 0.5], nice=False))
        y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[0.4 - rows, 0.4], nice=False))
        faces = [
            {"x": i % _DIALS_IN_A_ROW, "y": -(i // _DIALS_IN_A_ROW), "text": caption}
            for i, caption in enumerate(self.captions)
        ]
        radius = 0.35
        hands = [
            face | {"x2": face["x"] + across, "y2": face["y"] + up, "colour": PAPER.get(role, "#333")}
            for role, tips in self.hands.items()
            for face, (across, up) in zip(faces, radius * np.asarray(tips), strict=True)
        ]
        return alt.layer(
            plot(faces).mark_point(size=(2 * radius * _DIAL_PIXELS) ** 2, color=GREY, strokeWidth=1).encode(x, y),
            plot(hands).mark_rule(strokeWidth=3).encode(x, y, alt.Color("colour:N", scale=None), x2="x2:Q", y2="y2:Q"),
            plot(faces).mark_text(dy=0.45 * _DIAL_PIXELS).encode(x, y, text="text:N"),
        ).properties(title=self.title, width=_DIALS_IN_A_ROW * _DIAL_PIXELS, height=rows * _DIAL_PIXELS)


@dataclass(frozen=True)
class Facts:
    title: str
    rows: Sequence[tuple[str, str]]


Part = Cells | Flow | Ribbons | Dials | Facts | Curves | HeadFigure


@dataclass(frozen=True)
class Frame:
    """Every frame of a film has the same kinds of part, in the same order. A part that frames share is sent once."""

    sentence: str
    main: Sequence[Part]
    side: Sequence[Part] = ()
    marker: float | None = None  # a place along x in its curves
    equation: str = ""  # in place of the film's own


@dataclass(frozen=True)
class Film(Figure):
    """It marks its main parts as the page's lead by itself."""

    view = "film"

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
            "shows": f"{self.id} {digest(joined)} {digest(frames)}",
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

    def exports(self) -> list[Export]:
        found = []
        for part in (*self.shown.main, *self.shown.side):
            match part:
                case Cells(table):
                    found += table.exports()
                case HeadFigure():
                    found += [Export(f"{part.id}.head", part.title, part.chart), part.numbers()]
                case Curves():
                    found += replace(part, marker=self.shown.marker).exports()
                case Flow():
                    found += part.exports()
                case Ribbons() | Dials():
                    found.append(Export(part.id, part.title, part.chart))
        return found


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
        case Flow():
            stages = [vars(stage) | {"boxes": [_box(box, numbers) for box in stage.boxes]} for stage in part.stages]
            return vars(part) | {"kind": "flow", "stages": stages}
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
            return part.described() | {"kind": "curves"}
        case Facts():
            return asdict(part) | {"kind": "facts"}


def _box(box: Box, numbers: _Numbers) -> dict[str, object]:
    lit = None if box.lit_row is None else (range(box.lit_row, box.lit_row + 1), range(box.table.values.shape[1]))
    own = {"sources": list(box.sources), "row_roles": list(box.row_roles)}
    return _described(Cells(box.table, lit, room=box.room), numbers) | own
