"""One large matrix, as a heatmap with its companions. The browser's view and the exported charts both follow this."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from attention_core.arrays import Floats
from attention_core.figures.fields import digest, picture_fields
from attention_core.figures.overlay import ON_PHOTOGRAPH, ON_SPECTROGRAM, Overlay
from attention_core.figures.scale import Scale
from attention_core.phrases import blanks, say, say_as
from attention_core.text.maps import HeadMap
from attention_core.text.picture import Picture

ZOOMABLE_FROM = 25  # tokens
MOST_LINES = 300
LEAST_WRITTEN = 0.05  # a smaller value is only coloured, so that the large ones stand out


@dataclass(frozen=True)
class Zoom:
    """The cells in view, out of n by m."""

    top: int
    left: int
    rows: int
    columns: int
    n: int
    m: int

    @classmethod
    def parse(cls, text: str) -> Zoom:
        top, left, rows, columns, n, m = map(int, text.split("_"))
        if not (0 <= top < top + rows <= n and 0 <= left < left + columns <= m):
            raise ValueError(text)
        return cls(top, left, rows, columns, n, m)


@dataclass(frozen=True)
class HeadFigure:
    """One large matrix: a heatmap, with the sentence above it and lines or a picture beside it."""

    id: str
    title: str
    map: HeadMap
    scale: Scale
    value_title: str = ""  # if not "weight"
    pinned: tuple[int, int | None] | None = None
    lines: bool = True
    sentence: bool = True
    axis_titles: tuple[str, str] | None = None  # rows and columns, if they are not queries and keys
    picture: Picture | None = None
    link: str = ""  # views with the same link share hover, pin and zoom
    gap_name: str = ""  # if not "masked"
    height: int = 400
    has_heading: bool = False  # the view writes the title above itself
    grid_cell: int | None = None  # its place in a grid that feeds it
    zoom: Zoom | None = None  # `show.head` reads it from the state

    @property
    def zoom_name(self) -> str:
        """The zoom's name in a page's state. Empty if there is too little to zoom into."""
        return f"zoom.{self.link or self.id}" if max(self.map.values.shape) >= ZOOMABLE_FROM else ""

    @property
    def is_zoomed(self) -> bool:
        return self.zoom is not None and (self.zoom.n, self.zoom.m) == self.map.values.shape

    @property
    def in_view(self) -> tuple[slice, slice]:
        n, m = self.map.values.shape
        zoom = self.zoom if self.zoom and self.is_zoomed else Zoom(0, 0, n, m, n, m)
        return slice(zoom.top, zoom.top + zoom.rows), slice(zoom.left, zoom.left + zoom.columns)

    @property
    def companion(self) -> Literal["lines", "photograph", "spectrogram"] | None:
        if self.picture is not None:
            return "photograph" if self.picture.grid[0] > 1 else "spectrogram"
        return "lines" if self.lines else None

    @property
    def overlay(self) -> Overlay:
        return ON_SPECTROGRAM if self.companion == "spectrogram" else ON_PHOTOGRAPH

    @property
    def titles(self) -> tuple[str, str]:
        """Of the rows, and of the columns."""
        keys = say("key: time") if self.companion == "spectrogram" else say("key: looked at")
        return self.axis_titles or (say("query: looks"), keys)

    @property
    def legend(self) -> str:
        return self.scale.legend(self.value_title or say("weight"))

    @property
    def gaps_are(self) -> str:
        return self.gap_name or say("masked")

    @property
    def faintest_line(self) -> float:
        """As a share of the largest value."""
        return self.scale.low / self.scale.high if self.scale.log else 0.01

    def line_cells(self) -> list[tuple[int, int]]:
        """The cells that get a line, weakest first. They are counted from the corner of the zoom."""
        values = self.map.values[self.in_view]
        strongest = np.argsort(values, axis=None, kind="stable")[-MOST_LINES:]
        drawn = strongest[values.ravel()[strongest] > self.scale.high * self.faintest_line]
        return [divmod(int(at), values.shape[1]) for at in drawn]

    def for_table(self) -> Floats:
        """A masked weight is 0. But a row or column that is all gaps has no token, and so no numbers."""
        allowed = self.map.allowed
        if allowed is None:
            return self.map.values
        return np.where(allowed.any(axis=1, keepdims=True) & allowed.any(axis=0), self.map.values, np.nan)

    def frame(self) -> dict[str, Any]:
        """All that the view reads but the numbers."""
        fields: dict[str, Any] = {
            name: {"labels": axis.labels, "spaced": axis.spaced, "boundary": axis.boundary}
            for name, axis in (("rows", self.map.rows), ("columns", self.map.columns))
        }
        if self.picture is not None:
            fields |= picture_fields("picture", self.picture.pixels) | {"overlay": asdict(self.overlay)}
            fields |= {"picture_grid": self.picture.grid, "first_key": self.picture.first_key}
        return fields | {
            "title": self.title,
            "has_heading": self.has_heading,
            "is_self": self.map.rows is self.map.columns,
            "gap_name": self.gaps_are,
            "scale": asdict(self.scale),
            "legend": self.legend,
            "axis_titles": self.titles,
            "is_attention": self.axis_titles is None,
            "least_written": LEAST_WRITTEN,
            "sentence": self.sentence,
            "companion": self.companion,
            "most_lines": MOST_LINES,
            "faintest_line": self.faintest_line,
            "height": self.height,
            "link": self.link,
            "grid_cell": self.grid_cell,
            "pinned": self.pinned and {"row": self.pinned[0], "column": self.pinned[1]},
            "zoom": asdict(self.zoom) if self.zoom and self.is_zoomed else None,
            "zoom_name": self.zoom_name,
            "words": _words(),
        }

    def data(self) -> dict[str, Any]:
        """Rows and columns that are all gaps stay behind. Between unrelated texts, that is most of a comparison."""
        values, allowed, places = self.map.values, self.map.allowed, None
        if allowed is not None:
            rows, columns = np.flatnonzero(allowed.any(axis=1)), np.flatnonzero(allowed.any(axis=0))
            if (len(rows), len(columns)) != values.shape:
                places = {"rows": rows.tolist(), "columns": columns.tolist()}
                values, allowed = values[np.ix_(rows, columns)], allowed[np.ix_(rows, columns)]
            values = np.where(allowed, values, np.nan)
        values = values.astype(np.float32, copy=False)
        return self.frame() | {
            "weights": values,
            "places": places,
            "has_gaps": bool(places or np.isnan(values).any()),
            "shows": f"{self.title} {len(self.map.rows.labels)} {digest(values)}",
        }


def _words() -> dict[str, str]:
    return {
        "heatmap": blanks(
            "{title}, {queries} queries by {keys} keys. Arrow keys move, Enter pins, plus and minus zoom."
        ),
        "hint": say("Point at a cell for its value. Click to pin it."),
        "sketch": blanks("{title}, in outline. Its numbers are on their way."),
        "picture": say("The input, lit where the selected query looks"),
        "nothing": say("nothing"),
        "query": say("query"),
        "key": say("key"),
        "queries": say("Queries"),
        "keys": say("Keys"),
        "zoom_in": say("Zoom in"),
        "zoom_out": say("Zoom out"),
        "fit": say_as("zoom so that all of it fits", "Fit"),
        "show_all": say("Show everything"),
    }
