"""Linear attention (Katharopoulos et al. 2020). It is a different function, not a faster softmax.

With exp(q . k) replaced by f(q) . f(k), the product regroups as f(Q) (f(K)^T V). The bracket is a
d_k x d_v summary of all the keys, so the cost grows with n instead of n^2.

This is `plain.linear` with a chunk of tokens in place of each token, so that its sums become matrix products.
"""

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Floats
from attention_core.kernels.batches import over_batch
from attention_core.kernels.online_softmax import row_sums
from attention_core.kernels.plain import feature_map

_CHUNK = 128


def linear(q: ArrayLike, k: ArrayLike, v: ArrayLike, *, causal: bool = False) -> Floats:
    return over_batch(lambda q, k, v, _mask, _scale: linear_one_head(q, k, v, causal), q, k, v, None, None)


def linear_one_head(q: Floats, k: Floats, v: Floats, causal: bool) -> Floats:
    (n, d_k), (m, d_v) = q.shape, v.shape
    summary, normaliser = np.zeros((d_k, d_v), q.dtype), np.zeros((d_k, 1), q.dtype)
    if not causal:  # every query sees every key, so sum them all first
        for chunk in _chunks(m):
            keys = feature_map(k[chunk])
            summary += keys.T @ v[chunk]
            normaliser += row_sums(keys.T)

    output = np.empty((n, d_v), q.dtype)
    for chunk in _chunks(n):
        queries = feature_map(q[chunk])
        mixed, total = queries @ summary, queries @ normaliser
        if causal:  # earlier chunks are in the sums; this one is scored pair by pair, and then joins them
            keys = feature_map(k[chunk])
            similarity = np.tril(queries @ keys.T)  # mask
            mixed += similarity @ v[chunk]
            total += row_sums(similarity)
            summary += keys.T @ v[chunk]
            normaliser += row_sums(keys.T)
        output[chunk] = mixed / np.maximum(total, np.finfo(q.dtype).tiny)  # f underflows far below zero
    return output


def _chunks(length: int) -> list[slice]:
    return [slice(start, start + _CHUNK) for start in range(0, length, _CHUNK)]
