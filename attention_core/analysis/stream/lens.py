"""The logit lens: what the model would answer if it stopped after each block."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.public import public
from attention_core.analysis.scoring.answers import Named, label_of
from attention_core.analysis.scoring.cases import case_of
from attention_core.analysis.scoring.places import checked_position, require_prediction_head
from attention_core.arrays import Floats, as_count
from attention_core.errors import InputError
from attention_core.models.prompt import as_prompt
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.model import Model

MAX_TOP = 100
_LOGITS_AT_ONCE = 4_000_000  # the vocabulary at every layer and position of a long text would take gigabytes


@public
def logit_lens(
    model: Model,
    prompt: Any,
    *,
    target: Named = None,
    top: int = 5,
    positions: Sequence[int] | None = None,
    max_tokens: int | None = None,
) -> pd.DataFrame:
    """The `top` answers after each block, at each position: layer, position, rank, label, probability, id.

    The model's own final norm and prediction head read the stream. Rank 1 is the likeliest. Unless `positions` says
    otherwise, a classifier is read where it reads itself, and a `target` at the positions that predict its tokens.
    """
    import pandas as pd

    from attention_core.models.hooks.logits import Place, read_logits
    from attention_core.models.hooks.reading.sites import Site, tapping

    require_prediction_head(model.card)
    model.card.require_stream()
    if model.card.readout == "raw":
        raise InputError(
            phrase("{model} gives a score and not a probability, so it has no lens.", model=model.card.name)
        )
    if as_count("top", top) > MAX_TOP:
        raise InputError(phrase("top is {top}, and the limit is {limit}.", top=top, limit=MAX_TOP))
    prompt = as_prompt(prompt, max_tokens=max_tokens)
    if target is None and model.card.task != "classify":
        tensors, read_at = model.encode(prompt).tensors, slice(None)
    else:
        term = case_of(model, prompt, target).terms[0]
        tensors, read_at = term.tensors, term.place.positions
    length = tensors["input_ids"].shape[1]
    kept = [checked_position(each, length) for each in (range(length)[read_at] if positions is None else positions)]
    if not kept:
        raise InputError(phrase("Give at least one position."))

    streams: list[Tensor] = []

    def keep(site: Site, layer: int, value: Tensor) -> None:
        if site == "leaving":
            streams.append(value[0, kept])

    with tapping(keep):
        read_logits(model.network, tensors, Place(0))
    ids, probabilities = likeliest(model, streams, top)
    layer, row, rank = np.indices(ids.shape).reshape(3, -1)
    labels = {index: label_of(model, index) for index in np.unique(ids).tolist()}
    return pd.DataFrame(
        {
            "layer": layer,
            "position": np.array(kept)[row],
            "rank": rank + 1,
            "label": [labels[index] for index in ids.ravel().tolist()],
            "probability": probabilities.ravel(),
            "id": ids.ravel(),
        }
    )


def likeliest(model: Model, streams: Sequence[Tensor], top: int) -> tuple[np.ndarray, Floats]:
    """For each layer's stream (positions, width), the ids and the probabilities: (layers, positions, top)."""
    import torch

    from attention_core.models.hooks.reading.sites import read_out

    ids, probabilities = [], []
    for rows in torch.cat(list(streams)).split(max(1, _LOGITS_AT_ONCE // model.network.config.vocab_size)):
        logits = read_out(model.network, rows)
        chances = logits.sigmoid() if model.card.readout == "sigmoid" else logits.softmax(-1)
        best = chances.topk(min(top, chances.shape[-1]))
        ids.append(best.indices)
        probabilities.append(best.values)
    shape = (len(streams), len(streams[0]), -1)
    return torch.cat(ids).view(shape).cpu().numpy(), torch.cat(probabilities).view(shape).cpu().numpy()
