"""A picture on which to paint what is blocked, beside what attention and blocking say of each region."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from attention_core.arrays import Bools
from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.charts.colours import embedded, ink, rgb
from attention_core.figures.fields import digest, picture_fields
from attention_core.figures.figure import Export, Figure
from attention_core.figures.looks import UNDER_A_VEIL
from attention_core.figures.word_effects import Shading
from attention_core.phrases import blanks, say

if TYPE_CHECKING:
    import pandas as pd

_SIDE = 260


@dataclass(frozen=True, eq=False)
class BlockedRegions(Figure):
    view = "blocked_regions"

    id: str
    title: str
    pixels: np.ndarray
    blocked: Bools  # (rows, columns) of patches
    regions: Sequence[Bools] = ()  # each a rectangle of patches
    panels: Sequence[Shading] = ()  # each with a value for every region
    table: pd.DataFrame | None = None  # the same numbers, to take away

    @property
    def boxes(self) -> list[list[int]]:
        """The top, left, bottom and right of each region, in patches."""
        return [[*at.min(axis=0).tolist(), *(at.max(axis=0) + 1).tolist()] for at in map(np.argwhere, self.regions)]

    def data(self) -> dict[str, Any]:
        panels = [
            {"title": each.title, "note": each.note, "scale": asdict(each.scale)}
            | {"values": each.values.tolist(), "texts": each.texts}
            for each in self.panels
        ]
        words = {
            "paint": say("Paint a region to block it"),
            "how": say("Drag, or use the arrow keys and Space."),
            "clear": say("Block nothing"),
            "block": say("Block this region"),
            "patch": blanks("patch {row},{column}"),
        }
        return {
            "blocked": self.blocked.tolist(),
            "regions": self.boxes,
            "panels": panels,
            "words": words,
            "picture_digest": f"{digest(self.pixels)} {self.blocked.shape}",
            **picture_fields("pixels", self.pixels),
        }

    def exports(self) -> list[Export]:
        return [Export(self.id, self.title, self.chart, table=None if self.table is None else self.table.copy)]

    def chart(self) -> Chart:
        photograph = Image.fromarray(self.pixels)
        width, height = (round(side * _SIDE / max(photograph.size)) for side in photograph.size)
        painted = embedded(Image.fromarray(UNDER_A_VEIL.over(self.pixels, 1.0 - self.blocked)), width, height)
        charts = [painted.properties(title=say("Blocked: the dark part"))]
        for panel in self.panels:
            cells = self._cells(panel, width, height)
            charts.append(alt.layer(embedded(photograph, width, height), *cells).properties(title=panel.title))
        return alt.hconcat(*(each.properties(width=width, height=height) for each in charts)).properties(
            title=self.title
        )

    def _cells(self, panel: Shading, width: int, height: int) -> list[Chart]:
        cells, size = [], np.tile(np.divide((height, width), self.blocked.shape), 2)
        for (y, x, y2, x2), value, text in zip(self.boxes * size, panel.values, panel.texts, strict=True):
            paint = {"fill": "#{:02x}{:02x}{:02x}".format(*rgb(value, panel.scale)), "ink": ink(value, panel.scale)}
            cells.append(
                {"x": x, "y": y, "x2": x2, "y2": y2, "cx": (x + x2) / 2, "cy": (y + y2) / 2, "text": text} | paint
            )
        left, middle = (alt.X(f"{field}:Q", scale=None, axis=None) for field in ("x", "cx"))
        top, centre = (alt.Y(f"{field}:Q", scale=None, axis=None) for field in ("y", "cy"))
        boxes = (
            plot(cells)
            .mark_rect(opacity=0.8)
            .encode(x=left, x2="x2:Q", y=top, y2="y2:Q", fill=alt.Fill("fill:N", scale=None))
        )
        return [
            boxes,
            plot(cells).mark_text().encode(x=middle, y=centre, text="text:N", fill=alt.Fill("ink:N", scale=None)),
        ]
