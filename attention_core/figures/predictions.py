"""What a model predicts, and where it is wrong."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from attention_core.figures.charts.bars import bars
from attention_core.figures.charts.base import Chart
from attention_core.figures.fields import digest
from attention_core.figures.figure import Event, Export, Figure
from attention_core.phrases import say

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Chip:
    label: str
    text: str
    share: float | None  # how much of it is filled
    is_main: bool


@dataclass(frozen=True)
class PredictionFigure(Figure[str]):
    view = "prediction"
    id = "answers"

    title: str
    chips: Sequence[Chip]
    table: Callable[[], pd.DataFrame]

    def data(self) -> dict[str, Any]:
        return {"title": self.title, "chips": [vars(chip) for chip in self.chips]}

    def chart(self) -> Chart:
        labels, shares = [chip.label for chip in self.chips], [chip.share or 0 for chip in self.chips]
        return bars(labels, shares, say("probability")).properties(title=self.title)

    def exports(self) -> list[Export]:
        has_bars = any(chip.share is not None for chip in self.chips)
        return [Export(self.id, say("Prediction"), self.chart if has_bars else None, table=self.table)]

    @staticmethod
    def choice_in(event: Event) -> tuple[str]:
        return (str(event["label"]),)


@dataclass(frozen=True)
class ErrorsFigure(Figure):
    view = "errors"
    id = "errors"

    title: str
    mistakes: Sequence[Mapping[str, object]]  # each has a text, a verdict, the state that opens it, and is_open
    table: Callable[[], pd.DataFrame]

    def data(self) -> dict[str, Any]:
        shows = digest([(each["verdict"], each["state"]) for each in self.mistakes])  # opening one keeps the list
        return {"title": self.title, "mistakes": self.mistakes, "shows": shows}

    def exports(self) -> list[Export]:
        return [Export(self.id, self.title, table=self.table)]
