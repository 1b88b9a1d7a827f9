"""A sentence with a treebank's dependencies on one side, and where a head looked on the other."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from attention_core.figures.charts.base import Chart, alt, columns_taken, plot
from attention_core.figures.charts.colours import PAPER
from attention_core.figures.figure import Figure
from attention_core.figures.palette import GREY, VALUE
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
class ArcsFigure(Figure):
    view = "arcs"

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

    def chart(self) -> Chart:
        """Above the words, the treebank's dependencies; below, where the head looked."""
        words = self.words
        widths = np.array([columns_taken(word) + 2 for word in words])
        centres = np.cumsum(widths) - widths / 2
        outcomes = dict(zip(OUTCOMES.values(), (GREY, VALUE, PAPER["alert"]), strict=True))
        rows = [
            {
                "arc": index,
                "step": step,
                "x": centres[bow.start] + (centres[bow.end] - centres[bow.start]) * (1 - np.cos(turn)) / 2,
                "y": np.copysign(0.24, bow.height) + 0.75 * bow.height * np.sin(turn),
                "outcome": OUTCOMES[bow.outcome],
            }
            for index, bow in enumerate(self.bows)
            for step, turn in enumerate(np.linspace(0, np.pi, 21))
        ]
        x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, int(widths.sum())], nice=False))
        y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[-1, 1]))
        colour = alt.Color(
            "outcome:N",
            scale=alt.Scale(domain=list(outcomes), range=list(outcomes.values())),
            legend=alt.Legend(orient="top", title=None),
        )
        curves = plot(rows).encode(x=x, y=y, color=colour)
        labels = plot([{"x": centre, "y": 0, "word": word} for centre, word in zip(centres, words, strict=True)])
        return alt.layer(
            curves.mark_line(strokeWidth=2).encode(detail="arc:N", order="step:Q"),
            curves.mark_circle(size=50, opacity=1).transform_filter("datum.step === 20"),
            labels.mark_text(fontSize=13, color="currentColor").encode(x=x, y=y, text="word:N"),
        ).properties(title=self.title, height=100, width=int(7 * widths.sum()))
