"""Decoding a token at a time. Under a causal mask, earlier keys and values never change, so keep them.

This is `plain.decode` for any batch, with a cache that grows in place and takes several tokens at once.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from attention_core import masks
from attention_core.arrays import Floats, as_qkv
from attention_core.attention import attend
from attention_core.errors import InputError
from attention_core.phrases import phrase


class KVCache:
    def __init__(self, scale: float | None = None) -> None:
        self.scale = scale
        self.length = 0  # tokens held
        self.pairs_scored = 0
        self._stores: list[Floats] = []  # keys and values, with room to spare

    def step(self, q: ArrayLike, k: ArrayLike, v: ArrayLike) -> Floats:
        """Add the next token, or the next few, each shaped (..., tokens, width), and return their outputs."""
        q, k, v = as_qkv(q, k, v)
        if q.shape[-2] != k.shape[-2]:
            raise InputError(
                phrase("Q is {q} and K is {k}. Each new token brings one query and one key.", q=q.shape, k=k.shape)
            )
        start, end = self.length, self.length + k.shape[-2]
        stores = self._stores or [k[..., :0, :], v[..., :0, :]]
        self._stores = [_written(store, new, start) for store, new in zip(stores, (k, v), strict=True)]
        self.length = end
        self.pairs_scored += (end - start) * end
        keys, values = (store[..., :end, :] for store in self._stores)
        return attend(q, keys, values, masks.causal(offset=start), self.scale).output


@dataclass(frozen=True, eq=False)
class Decoding:
    output: Floats
    pairs_with_cache: int
    pairs_without_cache: int  # attending afresh over the whole text at every step


def decode(q: ArrayLike, k: ArrayLike, v: ArrayLike, scale: float | None = None) -> Decoding:
    """Causal attention, computed as a generating model does it."""
    q, k, v = as_qkv(q, k, v)
    n = q.shape[-2]
    if q.shape[-2] != k.shape[-2]:
        raise InputError(phrase("Q is {q} and K is {k}. Decoding needs as many queries as keys.", q=q.shape, k=k.shape))
    cache = KVCache(scale)
    outputs = [cache.step(*(x[..., t : t + 1, :] for x in (q, k, v))) for t in range(n)]
    return Decoding(np.concatenate(outputs, axis=-2), cache.pairs_scored, sum(t * t for t in range(1, n + 1)))


def _written(store: Floats, new: Floats, start: int) -> Floats:
    if (store.shape[:-2], store.shape[-1]) != (new.shape[:-2], new.shape[-1]):
        raise InputError(
            phrase(
                "The cache holds rows of {width} and got {found}. Keep the same shape.",
                width=store.shape[-1],
                found=new.shape,
            )
        )
    end = start + new.shape[-2]
    if end > store.shape[-2]:  # doubling keeps the copying linear in all
        store = np.concatenate(
            [store[..., :start, :], np.empty((*new.shape[:-2], 2 * end - start, new.shape[-1]), new.dtype)], -2
        )
    store[..., start:end, :] = new
    return store
