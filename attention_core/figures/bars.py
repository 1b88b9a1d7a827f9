"""Scores as labelled bars from zero, each with marks to compare it with."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.charts.colours import PAPER
from attention_core.figures.figure import Figure
from attention_core.figures.palette import GREY
from attention_core.phrases import said
from attention_core.text.numbers import number


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    marks: Sequence[float] = ()
    ending: str = ""  # stands out after the label
    is_muted: bool = False
    versus: str = ""  # what the ending is compared with; it stands beside it


@dataclass(frozen=True)
class BarsFigure(Figure):
    view = "bars"

    id: str
    title: str
    bars: Sequence[Bar]
    bar_title: str
    mark_title: str = ""
    reach: float = 0.0  # the scale goes at least this far, so that figures side by side can share it

    @property
    def ends(self) -> tuple[float, float]:
        values = [0.0, self.reach, *(each for bar in self.bars for each in (bar.value, *bar.marks))]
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

    def chart(self) -> Chart:
        bars = [
            {
                "row": row,
                "value": bar.value,
                "colour": GREY if bar.is_muted else PAPER["accent"],
                "text": number(bar.value),
            }
            | {"label": " | ".join(said(part) for part in (bar.label, bar.ending, bar.versus) if part)}
            for row, bar in enumerate(self.bars)
        ]
        marks = [{"row": row, "value": mark} for row, bar in enumerate(self.bars) for mark in bar.marks]
        x, y = alt.X("value:Q", title=self.bar_title), alt.Y("row:O", axis=None)
        layers = [
            plot(bars).mark_bar(size=14).encode(x, y, alt.Color("colour:N", scale=None)),
            plot(marks).mark_point(color="black", size=36, strokeWidth=1.2).encode(x, y),
            plot(bars).mark_text(align="right", limit=620).encode(y, x=alt.value(-10), text="label:N"),
            plot(bars).mark_text(align="left").encode(y, x=alt.value(310), text="text:N"),
        ]
        title = alt.Title(self.title, subtitle=f"○ {said(self.mark_title)}" if marks else "")
        return alt.layer(*layers).properties(title=title, width=300, height=24 * max(len(bars), 1))
