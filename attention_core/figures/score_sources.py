"""Who wrote what a query and a key matched on: two lists of parts, which each add up to the same score."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from attention_core.figures.charts.bars import bars
from attention_core.figures.charts.base import Chart, alt
from attention_core.figures.charts.colours import PAPER
from attention_core.figures.figure import Export, Figure
from attention_core.phrases import say

if TYPE_CHECKING:
    import pandas as pd

Values = Mapping[str, str | None]  # what a click sets in the page's state


@dataclass(frozen=True)
class Source:
    name: str
    effect: float
    opens: Values | None = None
    hint: str = ""


@dataclass(frozen=True)
class SideSources:
    role: str  # "query" or "key"
    title: str
    sources: Sequence[Source]  # the last stands for all the others


@dataclass(frozen=True)
class Crumb:
    name: str
    opens: Values | None = None  # None for where the visitor is now


@dataclass(frozen=True, eq=False)
class SourcesFigure(Figure):
    view = "score_sources"

    id: str
    title: str
    sides: Sequence[SideSources]
    every_part: pd.DataFrame
    trail: Sequence[Crumb] = ()

    def data(self) -> dict[str, Any]:
        return {
            "sides": [asdict(side) for side in self.sides],
            "trail": [asdict(crumb) for crumb in self.trail],
            "words": {"total": say("Total"), "trail": say("Heads that you have traced back through")},
        }

    def chart(self) -> Chart:
        def chart_of(side: SideSources) -> Chart:
            names, effects = [each.name for each in side.sources], [each.effect for each in side.sources]
            colours = [PAPER["helps" if effect > 0 else "hinders"] for effect in effects]
            return bars(names, effects, say("share of the score"), colours, f"{side.role}_labels").properties(
                title=alt.Title(side.title, color=PAPER[side.role], fontSize=13), width=240
            )

        return alt.hconcat(*map(chart_of, self.sides)).properties(title=self.title)

    def exports(self) -> list[Export]:
        return [Export(self.id, self.title, self.chart, table=lambda: self.every_part)]
