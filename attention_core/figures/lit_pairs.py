"""Sentences, each with one query and the key that it looks at lit."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.figure import Figure
from attention_core.phrases import say
from attention_core.text.tokens import Tokens
from attention_core.text.words import Span

_REACH = 12  # tokens shown on each side of the query and of the key


@dataclass(frozen=True)
class LitPair:
    tokens: Tokens
    query: int
    key: int
    weight: float
    text: str
    spans: Sequence[Span] | None  # where each token lies in the text, if the tokenizer says

    @property
    def pieces(self) -> list[tuple[str, str]]:
        """The sentence as it was written, as (text, role). The role is "query", "key", "query key" or nothing."""
        text, spans = (self.text, self.spans) if self.spans else _spelt_out(self.tokens)
        roles: list[str | None] = [None] * len(text)  # of each character; None if it is too far away to show
        for at in (self.query, self.key):
            near = [span for span in spans[max(at - _REACH, 0) : at + _REACH + 1] if span[1] > span[0]] or [(0, 0)]
            roles[near[0][0] : near[-1][1]] = [""] * (near[-1][1] - near[0][0])
        for name, at in (("query", self.query), ("key", self.key)):
            start, end = spans[at]
            start += text[start:end].startswith(" ") and end - start > 1
            roles[start:end] = [f"{role or ''} {name}".strip() for role in roles[start:end]]
        runs = groupby(zip(text, roles, strict=True), key=lambda each: each[1])
        pieces = [("".join(character for character, _ in run), role) for role, run in runs]
        return [(" … " if role is None and part.strip() else part, role or "") for part, role in pieces]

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


def _spelt_out(tokens: Tokens) -> tuple[str, list[Span]]:
    text, spans = "", []
    for label, is_spaced, is_special in zip(tokens.labels, tokens.spaced, tokens.special, strict=True):
        text += " " * (is_spaced and bool(text) and not is_special)
        spans.append((len(text), len(text := text + label * (not is_special))))
    return text, spans
