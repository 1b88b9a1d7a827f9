"""The words that a head promotes and those that it suppresses, as bars on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from attention_core.figures.charts.bars import bars
from attention_core.figures.charts.base import Chart
from attention_core.figures.charts.colours import PAPER
from attention_core.figures.figure import Figure
from attention_core.phrases import say


@dataclass(frozen=True)
class WordBars(Figure):
    view = "word_bars"

    id: str
    title: str
    promoted: Sequence[tuple[str, float]]  # words and their effects, the strongest first
    suppressed: Sequence[tuple[str, float]]
    headings: tuple[str, str] | None = None  # of the two lists, if they hold something else

    def data(self) -> dict[str, Any]:
        sides = zip(
            self.headings or (say("Promotes"), say("Suppresses")), (self.promoted, self.suppressed), strict=True
        )
        return {"lists": [{"title": title, "rows": rows} for title, rows in sides]}

    def chart(self) -> Chart:
        words, effects = zip(*self.promoted, *reversed(self.suppressed), strict=True)
        colours = [PAPER["helps" if effect > 0 else "hinders"] for effect in effects]
        return bars(words, effects, say("effect"), colours).properties(title=self.title)
