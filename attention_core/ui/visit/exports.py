"""What the page offers under Export. Everything is keyed by a stable id; titles are for people."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

from attention_core.figures.charts.base import Chart
from attention_core.figures.figure import Export
from attention_core.io.tables import to_npz
from attention_core.phrases import in_english, in_this_language, said
from attention_core.text.maps import matrix_frame

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")


@dataclass(frozen=True)
class Offer(Generic[T]):
    title: str
    make: Callable[[], T]  # called only when a visitor asks for it, and perhaps in another thread

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", said(self.title))
        object.__setattr__(self, "make", in_this_language(self.make))


@dataclass
class Exports:
    figures: dict[str, Offer[Chart]] = field(default_factory=dict)
    tables: dict[str, Offer[pd.DataFrame]] = field(default_factory=dict)
    arrays: dict[str, Offer[np.ndarray]] = field(default_factory=dict)
    labels: dict[str, tuple[Sequence[str], Sequence[str]]] = field(default_factory=dict)  # of arrays' rows and columns
    # Of tables on screen: the headings of their columns, and the columns that hold our own words.
    wording: dict[str, tuple[dict[str, str | None], Sequence[str]]] = field(default_factory=dict)
    files: dict[str, Offer[bytes]] = field(default_factory=dict)  # the id is the file's name
    left_out: list[str] = field(default_factory=list)  # sentences that name what an export cannot carry
    notes: list[str] = field(default_factory=list)  # sentences that go into every picture, CSV and NPZ

    def add(self, export: Export) -> None:
        id, title = export.id, export.title
        if export.chart:
            self.figures[id] = Offer(title, export.chart)
        if export.array is not None and export.labels:
            self.add_matrix(id, title, export.array, *export.labels)
        elif export.array is not None:
            self.add_array(id, title, export.array)
        if export.table:
            self.tables[id] = Offer(title, export.table)
        if export.left_out:
            self.left_out.append(export.left_out)

    def add_note(self, sentence: str) -> None:
        """For what must go wherever the page's results go, such as that they cover only part of a set."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def add_array(self, id: str, title: str, values: np.ndarray) -> None:
        self.arrays[id] = Offer(title, lambda: values)

    def add_table(self, id: str, title: str, frame: pd.DataFrame) -> None:
        self.tables[id] = Offer(title, lambda: frame)

    def add_matrix(self, id: str, title: str, values: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> None:
        rows, columns = list(map(in_english, rows)), list(map(in_english, columns))
        self.add_array(id, title, values)
        self.labels[id] = (rows, columns)
        self.tables[id] = Offer(title, partial(matrix_frame, values, rows, columns))

    def to_npz(self) -> bytes:
        """All the numbers. The file is for people, so its names are the titles, in English."""
        frames = {in_english(offer.title): offer.make() for id, offer in self.tables.items() if id not in self.arrays}
        arrays = {in_english(offer.title): offer.make() for offer in self.arrays.values()}
        for id, sides in self.labels.items():
            for side, labels in zip(("rows", "columns"), sides, strict=True):
                arrays[f"{in_english(self.arrays[id].title)}/{side}"] = np.array(labels, str)
        return to_npz(frames, arrays, self.notes)


# Not in the session: an offer may hold a whole run, which an idle visitor must not keep in memory.
_current: ContextVar[Exports] = ContextVar("exports")


@contextmanager
def collecting() -> Iterator[None]:
    token = _current.set(Exports())
    try:
        yield
    finally:
        _current.reset(token)


def exports() -> Exports:
    return _current.get()
