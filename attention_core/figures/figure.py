"""What every figure declares. The dashboard, `save`, the notebook and the offline HTML all draw from it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVarTuple, cast

import numpy as np

from attention_core.figures.charts.base import Chart

if TYPE_CHECKING:
    import pandas as pd

Event = dict[str, Any]  # what a view emits
Choice = TypeVarTuple("Choice")


@dataclass(frozen=True, eq=False)
class Export:
    """Something to take away, in each form that it has. The callables run only when a visitor asks."""

    id: str  # lessons name tables by it, so it never changes
    title: str
    chart: Callable[[], Chart] | None = None
    array: np.ndarray | None = None
    labels: tuple[Sequence[str], Sequence[str]] | None = None  # of the array's rows and columns, which make it a table
    table: Callable[[], pd.DataFrame] | None = None
    left_out: str = ""  # a sentence that names what it cannot carry


class Figure(ABC, Generic[*Choice]):
    """`Figure[int]` is one in which a click chooses an int."""

    view: ClassVar[str]  # its folder in views/web/
    id: str
    title: str

    @abstractmethod
    def data(self) -> dict[str, Any]:
        """What the view reads: plain values, with float32 or uint8 arrays at the top level."""

    def chart(self) -> Chart:
        """The same picture, for paper. A figure that is made of others has none, and exports theirs."""
        raise NotImplementedError

    def exports(self) -> list[Export]:
        return [Export(self.id, self.title, self.chart)]

    @staticmethod
    def choice_in(event: Event) -> tuple[*Choice]:
        """The arguments for the page's handler: by default, the event. Static, so that it keeps no figure in memory."""
        return cast("tuple[*Choice]", (event,))


def exports_of(*figures: Figure) -> list[Export]:
    return [export for figure in figures for export in figure.exports()]
