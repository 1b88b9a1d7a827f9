"""One large matrix, as a heatmap with its companions."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from attention_core.figures.fields import digest, head_fields
from attention_core.figures.scale import Scale
from attention_core.text.maps import HeadMap
from attention_core.text.picture import Picture


@dataclass(frozen=True)
class HeadFigure:
    """One large matrix: a heatmap, with the sentence above it and lines or a picture beside it."""

    id: str
    title: str
    map: HeadMap
    scale: Scale
    value_title: str = "weight"
    pinned: tuple[int, int | None] | None = None
    lines: bool = True
    sentence: bool = True
    axis_titles: tuple[str, str] | None = None  # rows and columns, if they are not queries and keys
    picture: Picture | None = None
    link: str = ""  # views with the same link share hover, pin and zoom
    gap_name: str = "masked"
    height: int = 400

    def data(self) -> dict[str, Any]:
        values = self.map.with_gaps().astype(np.float32, copy=False)
        return head_fields(self.map.rows, self.map.columns, self.picture) | {
            "title": self.title,
            "value_title": self.value_title,
            "gap_name": self.gap_name,
            "link": self.link,
            "lines": self.lines,
            "sentence": self.sentence,
            "axis_titles": self.axis_titles,
            "height": self.height,
            "weights": values,
            "has_gaps": bool(np.isnan(values).any()),
            "scale": asdict(self.scale),
            "pinned": self.pinned and {"row": self.pinned[0], "column": self.pinned[1]},
            "shows": f"{self.title} {len(self.map.rows.labels)} {digest(values)}",
        }
