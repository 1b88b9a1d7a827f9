"""Does a head copy? If looking at a token raises that same token, its OV circuit has positive eigenvalues.

The circuit E Wv Wo U is vocabulary x vocabulary. Its eigenvalues, zeros apart, are those of Wo (U E) Wv, which is only
d_v x d_v, and all the heads share U E (Elhage et al. 2021).
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.public import public
from attention_core.errors import InputError
from attention_core.jobs import Job
from attention_core.models.card import Card
from attention_core.models.run import head_table
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.model import Model

_WORDS_A_STEP = 4096


@public
def copying(model: Model) -> Job[pd.DataFrame]:
    """A row for each head: layer, head, score. It is the sum of the eigenvalues over the sum of their sizes.

    1 is a head that raises whatever token it looks at, and -1 one that lowers it. It is a weak summary, as it takes a
    token to be its embedding alone: check it with `copied_words`.
    """
    require_words_out(model.card)
    return CopyingJob(model.card, len(model.network.get_input_embeddings().weight))


def words_out_limitation(card: Card) -> str:
    """Why what a head writes cannot be read as words, or nothing if it can."""
    if card.classes:
        return phrase("{model} predicts classes, so what a head writes cannot be read as words.", model=card.name)
    return card.matrices_limitation or card.parts_limitation


def require_words_out(card: Card) -> None:
    if limitation := words_out_limitation(card):
        raise InputError(limitation)


class CopyingJob(Job["pd.DataFrame"]):
    """A step takes in some of the vocabulary. After the last of those, a step scores a layer."""

    def __init__(self, card: Card, words: int) -> None:
        self._starts = range(0, words, _WORDS_A_STEP)
        super().__init__(len(self._starts) + card.shape()[0])
        assert card.anatomy is not None
        self.tokens = words * card.anatomy.width**2 // card.layer_weights  # that would take as long
        self._scores = np.full(card.shape(), np.nan)
        self._round_trip: Tensor | float = 0.0  # U E: (width, width)

    def _step(self, model: Model) -> int:
        import torch

        from attention_core.models.head_weights import LayerWeights

        unembedding, embedding = model.sites.unembedding, model.network.get_input_embeddings().weight
        assert unembedding is not None
        if self.done < len(self._starts):
            if not self.done:  # adding the same to every logit changes nothing, so U is centred
                self._mean_word = unembedding.matrix.mean(1, keepdim=True)
            words = slice(self._starts[self.done], self._starts[self.done] + _WORDS_A_STEP)
            self._round_trip += (unembedding.matrix[:, words] - self._mean_word) @ embedding[words]
            return 1
        layer = self.done - len(self._starts)
        weights = LayerWeights(model.sites.blocks[layer])
        assert isinstance(self._round_trip, torch.Tensor)
        small = weights.o @ unembedding.norm.folded_into(self._round_trip) @ weights.v  # (heads, d_v, d_v)
        eigenvalues = torch.linalg.eigvals(small.cpu())
        self._scores[layer] = (eigenvalues.sum(-1).real / eigenvalues.abs().sum(-1)).nan_to_num().numpy()
        if layer == len(self._scores) - 1:
            self._round_trip = 0.0
        return 1

    def _result(self) -> pd.DataFrame:
        return head_table({"score": self._scores.copy()})
