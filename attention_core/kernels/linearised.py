"""Linear attention (Katharopoulos et al. 2020). It is a different function, not a faster softmax.

With exp(q . k) replaced by f(q) . f(k), the product regroups as f(Q) (f(K)^T V). The bracket is a
d_k x d_v summary of all the keys, so the cost grows with n instead of n^2.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Floats
from attention_core.kernels.online_softmax import over_batch

_CHUNK = 128


def linear(q: ArrayLike, k: ArrayLike, v: ArrayLike, *, causal: bool = False) -> Floats:
    return over_batch(partial(linear_one_head, causal=causal), q, k, v, None, None)


def feature_map(x: Floats) -> Floats:
    """elu(x) + 1: positive everywhere, so that no weight is negative."""
    return np.exp(np.minimum(x, 0)) + np.maximum(x, 0)


def linear_one_head(q: Floats, k: Floats, v: Floats, *_: object, causal: bool) -> Floats:
    summary = np.zeros((k.shape[1], v.shape[1] + 1), q.dtype)  # the sum of f(k) [v, 1] over the keys so far
    output = np.empty((len(q), v.shape[1]), q.dtype)

    def keys_and_values(chunk: slice) -> tuple[Floats, Floats]:
        # The extra column of ones makes the same product add up each row's weights.
        return feature_map(k[chunk]), np.concatenate([v[chunk], np.ones_like(v[chunk, :1])], axis=1)

    if not causal:
        for start in range(0, len(k), _CHUNK):
            keys, values = keys_and_values(slice(start, start + _CHUNK))
            summary += keys.T @ values
    for start in range(0, len(q), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        queries = feature_map(q[chunk])
        mixed = queries @ summary
        if causal:  # earlier chunks are in the summary; this one is scored pair by pair
            keys, values = keys_and_values(chunk)
            mixed += np.tril(queries @ keys.T) @ values
            summary += keys.T @ values
        output[chunk] = mixed[:, :-1] / np.maximum(mixed[:, -1:], np.finfo(q.dtype).tiny)
    return output
