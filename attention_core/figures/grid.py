"""Many heads at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from attention_core.arrays import Floats
from attention_core.figures.fields import colour_levels, digest, picture_fields
from attention_core.figures.scale import UNIT, Scale


@dataclass(frozen=True)
class GridFigure:
    """Many small pictures or values in rows. As a rule one for each head, in layer order."""

    id: str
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
    def of_heads(cls, id: str, title: str, shape: tuple[int, int], **options: Any) -> GridFigure:
        """A row for each layer; or, given an `order`, the heads in that order with their names beneath."""
        layers, heads = shape
        numbers = head_names(shape)
        if options.get("order") is None:
            options["row_labels"] = [f"layer {layer}" for layer in range(layers)]
            options["column_labels"] = [str(head) for head in range(heads)]
        else:
            options["captions"] = numbers
        return cls(id, title, [f"Head {each}" for each in numbers], heads, **options)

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
        drawn = digest(repr(data).encode())
        if self.thumbnails is not None:
            data |= {"thumbnails": self.levels(), "thumbnail_shape": self.thumbnails.shape[1:]}
            drawn += digest(data["thumbnails"])
            data |= {"weights": self.thumbnails.astype(np.float32, copy=False)} if self.feeds else {}
        if self.backdrop is not None:
            data |= picture_fields("backdrop", self.backdrop[::2, ::2])
        return data | {"digest": drawn, "selected": self.selected, "shows": f"{self.selected} {drawn}"}


def head_names(shape: tuple[int, int]) -> list[str]:
    """`layer.head` for each head, in the grid's order."""
    return [f"{layer}.{head}" for layer, head in np.ndindex(*shape)]
