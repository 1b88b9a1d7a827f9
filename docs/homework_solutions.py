"""Solutions to homework.ipynb. The tests run the notebook with each in place of its exercise."""

import numpy as np


def attention(q, k, v, mask=None):
    scores = q @ k.mT / np.sqrt(k.shape[-1])
    if mask is not None:
        scores = np.where(mask, scores, -np.inf)
    exponentials = np.exp(scores - scores.max(axis=-1, keepdims=True))
    weights = exponentials / exponentials.sum(axis=-1, keepdims=True)
    return weights @ v


def mended(q, k, v, mask=None):
    scores = q @ k.T / np.sqrt(k.shape[-1])  # by the root of the width
    if mask is not None:  # before the softmax
        scores = np.where(mask, scores, -np.inf)
    exponentials = np.exp(scores - scores.max(axis=1, keepdims=True))  # shifted, so that it cannot overflow
    return exponentials / exponentials.sum(axis=1, keepdims=True) @ v  # along the keys


def one_key_at_a_time(q, k, v, mask=None):
    output = np.zeros((len(q), v.shape[-1]))
    for i, query in enumerate(q):
        largest, total, mix = -np.inf, 0.0, 0.0
        for j in range(len(k)) if mask is None else np.flatnonzero(mask[i]):
            score = query @ k[j] / np.sqrt(len(query))
            if score > largest:
                shrink = np.exp(largest - score)  # exp(s - old) * exp(old - new) = exp(s - new)
                largest, total, mix = score, total * shrink, mix * shrink
            share = np.exp(score - largest)
            total, mix = total + share, mix + share * v[j]
        output[i] = mix / total
    return output
