"""One large matrix, as a heatmap with its companions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from PIL import Image, ImageDraw

from attention_core.arrays import Floats
from attention_core.figures.charts.base import Chart, alt, columns_taken, plot
from attention_core.figures.charts.colours import PAPER, colour, embedded, ink, resized
from attention_core.figures.charts.matrix import downward, labelled, labelled_axis, matrix
from attention_core.figures.fields import colour_levels, digest, picture_fields
from attention_core.figures.figure import Event, Export, Figure
from attention_core.figures.overlay import ON_PHOTOGRAPH, ON_SPECTROGRAM, Overlay
from attention_core.figures.scale import Scale
from attention_core.phrases import blanks, say, say_as
from attention_core.text.axes import Axis
from attention_core.text.maps import HeadMap, matrix_frame
from attention_core.text.numbers import number
from attention_core.text.picture import Picture

ZOOMABLE_FROM = 25  # tokens
MOST_LINES = 300
LEAST_WRITTEN = 0.05  # a smaller value is only coloured, so that the large ones stand out
_DASHED = [4, 3]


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
class HeadFigure(Figure[int | None, int | None]):
    """One large matrix: a heatmap, with the sentence above it and lines or a picture beside it."""

    view = "head"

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
    room_for: Sequence[str] | None = None  # the labels that set its margins, so that compared panels are of one size
    grid_cell: int | None = None  # its place in a grid that feeds it
    zoom: Zoom | None = None  # `show.figure` reads it from the state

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
        keys = say("key: time") if self.companion == "spectrogram" else say("key (is looked at)")
        return self.axis_titles or (say("query (looks)"), keys)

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
            "room_for": self.room_for,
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

    @staticmethod
    def choice_in(event: Event) -> tuple[int | None, int | None]:
        """The pinned row and column."""
        return event["row"], event["column"]

    def exports(self) -> list[Export]:
        title = self.title
        pictures = [Export(f"{self.id}.head", say("{title}: heatmap", title=title), self.chart)]
        if self.picture is not None:
            over = say("{title}: over the input", title=title)
            pictures.insert(0, Export(f"{self.id}.picture", over, self.picture_chart))
        elif self.scale.scheme == "weights" and self.sentence:
            pictures += [
                Export(f"{self.id}.lines", say("{title}: lines", title=title), self.lines_chart),
                Export(f"{self.id}.sentence", say("{title}: shaded sentence", title=title), self.sentence_chart),
            ]
        return [*pictures, self.numbers()]

    def numbers(self) -> Export:
        zoom = say("The CSV and the NPZ leave out the zoom: they hold the whole matrix.") if self.is_zoomed else ""
        labels = self.map.rows.labels, self.map.columns.labels
        return Export(
            self.id, self.title, None, self.map.values, labels, lambda: matrix_frame(self.for_table(), *labels), zoom
        )

    def chart(self, across: float | None = None) -> Chart:
        shown, (rows, columns) = self.map, self.in_view
        values = shown.with_gaps()[rows, columns]
        (n, m), marks = values.shape, []
        row, column = _boundary(shown.rows, rows), _boundary(shown.columns, columns)
        rules = [(0, m, row, row)] * bool(row) + [(column, column, 0, n)] * bool(column)
        if rules:
            marks.append(_spans(rules).mark_rule(strokeDash=_DASHED, description="boundary"))
        if self.pinned and rows.start <= self.pinned[0] < rows.stop:
            top = self.pinned[0] - rows.start
            marks.append(_spans([(0, m, top, top + 1)]).mark_rect(filled=False, stroke=PAPER["query"], strokeWidth=1))

        def text(value: float) -> str:
            return number(value, 2) if abs(value) >= LEAST_WRITTEN else ""

        labels = shown.rows.labels[rows], shown.columns.labels[columns]
        drawing = matrix(values, labels, self.titles, self.scale, self.legend, text, marks, across)
        notes = [say("Grey cells: {gaps}", gaps=self.gaps_are)] if np.isnan(values).any() else []
        return drawing.properties(title=self._title(*notes, *self._zoom_note(), *_boundary_note(bool(rules))))

    def lines_chart(self, across: float = 340) -> Chart:
        shown, (rows, columns) = self.map, self.in_view
        values = shown.values[rows, columns]
        n, m = values.shape
        height = min(22 * max(n, m), 900)
        pinned = None if self.pinned is None else self.pinned[0] - rows.start
        lines = [
            {"x": 0, "x2": 1, "y": (i + 0.5) / n, "y2": (j + 0.5) / m, "value": values[i, j]}
            | {"opacity": 1 if pinned in (None, i) else 0.3}
            for i, j in self.line_cells()
        ]
        x, y = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-0.6, 1.6], nice=False)), downward(1)
        drawn = plot(lines).mark_rule(strokeWidth=2).encode(x=x, x2="x2:Q", y=y, y2="y2:Q")
        layers = [drawn.encode(color=colour(self.scale, self.legend), opacity=alt.Opacity("opacity:Q", scale=None))]
        for axis, span, near, far in ((shown.rows, rows, -0.03, -0.5), (shown.columns, columns, 1.03, 1.5)):
            labels = axis.labels[span]
            names = [
                {"x": near, "y": (i + 0.5) / len(labels), "label": labels[i]} for i in labelled(len(labels), height)
            ]
            written = plot(names).mark_text(align="right" if near < 0 else "left", limit=90)
            layers.append(written.encode(x=x, y=y, text="label:N"))
            if boundary := _boundary(axis, span):
                rule = plot([{"x": near, "x2": far, "y": boundary / len(labels)}])
                layers.append(rule.mark_rule(strokeDash=_DASHED, description="boundary").encode(x=x, x2="x2:Q", y=y))
        title = self._title(say("queries on the left, keys on the right"), *self._zoom_note())
        return alt.layer(*layers).properties(width=across, height=height, title=title)

    def sentence_chart(self, across: float = 620) -> Chart:
        shown, width, line_height = self.map, across, 30
        query = self.pinned[0] if self.pinned else shown.telling_row()
        tokens, x, y = [], 0.0, 0
        for label, value in zip(shown.columns.labels, shown.values[query], strict=True):
            size = 12 + 7.6 * columns_taken(label)
            x, y = (0, y + line_height) if x and x + size > width else (x, y)
            box = {"x": x, "x2": x + size - 3, "middle": x + size / 2 - 1, "y": y, "y2": y + 26}
            tokens.append(box | {"label": label, "value": value, "ink": ink(value, self.scale)})
            x += size
        left, middle = (alt.X(f"{field}:Q", scale=None, axis=None) for field in ("x", "middle"))
        top = alt.Y("y:Q", scale=None, axis=None)
        boxes = plot(tokens).mark_rect(cornerRadius=4).encode(x=left, x2="x2:Q", y=top, y2="y2:Q")
        words = plot(tokens).mark_text(dy=13, fontSize=13).encode(x=middle, y=top, text="label:N")
        layers = [
            boxes.encode(color=colour(self.scale, self.legend, "bottom")),
            words.encode(fill=alt.Fill("ink:N", scale=None)),
        ]
        if boundary := _boundary(shown.columns, slice(0, len(tokens))):
            rule = plot([tokens[boundary]]).mark_rule(strokeDash=_DASHED, strokeWidth=2, description="boundary")
            layers.append(rule.encode(x=left, y=top, y2="y2:Q"))
        title = self._title(say("query: {query}", query=shown.rows.labels[query]))
        return alt.layer(*layers).properties(width=width, height=y + line_height, title=title)

    def picture_chart(self) -> Chart:
        query = self.pinned[0] if self.pinned else 0
        is_sound = self.companion == "spectrogram"
        width, height = (620, 180) if is_sound else (420, 420)
        layers = [embedded(self.lit_picture(query, 2 * width, 2 * height), width, height)]
        if is_sound:
            times = self.map.columns.labels[self.in_view[1]]
            x = alt.X("x:Q", scale=alt.Scale(domain=[0, len(times)], nice=False))
            axis = labelled_axis("times", range(0, len(times), -(-len(times) // 10)), self.titles[1])
            ticks = plot([{"x": 0}]).mark_point(opacity=0).encode(x=x.axis(axis))
            layers.insert(0, ticks.add_params(alt.param(name="times", value=list(times))))
        note = say("Lit where the query {query} looks", query=self.map.rows.labels[query])
        return alt.layer(*layers).properties(width=width, height=height, title=self._title(note))

    def lit_picture(self, query: int, width: int, height: int) -> Image.Image:
        """The input under its overlay, with the query's own patch outlined."""
        picture, overlay = self.picture, self.overlay
        assert picture is not None
        rows, columns = picture.grid
        weights = self.map.values[query, picture.first_key :][: rows * columns].reshape(rows, columns)
        shown = self.in_view[1] if self.companion == "spectrogram" else slice(0, columns)  # time follows the zoom
        frames = picture.pixels.shape[1]
        pixels = picture.pixels[:, shown.start * frames // columns : shown.stop * frames // columns]
        image = Image.fromarray(overlay.over(resized(pixels, width, height), colour_levels(weights)[:, shown] / 255))
        pen, w, h = ImageDraw.Draw(image), width / (shown.stop - shown.start), height / rows
        if self.companion == "spectrogram":
            shares = weights[0, shown] / (weights.max() or 1)
            curve = [((i + 0.5) * w, height - 4 - share * (height - 12)) for i, share in enumerate(shares.tolist())]
            pen.line(curve, overlay.mark, 4)
        if self.map.rows is self.map.columns and query >= picture.first_key:
            row, column = divmod(query - picture.first_key, columns)
            x, y = (column - shown.start) * w, row * h
            pen.rectangle((x, y, x + w, y + h), outline=overlay.mark, width=4)
        return image

    def _zoom_note(self) -> list[str]:
        rows, columns = (f"{span.start}–{span.stop - 1}" for span in self.in_view)
        return (
            [say("Zoomed to rows {rows} and columns {columns}", rows=rows, columns=columns)] if self.is_zoomed else []
        )

    def _title(self, *notes: str) -> alt.Title:
        return alt.Title(self.title, subtitle=list(notes) or alt.Undefined)


def _words() -> dict[str, str]:
    return {
        "heatmap": blanks(
            "{title}, {queries} queries by {keys} keys. Arrow keys move, Enter pins, plus and minus zoom."
        ),
        "hint": say("Point at a cell for its value. Click to pin it."),
        "sketch": blanks("{title}: a preview, while its numbers load."),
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


def _spans(spans: Sequence[tuple[int, int, int, int]]) -> alt.Chart:
    return plot([dict(zip(("x", "x2", "y", "y2"), span, strict=True)) for span in spans])


def _boundary(axis: Axis, shown: slice) -> int:
    """Where a second sentence starts among the labels in view, or 0 if it does not."""
    return axis.boundary - shown.start if axis.boundary and shown.start < axis.boundary < shown.stop else 0


def _boundary_note(is_marked: bool) -> list[str]:
    return [say("Dashed: where the second sentence or the model's own text begins")] if is_marked else []
