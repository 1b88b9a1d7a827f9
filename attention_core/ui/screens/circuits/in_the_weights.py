"""Paths that patching has found, beside their composition scores: two kinds of evidence for one claim."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from attention_core.io.circuits import Input, head_name
from attention_core.models.card import Card, Head
from attention_core.phrases import say, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import composing

_SHOWN = 6


class Found(NamedTuple):
    sender: Head
    receivers: Sequence[Head]  # which were patched together
    site: Input
    effect: float


def draw(card: Card, paths: Sequence[Found]) -> None:
    if card.matrices_limitation or not paths:
        return
    followed = {site: composing.follow(card, site).result for site in dict.fromkeys(path.site for path in paths)}
    tables = {site: table for site, table in followed.items() if table is not None}
    rows: list[dict[str, Any]] = []
    for path in sorted((path for path in paths if path.site in tables), key=lambda path: -abs(path.effect)):
        table = tables[path.site]
        sent = table[(table["sender_layer"] == path.sender[0]) & (table["sender_head"] == path.sender[1])]
        scores = sent.set_index(["layer", "head"])["score"]
        if reached := [head for head in path.receivers if head in scores.index]:
            best = max(reached, key=lambda head: scores[head])
            names = {"sender": head_name(path.sender), "receiver": head_name(best), "site": path.site}
            rows.append(names | {"patching": path.effect, "composition": scores[best]})
    if not rows:
        return
    chance = next(iter(tables.values())).attrs["chance"]
    prose.listing(
        say(
            "Do the heads' matrices show the same paths? Unrelated heads get a composition score of {chance:.3f}.",
            chance=chance,
        ),
        [(f"{row['sender']} → {row['receiver']}", _reading(row, chance)) for row in rows[:_SHOWN]],
    )
    several = say("Of several receivers, the one with the highest score is named.")
    notes = dict.fromkeys(note for table in tables.values() for note in table.attrs["notes"])
    prose.small(
        sentences(several if any(len(path.receivers) > 1 for path in paths) else "", composing.caveat(), *notes)
    )
    exports().add_table("path_composition", say("Composition scores of the paths"), pd.DataFrame(rows))


def _reading(row: dict[str, Any], chance: float) -> str:
    return say(
        "into its {site}: patching {effect}; composition {score:.3f}, or {times:.1f} times chance",
        site=composing.plural(row["site"]),
        effect=number(row["patching"], 2),
        score=row["composition"],
        times=row["composition"] / chance,
    )
