"""Composition scores, as the atlas and Circuits both ask for them and speak of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attention_core import analysis
from attention_core.analysis.from_weights.composition import Site
from attention_core.jobs import SoFar
from attention_core.models.card import Card
from attention_core.phrases import say
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call, call, loaded

if TYPE_CHECKING:
    import pandas as pd


def scoring(card: Card, site: Site) -> Call[pd.DataFrame]:
    return call(analysis.composition, loaded(card.name), site)


def follow(card: Card, site: Site) -> SoFar[pd.DataFrame]:
    """On a large model it waits for a click. A page may follow each site once."""
    return serving.follow(
        scoring(card, site), say("layers"), ask_first=say("Measure composition into {site}", site=plural(site))
    )


def plural(site: Site) -> str:
    return {"query": say("queries"), "key": say("keys"), "value": say("values")}[site]


def caveat() -> str:
    return say(
        "The composition score says how much of an earlier head's output a later head can read, judged "
        "by their matrices alone. A high score shows that a path exists, not that any text uses it. A "
        "low score can miss a path that runs through an MLP or in a single direction."
    )
