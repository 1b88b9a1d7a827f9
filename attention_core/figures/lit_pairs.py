"""Sentences, each with one query and the key that it looks at lit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.figure import Figure
from attention_core.phrases import say
from attention_core.text.tokens import Tokens

_REACH = 12  # tokens shown on each side of the query and of the key


@dataclass(frozen=True)
class LitPair:
    tokens: Tokens
    query: int
    key: int
    weight: float

    @property
    def pieces(self) -> list[tuple[str, str]]:
        """The sentence as (text, role). The role is "query", "key", "query key" or nothing."""
        pieces: list[tuple[str, str]] = []
        for position, label in enumerate(self.tokens.labels):
            if min(abs(position - self.query), abs(position - self.key)) > _REACH:
                pieces += [] if pieces and pieces[-1] == (" …", "") else [(" …", "")]
            elif not self.tokens.special[position]:
                role = " ".join(name for name, at in (("query", self.query), ("key", self.key)) if at == position)
                pieces += [(" ", "")] * (self.tokens.spaced[position] and bool(pieces)) + [(label, role)]
        return pieces

    @property
    def reading(self) -> str:
        return say("{query} → {key}", query=self.tokens.labels[self.query], key=self.tokens.labels[self.key])


@dataclass(frozen=True)
class LitPairsFigure(Figure):
    view = "lit_pairs"

    id: str
    title: str
    pairs: Sequence[LitPair]

    def data(self) -> dict[str, Any]:
        pairs = [
            {"pieces": each.pieces, "weight": f"{each.weight:.2f}", "reading": each.reading} for each in self.pairs
        ]
        return {"title": self.title, "pairs": pairs, "roles": {"query": say("query"), "key": say("key")}}

    def chart(self) -> Chart:
        rows = [
            {"y": 24 * row + 12, "weight": f"{pair.weight:.2f}", "pair": pair.reading}
            | {"sentence": "".join(text for text, _ in pair.pieces)}
            for row, pair in enumerate(self.pairs)
        ]
        columns: list[tuple[str, int, Any, int]] = [
            ("weight", 0, "normal", 40),
            ("pair", 44, "bold", 170),
            ("sentence", 224, "normal", 560),
        ]
        y = alt.Y("y:Q", scale=None)
        layers = [
            plot(rows)
            .mark_text(align="left", fontWeight=weight, limit=limit)
            .encode(y, x=alt.value(x), text=f"{name}:N")
            for name, x, weight, limit in columns
        ]
        return alt.layer(*layers).properties(title=self.title, width=620, height=24 * max(len(rows), 1))
