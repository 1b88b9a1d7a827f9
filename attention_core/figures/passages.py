"""A prompt as readable text. Each passage is coloured by its effect on the answer, with attention beside it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from attention_core.arrays import Floats
from attention_core.figures.charts.bars import bars
from attention_core.figures.charts.base import Chart, alt
from attention_core.figures.charts.colours import PAPER
from attention_core.figures.figure import Export, Figure
from attention_core.figures.scale import Scale
from attention_core.phrases import blanks, say
from attention_core.text.numbers import number
from attention_core.text.passages import opening_of


@dataclass(frozen=True)
class Passage:
    number: int  # its place in the visitor's text, from 1. It keeps that when it is moved
    text: str
    is_on: bool = True


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    note: str
    values: Floats  # one for each passage that is on; NaN while it is not known
    is_effect: bool = False

    @property
    def scale(self) -> Scale:
        return Scale.fitting("support" if self.is_effect else "weights", self.values)

    def data(self) -> dict[str, Any]:
        values = [each if np.isfinite(each) else None for each in self.values.tolist()]
        texts = ["…" if each is None else number(each, 2 if self.is_effect else 3) for each in values]
        return {"title": self.title, "note": self.note, "values": values, "texts": texts, "scale": asdict(self.scale)}


@dataclass(frozen=True, eq=False)
class PassagesFigure(Figure):
    """Its view sets `passage`, `order` and `off` in the page's state."""

    view = "passages"

    id: str
    title: str
    passages: Sequence[Passage]
    question: str
    columns: Sequence[Column]  # the first colours the text
    selected: int | None = None  # a passage's number
    is_editable: bool = True

    def data(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "passages": [asdict(each) for each in self.passages],
            "question": self.question,
            "columns": [each.data() for each in self.columns],
            "selected": self.selected,
            "is_editable": self.is_editable,
            "words": {
                "use": blanks("Use passage {number}"),
                "up": blanks("Move passage {number} up"),
                "down": blanks("Move passage {number} down"),
                "off": say("left out of the prompt"),
                "helps": say("supports the answer"),
                "hinders": say("works against it"),
            },
        }

    @property
    def _labels(self) -> list[str]:
        return [f"{each.number}. {opening_of(each.text, 40)}" for each in self.passages if each.is_on]

    def exports(self) -> list[Export]:
        values, titles = np.transpose([each.values for each in self.columns]), [each.title for each in self.columns]
        return [Export(self.id, self.title, self.chart, values, (self._labels, titles))]

    def chart(self) -> Chart:
        def panel(column: Column) -> Chart:
            values = np.nan_to_num(column.values).tolist()
            colours = [("helps" if each > 0 else "hinders") if column.is_effect else "accent" for each in values]
            return bars(self._labels, values, column.title, [PAPER[each] for each in colours])

        return alt.vconcat(*map(panel, self.columns)).properties(title=self.title)
