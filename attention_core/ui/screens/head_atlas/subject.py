"""The head that a profile is about."""

from dataclasses import dataclass
from typing import Any

from attention_core.analysis.atlas.roles import Roles
from attention_core.io.corpus import Corpus
from attention_core.models.card import Card, Head
from attention_core.ui.visit.calls import Call, loaded


@dataclass(frozen=True)
class Subject:
    card: Card
    head: Head
    corpus: Call[Corpus]
    measuring: Call[Roles]  # the roles over that corpus
    roles: Roles | None = None  # if the page has them already, even in part
    offers_more: bool = False  # a button leads to a larger corpus

    @property
    def name(self) -> str:
        return f"{self.head[0]}.{self.head[1]}"

    @property
    def model(self) -> Call[Any]:
        return loaded(self.card.name)
