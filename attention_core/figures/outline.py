"""A lesson at a glance: its stops in order."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.charts.colours import PAPER
from attention_core.figures.figure import Event, Export, Figure
from attention_core.figures.palette import GREY
from attention_core.phrases import blanks, said, say


@dataclass(frozen=True)
class Station:
    title: str
    page: str  # its title
    note: str = ""
    tags: Sequence[str] = ()  # such as "Multiple choice"
    warning: str = ""
    id: str = ""  # what an edit names it by


@dataclass(frozen=True)
class OutlineFigure(Figure[Event]):
    view = "outline"

    id: str
    title: str
    stations: Sequence[Station]
    selected: int | None = None
    is_editable: bool = False

    def data(self) -> dict[str, Any]:
        words = {
            "up": blanks("Move stop {number} up"),
            "down": blanks("Move stop {number} down"),
            "remove": blanks("Remove stop {number}"),
            "moved": blanks("{title} is now stop {number}."),
            "removed": blanks("{title} is removed. Undo brings it back."),
        }
        return asdict(self) | {"chosen": self.selected, "words": words}

    def exports(self) -> list[Export]:
        return [Export(self.id, say("The stops"), self.chart)]

    def chart(self) -> Chart:
        rows = [
            {"number": number, "title": said(each.title), "about": " · ".join(map(said, (each.page, *each.tags)))}
            for number, each in enumerate(self.stations, 1)
        ]
        stops = plot(rows).encode(alt.Y("number:O", axis=None), x=alt.value(14))
        layers = [
            stops.mark_line(color=PAPER["accent"]),
            stops.mark_circle(size=560, color=PAPER["accent"], opacity=1),
            stops.mark_text(color="white", fontWeight="bold").encode(text="number:O"),
            stops.mark_text(align="left", dx=22, dy=-7, fontSize=14, limit=420).encode(text="title:N"),
            stops.mark_text(align="left", dx=22, dy=9, color=GREY, limit=420).encode(text="about:N"),
        ]
        drawing = alt.layer(*layers, view=alt.ViewBackground(stroke=None))
        return drawing.properties(title=said(self.title), width=460, height=42 * len(rows))
