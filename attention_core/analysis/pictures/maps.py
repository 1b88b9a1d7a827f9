"""A token's attention, laid out on the picture."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.analysis.public import public
from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.models.card import Head
from attention_core.models.hooks.changing.interventions import checked_heads
from attention_core.models.looking import looks_of, picture_in, weights_on_picture, words_about
from attention_core.models.run import Run, head_table, real_heads
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model


def patch_map(run: Run, position: int, layer: int | None = None, head: int | None = None) -> Floats:
    """(rows, columns): that token's weights over the picture. They sum to the picture's share of all its weight.

    With no head it is the mean of the layer, and with no layer the mean of all heads. A causal model writes each
    token from the position before it, so the map behind an answer's token at p is that of p - 1.
    """
    count = len(run.labels)
    if not isinstance(position, Integral) or not -count <= position < count:
        raise InputError(
            phrase("The text has {length} tokens, so positions run from 0 to {last}.", length=count, last=count - 1)
        )
    if layer is None and head is not None:
        raise InputError(phrase("Give the layer of head {head} too.", head=head))
    if layer is not None:
        run.card.check_head(layer, head or 0)
    heads = [each for each in run.card.heads() if layer in (None, each[0]) and head in (None, each[1])]
    row, layers = slice(position % count, position % count + 1), run.stack().layers
    return picture_in(run).spread(np.mean([layers[at].weights(own, row)[0] for at, own in heads], axis=0))


def word_maps(run: Run, heads: Sequence[Head] | None = None) -> Floats:
    """(words, rows, columns): where these heads, or all, looked on average as each word of the answer was written."""
    return looks_of(run).mean_of(checked_heads(heads or run.card.heads(), run.card))


def picture_share(run: Run) -> pd.DataFrame:
    """A row for each head: layer, head, and the `share` of its weight on the picture while the answer is written."""
    _, queries = words_about(run)
    shares = weights_on_picture(run, [range(queries[0].start, queries[-1].stop)]).sum(axis=(2, 3, 4))
    return real_heads(head_table({"share": shares}), run.card)


@public
def tower_run(model: Model, image: Any) -> Run:
    """The heads of the vision tower, in which the picture's patches look at one another, as a ViT's run has them."""
    from attention_core.models.inputs.vision_language.tower_run import recorded_tower

    return recorded_tower(model.require_eyes(), model.card, image)
