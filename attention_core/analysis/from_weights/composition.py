"""How much of what one head writes could a later head read? (Elhage et al. 2021)

The score is |OV M| / (|OV| |M|) in the Frobenius norm. OV is the sender's Wv Wo, and M the receiver's Wq Wk^T for
queries, Wk Wq^T for keys, and Wv Wo for values. Both are width x width, but of low rank, so neither is ever made.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from attention_core.analysis.public import public
from attention_core.errors import InputError
from attention_core.jobs import Job, has_memory_for
from attention_core.models.card import Card
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.model import Model

Site = Literal["query", "key", "value"]
SITES: tuple[Site, ...] = ("query", "key", "value")


@public
def composition(model: Model, site: Site = "key") -> Job[pd.DataFrame]:
    """A row for each head and each head of an earlier layer: sender_layer, sender_head, layer, head, score.

    `site` is where the later head reads: "query", "key" or "value". Matrices with nothing in common score about
    1 / sqrt(width), which is `.attrs["chance"]`. `.attrs["notes"]` says what the score leaves out for this model.
    """
    model.card.require_matrices()
    if site not in SITES:
        raise InputError(phrase("The site is {site!r}. Choose from query, key and value.", site=site))
    return CompositionJob(model.card, site)


class CompositionJob(Job["pd.DataFrame"]):
    """A step scores one layer's heads against all the earlier ones."""

    def __init__(self, card: Card, site: Site) -> None:
        layers, heads = card.shape()
        super().__init__(layers)
        assert card.anatomy is not None
        self.tokens = layers**2 * card.anatomy.width**3 // (2 * card.layer_weights)  # that would take as long
        self._card, self._site = card, site
        self._scores = np.full((layers, heads, layers, heads), np.nan, np.float32)  # the sender, then the receiver
        self._senders: list[Tensor] = []  # of each layer so far: (heads, d_v, width)

    def _step(self, model: Model) -> int:
        from attention_core.models.head_weights import LayerWeights

        layer, weights = self.done, LayerWeights(model.sites.blocks[self.done])
        v, o = weights.v, weights.o
        if not layer and not has_memory_for(self.total * o.numel() * o.element_size()):
            raise InputError(phrase("The matrices of every head do not fit in memory. Choose a smaller model."))
        if self._site == "value":
            readers = _narrowed(o.mT, v.mT)
        else:
            readers = (
                _narrowed(weights.k, weights.q.mT) if self._site == "query" else _narrowed(weights.q, weights.k.mT)
            )
        for earlier, senders in enumerate(self._senders):
            products = senders.flatten(0, 1) @ readers.flatten(0, 1).T  # every pair of heads at once
            by_pair = products.view(*senders.shape[:2], *readers.shape[:2]).square_().sum((1, 3)).sqrt()
            self._scores[earlier, :, layer] = by_pair.cpu().numpy()
        self._senders = [*self._senders, _narrowed(v, o)] if layer < self.total - 1 else []
        return 1

    def _result(self) -> pd.DataFrame:
        import pandas as pd

        assert self._card.anatomy is not None
        pairs = np.nonzero(np.isfinite(self._scores))
        table = pd.DataFrame(dict(zip(["sender_layer", "sender_head", "layer", "head"], pairs, strict=True)))
        table["score"] = self._scores[pairs].astype(float)
        table.attrs = {"chance": self._card.anatomy.width**-0.5, "notes": notes_on(self._card, self._site)}
        return table


def notes_on(card: Card, site: Site) -> list[str]:
    assert card.anatomy is not None
    notes = []
    if card.anatomy.positions == "rotary" and site != "value":
        notes.append(phrase("This model rotates queries and keys by their positions, which the score ignores."))
    if card.anatomy.wiring == "norm_after":
        notes.append(phrase("This model rescales its whole stream after each block, which the score ignores."))
    return notes


def _narrowed(outer: Tensor, inner: Tensor) -> Tensor:
    """(heads, d, width): a stand-in for `outer @ inner`, scaled to a norm of 1.

    With outer = QR, Q only turns the product, and changes no norm. So R @ inner does as well, with d rows.
    """
    import torch

    narrow = torch.linalg.qr(outer.cpu(), mode="r").R.to(inner.device) @ inner
    return narrow / narrow.norm(dim=(1, 2), keepdim=True).clamp_min(1e-30)
