"""What the three canvas and table views show, as plain data. Each can also become a chart for export."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from attention_core.analysis.maps import HeadMap
from attention_core.arrays import Floats
from attention_core.experiments.arithmetic import number
from attention_core.models.run import Picture
from attention_core.views.fields import colour_levels, head_fields, picture_fields

Scheme = Literal["weights", "signed", "amount"]
Cell = tuple[int, int]

_LOG_DECADES = 4


@dataclass(frozen=True)
class Scale:
    scheme: Scheme
    low: float
    high: float
    log: bool = False

    @classmethod
    def fitting(cls, scheme: Scheme, *arrays: Floats, log: bool = False) -> Scale:
        """One scale for all these arrays: from 0 for weights, and centred on 0 for signed values."""
        finite = np.concatenate([array[np.isfinite(array)] for array in arrays])
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
        if scheme == "amount":
            return cls(scheme, low, high)
        largest = max(-low, high) or 1.0
        if scheme == "signed":
            return cls(scheme, -largest, largest)
        return cls(scheme, largest / 10**_LOG_DECADES if log else 0.0, largest, log)


UNIT = Scale("weights", 0.0, 1.0)


@dataclass(frozen=True)
class Table:
    """A small matrix with its numbers written in. Cells that are NaN or -inf are shown as masked."""

    id: str
    title: str
    values: Floats
    rows: Sequence[str]
    columns: Sequence[str] | None = None  # None: numbered dimensions
    note: str = ""
    scale: Scale | None = None  # None: signed, and pale enough that the numbers come first
    role: str = ""  # "query", "key" or "value" colours the title
    row_role: str = "query"
    column_role: str = "key"
    digits: int | None = None
    selected: Cell | None = None
    marked: Sequence[Cell] = ()
    active: bool = False
    compact: bool = False  # colour only; the numbers are in the tooltips
    masked_text: str = "−∞"

    @property
    def column_labels(self) -> Sequence[str]:
        return [str(j + 1) for j in range(self.values.shape[1])] if self.columns is None else self.columns

    @property
    def colour_scale(self) -> Scale:
        return self.scale or Scale.fitting("signed", self.values * (1 if self.compact else 1.8))

    def data(self) -> dict[str, Any]:
        values = [[value if np.isfinite(value) else None for value in row] for row in self.values.tolist()]

        def text(value: float | None) -> str:
            return "" if self.compact else self.masked_text if value is None else number(value, self.digits)

        return vars(self) | {
            "values": values,
            "cells": [[text(value) for value in row] for row in values],
            "rows": list(self.rows),
            "columns": list(self.column_labels),
            "column_role": "muted" if self.columns is None else self.column_role,
            "scale": asdict(self.colour_scale),
        }


@dataclass(frozen=True)
class HeadFigure:
    """One large matrix: a heatmap, with the sentence above it and lines or a picture beside it."""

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
            "shows": f"{self.title} {len(self.map.rows.labels)} {_digest(values)}",
        }


@dataclass(frozen=True)
class GridFigure:
    """Many small pictures or values in rows. As a rule one for each head, in layer order."""

    title: str
    names: Sequence[str]
    per_row: int
    thumbnails: Floats | None = None  # (cells, rows, columns)
    shared_scale: bool = False  # thumbnails run from 0 to 1, instead of each to its own maximum
    values: Floats | None = None  # (cells,)
    value_title: str = ""
    scale: Scale | None = None  # for `values`
    tinted: bool = False  # `values` also colour the thumbnails
    order: Sequence[int] | None = None
    row_labels: Sequence[str] = ()
    column_labels: Sequence[str] = ()
    captions: Sequence[str] = ()
    selected: int | None = None
    off: Sequence[int] = ()  # outlined
    off_name: str = "switched off"
    backdrop: np.ndarray | None = field(default=None, repr=False)
    note: str = ""
    hint: str = ""
    largest: int = 64  # pixels for one cell
    feeds: str = ""  # the `link` of a head view that can show a thumbnail as it is, with no wait for the server

    @classmethod
    def of_heads(cls, title: str, shape: tuple[int, int], **options: Any) -> GridFigure:
        """A row for each layer; or, given an `order`, the heads in that order with their names beneath."""
        layers, heads = shape
        numbers = head_names(shape)
        if options.get("order") is None:
            options["row_labels"] = [f"layer {layer}" for layer in range(layers)]
            options["column_labels"] = [str(head) for head in range(heads)]
        else:
            options["captions"] = numbers
        return cls(title, [f"Head {each}" for each in numbers], heads, **options)

    @property
    def slots(self) -> list[int]:
        return list(range(len(self.names))) if self.order is None else [int(index) for index in self.order]

    @property
    def colour_scale(self) -> Scale:
        return self.scale or (UNIT if self.values is None else Scale.fitting("amount", self.values))

    def levels(self) -> np.ndarray:
        """The thumbnails as colour levels, 0 to 255."""
        assert self.thumbnails is not None
        return colour_levels(self.thumbnails, self.shared_scale)

    def data(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name not in ("selected", "backdrop")}
        values = self.values is not None and [v if np.isfinite(v) else None for v in self.values.tolist()]
        data: dict[str, Any] = plain | {
            "order": self.slots,
            "values": values or None,
            "scale": asdict(self.colour_scale),
        }
        data |= {"thumbnails": None, "thumbnail_shape": [1, 1]}
        digest = _digest(repr(data).encode())
        if self.thumbnails is not None:
            data |= {"thumbnails": self.levels(), "thumbnail_shape": self.thumbnails.shape[1:]}
            digest += _digest(data["thumbnails"])
            data |= {"weights": self.thumbnails.astype(np.float32, copy=False)} if self.feeds else {}
        if self.backdrop is not None:
            data |= picture_fields("backdrop", self.backdrop[::2, ::2])
        return data | {"digest": digest, "selected": self.selected, "shows": f"{self.selected} {digest}"}


def head_names(shape: tuple[int, int]) -> list[str]:
    """`layer.head` for each head, in the grid's order."""
    return [f"{layer}.{head}" for layer, head in np.ndindex(*shape)]


def _digest(content: np.ndarray | bytes) -> str:
    return f"{zlib.crc32(content if isinstance(content, bytes) else content.tobytes()):08x}"
