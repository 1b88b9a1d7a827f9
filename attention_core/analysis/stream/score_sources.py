"""Why a head looks there: which earlier heads, MLPs and embeddings wrote what a query and a key matched on."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from attention_core.analysis.public import public
from attention_core.analysis.scoring.places import checked_position
from attention_core.errors import InputError
from attention_core.jobs import has_memory_for
from attention_core.models.card import Head
from attention_core.models.prompt import as_prompt
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.hooks.reading.score_parts import Reached, Shares, Side
    from attention_core.models.model import Model

_SIDES: dict[str, tuple[Side, ...]] = {"key": ("key",), "query": ("query",), "both": ("query", "key")}


@dataclass(frozen=True, eq=False)
class Passed:
    labels: tuple[str, ...]
    reached: Reached


@public
def score_sources(
    model: Model,
    prompt: Any,
    layer: int,
    head: int,
    query: int,
    key: int,
    side: Literal["key", "query", "both"] = "key",
    *,
    target: str | None = None,
    split_embedding: bool = False,
    off: Collection[Head] = (),
) -> pd.DataFrame:
    """A row for each part before the layer (embedding, head, mlp or bias): layer, head, effect.

    The effects sum to the key's lead, `.attrs["lead"]`: its scaled score less the mean over the keys that the query may
    see. They are split by who wrote the keys, or with side="query" by who wrote the query; "both" adds a column `side`.
    Each norm's scale, and a soft cap, are held as they were in this run. `query` and `key` are positions.

    A bias with no layer stands for all that earlier layers add beside their heads, and the other is this layer's own.
    `split_embedding` takes a row "position" out of the embedding, if the model adds positions to it. The heads in `off`
    are switched off. `target` is an answer that is read after the prompt, as in `Model.run`.
    """
    return sources_in(model, pass_to_layer(model, prompt, layer, target, off), head, query, key, side, split_embedding)


def pass_to_layer(
    model: Model, prompt: Any, layer: int, target: str | None = None, off: Collection[Head] = ()
) -> Passed:
    """The one pass, which serves every cell of every head in the layer."""
    from attention_core.models.hooks.reading.score_parts import reach
    from attention_core.models.inputs.base import Request

    card = model.card
    if card.sources_limitation:
        raise InputError(card.sources_limitation)
    assert card.anatomy is not None
    for each in [(layer, 0), *off]:
        card.check_head(*each)
    encoded = model.reader.encode(Request(as_prompt(prompt), target), card)
    if not has_memory_for(4 * (2 * layer + 8) * len(encoded.tokens) * card.anatomy.width):
        raise InputError(phrase("The sources of this score do not fit in memory. Shorten the text."))
    return Passed(encoded.tokens.labels, reach(model.network, encoded.tensors, layer, off))


def sources_in(
    model: Model, passed: Passed, head: int, query: int, key: int, side: str = "key", split_embedding: bool = False
) -> pd.DataFrame:
    """As `score_sources`, with no further pass."""
    import pandas as pd

    from attention_core.models.hooks.reading.score_parts import lead_of, shares_of

    labels, reached, layer = passed.labels, passed.reached, passed.reached.call.index
    model.card.check_head(layer, head)
    if side not in _SIDES:
        raise InputError(phrase("The side is {side!r}. Choose from key, query and both.", side=side))
    query, key = checked_position(query, len(labels)), checked_position(key, len(labels))
    lead = lead_of(reached.call, head, query, key)
    if lead is None:
        raise InputError(
            phrase(
                "The mask hides “{key}” from “{query}”, so this cell has no score. Choose a cell that is not masked.",
                key=labels[key],
                query=labels[query],
            )
        )
    splits = split_embedding and reached.positions is not None
    rows = [
        (each, *row)
        for each in _SIDES[side]
        for row in _rows(shares_of(model.sites, reached, head, query, lead, each), layer, splits)
    ]
    table = pd.DataFrame(rows, columns=["side", "part", "layer", "head", "effect"])
    table = table.astype({"layer": "Int64", "head": "Int64"}).drop(columns=[] if side == "both" else ["side"])
    table.attrs = {"lead": lead.value, "weight": lead.weight, "query": labels[query], "key": labels[key]}
    return table


def _rows(shares: Shares, own_layer: int, splits: bool) -> list[tuple[str, int | None, int | None, float]]:
    words = shares.embedding - splits * shares.positions
    rows: list[tuple[str, int | None, int | None, float]] = [("embedding", None, None, words)]
    rows += [("position", None, None, shares.positions)] * splits
    for layer, effects in enumerate(shares.heads.tolist()):
        rows += [("head", layer, head, effect) for head, effect in enumerate(effects)]
    rows += [("mlp", layer, None, effect) for layer, effect in enumerate(shares.mlps.tolist())]
    return [*rows, ("bias", None, None, shares.output_biases), ("bias", own_layer, None, shares.own_bias)]
