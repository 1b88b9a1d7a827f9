"""A row of tokens: what a model reads, or its answer, in which the visitor picks a stretch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from attention_core.figures.figure import Event, Export, Figure
from attention_core.phrases import say

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class TokensFigure(Figure[int, int]):
    """A click chooses the first token and the one after the last. It is text, so it exports a table."""

    view = "tokens"

    id: str
    title: str
    labels: Sequence[str]  # a leading ␣ is a space
    ids: Sequence[int]
    special: Sequence[bool] = ()
    picked: range = range(0)
    hint: str = ""

    def data(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "labels": list(self.labels),
            "names": [say("token {position}, id {id}", position=at, id=id) for at, id in enumerate(self.ids)],
            "special": list(self.special),
            "picked": [self.picked.start, self.picked.stop],
            "hint": self.hint,
            "all": say("Select all"),
        }

    def exports(self) -> list[Export]:
        return [Export(self.id, self.title, table=self._table)]

    @staticmethod
    def choice_in(event: Event) -> tuple[int, int]:
        return int(event["start"]), int(event["stop"])

    def _table(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame({"label": self.labels, "id": self.ids}).reset_index(names="position")
