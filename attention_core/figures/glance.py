"""A sentence with an arc from one word to each word that it looks at."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from attention_core.figures.figure import Export, Figure
from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import UNIT
from attention_core.phrases import say
from attention_core.text.maps import HeadMap


@dataclass(frozen=True)
class GlanceFigure(Figure):
    view = "glance"

    id: str
    title: str
    variants: dict[str, HeadMap]  # by a word that tells them apart; the visitor switches between them
    readings: dict[str, Sequence[str]]  # for each variant, a sentence about each row
    variant: str
    row: int
    column: int | None = None

    def data(self) -> dict[str, Any]:
        variants = {
            name: {"labels": shown.rows.labels, "weights": shown.values.tolist(), "readings": self.readings[name]}
            for name, shown in self.variants.items()
        }
        words = {
            "sentence": say("The sentence. Choose a word to see where it looks."),
            "switch": say("These are real numbers from BERT, a language model. Change the last word:"),
        }
        return {"variants": variants, "variant": self.variant, "row": self.row, "column": self.column, "words": words}

    def exports(self) -> list[Export]:
        head = HeadFigure(self.id, self.title, self.variants[self.variant], UNIT, pinned=(self.row, self.column))
        return [replace(head.numbers(), chart=head.sentence_chart)]
