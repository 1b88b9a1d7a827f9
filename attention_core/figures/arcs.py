"""A sentence with a treebank's dependencies on one side, and where a head looked on the other."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from attention_core.phrases import phrase, say
from attention_core.text.words import Arc

Outcome = Literal["treebank", "right", "wrong"]
OUTCOMES: dict[Outcome, str] = {
    "treebank": phrase("treebank"),
    "right": phrase("head is right"),
    "wrong": phrase("head is wrong"),
}


@dataclass(frozen=True)
class Bow:
    start: int
    end: int
    outcome: Outcome
    height: float  # from -1 to 1; the treebank's side is positive


@dataclass(frozen=True)
class ArcsFigure:
    id: str
    title: str
    words: Sequence[str]
    arcs: Sequence[Arc]

    @property
    def bows(self) -> list[Bow]:
        def bow(start: int, end: int, outcome: Outcome) -> Bow:
            height = 0.45 + 0.55 * min(abs(end - start) / 6, 1)
            return Bow(start, end, outcome, height if outcome == "treebank" else -height)

        wanted = [bow(arc.source, arc.wanted, "treebank") for arc in self.arcs]
        return wanted + [
            bow(arc.source, arc.chosen, "right" if arc.chosen == arc.wanted else "wrong")
            for arc in self.arcs
            if arc.chosen >= 0
        ]

    def data(self) -> dict[str, Any]:
        hits = sum(arc.chosen == arc.wanted for arc in self.arcs)
        description = say(
            "{sentence}: {hits} of {count} right", sentence=" ".join(self.words), hits=hits, count=len(self.arcs)
        )
        return {
            "labels": list(self.words),
            "bows": [asdict(bow) for bow in self.bows],
            "outcomes": OUTCOMES,
            "description": description,
        }
