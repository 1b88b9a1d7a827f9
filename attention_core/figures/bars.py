"""Scores as labelled bars from zero, each with marks to compare it with."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from attention_core.text.numbers import number


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    marks: Sequence[float] = ()
    ending: str = ""  # stands out after the label
    is_muted: bool = False


@dataclass(frozen=True)
class BarsFigure:
    id: str
    title: str
    bars: Sequence[Bar]
    bar_title: str
    mark_title: str = ""

    @property
    def ends(self) -> tuple[float, float]:
        values = [0.0, *(each for bar in self.bars for each in (bar.value, *bar.marks))]
        return min(values), max(values) if max(values) > min(values) else 1.0

    def data(self) -> dict[str, Any]:
        bars = [
            asdict(bar) | {"text": number(bar.value), "mark_texts": list(map(number, bar.marks))} for bar in self.bars
        ]
        mark_title = self.mark_title if any(bar.marks for bar in self.bars) else ""
        return {
            "title": self.title,
            "bars": bars,
            "ends": self.ends,
            "bar_title": self.bar_title,
            "mark_title": mark_title,
        }
