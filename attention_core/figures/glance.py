"""A sentence with an arc from one word to each word that it looks at."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from attention_core.phrases import say
from attention_core.text.maps import HeadMap


@dataclass(frozen=True)
class GlanceFigure:
    id: str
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
            "switch": say("A real head of BERT. End with:"),
        }
        return {"variants": variants, "variant": self.variant, "row": self.row, "column": self.column, "words": words}
