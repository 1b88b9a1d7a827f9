"""Each kernel as its formula reads, for one head. Read these first.

Q is (n, d_k), K is (m, d_k) and V is (m, d_v). Nothing here checks its input or hurries. The modules beside this
one hold the tuned forms, which are tested against these.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Floats
from attention_core.attention import softmax
from attention_core.masks import Mask


@dataclass(frozen=True, eq=False)
class RunningSoftmax:
    """softmax(logits) V, taking the keys a few at a time (Milakov and Gimelshein 2018). The result is exact."""

    largest: Floats  # (n, 1): each query's largest logit so far
    total: Floats  # (n, 1): the sum of exp(logit - largest)
    mixed: Floats  # (n, d_v): the sum of exp(logit - largest) * value

    @classmethod
    def empty(cls, n: int, d_v: int) -> "RunningSoftmax":
        return cls(np.full((n, 1), -np.inf), np.zeros((n, 1)), np.zeros((n, d_v)))

    def absorb(self, logits: Floats, values: Floats) -> "RunningSoftmax":
        """Take in more keys. Where a larger logit turns up, the sums so far shrink to match."""
        largest = np.maximum(self.largest, logits.max(axis=1, keepdims=True))
        shift = np.where(np.isneginf(largest), 0, largest)  # a query may have met no allowed key yet
        shrink = np.exp(self.largest - shift)  # (n, 1): 1 where the largest stands
        terms = np.exp(logits - shift)  # (n, keys): 0 where masked
        total = shrink * self.total + terms.sum(axis=1, keepdims=True)
        mixed = shrink * self.mixed + terms @ values
        return RunningSoftmax(largest, total, mixed)

    def output(self) -> Floats:
        return self.mixed / np.where(self.total == 0, 1, self.total)  # no allowed key gives zeros


Watcher = Callable[[range, range, RunningSoftmax, RunningSoftmax], None]  # a tile's rows and keys; before and after


def flash(q: Floats, k: Floats, v: Floats, mask: Mask | None, tile: int, watch: Watcher | None = None) -> Floats:
    """softmax(Q K^T / sqrt(d_k)) V, with only one tile of scores in memory (Dao et al. 2022)."""
    (n, d_k), (m, d_v) = q.shape, v.shape
    output = np.zeros((n, d_v))
    for rows in runs(range(n), tile):
        running = RunningSoftmax.empty(len(rows), d_v)
        for keys in runs(range(m), tile):
            allowed = np.full((len(rows), len(keys)), True) if mask is None else mask.tile(rows, keys)
            if not allowed.any():
                continue  # a tile that is wholly masked is never scored
            scaled = q[rows] @ k[keys].T / np.sqrt(d_k)  # score and scale  (tile, tile)
            logits = np.where(allowed, scaled, -np.inf)  # mask
            before, running = running, running.absorb(logits, v[keys])  # softmax and mix
            if watch:
                watch(rows, keys, before, running)
        output[rows] = running.output()
    return output


def sparse(q: Floats, k: Floats, v: Floats, mask: Mask) -> Floats:
    """softmax(Q K^T / sqrt(d_k)) V, where each query scores only the keys that the mask allows it."""
    (n, d_k), (m, d_v) = q.shape, v.shape
    output = np.zeros((n, d_v))
    for i in range(n):
        keys = np.flatnonzero(mask.tile([i], range(m)))  # the mask acts first: other keys are never scored
        if len(keys):
            weights = softmax(q[i] @ k[keys].T / np.sqrt(d_k))  # (allowed keys,)
            output[i] = weights @ v[keys]
    return output


def linear(q: Floats, k: Floats, v: Floats, causal: bool) -> Floats:
    """Attention with f(q) . f(k) in place of exp(q . k), so that the keys can be summed before any query comes.

    output_i = f(q_i) S / (f(q_i) . z),  where S = sum_j f(k_j) v_j^T and z = sum_j f(k_j)
    """
    (n, d_k), (m, d_v) = q.shape, v.shape
    queries, keys = feature_map(q), feature_map(k)
    summary, normaliser = np.zeros((d_k, d_v)), np.zeros(d_k)  # S and z: their size does not grow with the text
    output, summed = np.zeros((n, d_v)), 0
    for i in range(n):
        visible = min(i + 1, m) if causal else m  # the mask: a later key is not in the sums yet
        for j in range(summed, visible):  # each key is added once
            summary += np.outer(keys[j], v[j])
            normaliser += keys[j]
        summed = visible
        output[i] = queries[i] @ summary / (queries[i] @ normaliser)
    return output


def feature_map(x: Floats) -> Floats:
    """f(x) = elu(x) + 1: exp(x) below zero and x + 1 above. It is positive, so that no weight is negative."""
    return np.exp(np.minimum(x, 0)) + np.maximum(x, 0)


def delta_rule(q: Floats, k: Floats, v: Floats, beta: Floats, decay: Floats) -> Floats:
    """A memory of fixed size that can overwrite and forget (Gated DeltaNet: Yang et al. 2024). Keys have length 1.

    S = decay * S;  S += outer(k, beta * (v - k S));  output = q S / sqrt(d_k)
    """
    (n, d_k), d_v = q.shape, v.shape[1]
    state: Floats = np.zeros((d_k, d_v))  # S: its size does not grow with the text
    output = np.zeros((n, d_v))
    for i in range(n):  # the mask: a later token is not in the state yet
        state = delta_write(state, k[i], v[i], beta[i], decay[i])
        output[i] = q[i] @ state / np.sqrt(d_k)
    return output


def delta_write(state: Floats, key: Floats, value: Floats, beta: float, decay: float) -> Floats:
    """The state after one more token. With a beta of 1, the key then reads back exactly this value."""
    state = decay * state  # the gate: everything fades a little  (d_k, d_v)
    error = value - key @ state  # what is wanted, less what this key reads now  (d_v,)
    return state + np.outer(key, beta * error)


def decode(q: Floats, k: Floats, v: Floats) -> Floats:
    """Causal attention a token at a time. Earlier keys and values never change, so a cache keeps them."""
    d_k = q.shape[1]
    cached_keys, cached_values, outputs = [], [], []
    for query, key, value in zip(q, k, v, strict=True):
        cached_keys.append(key)
        cached_values.append(value)
        keys, values = np.array(cached_keys), np.array(cached_values)  # the mask: no later token is here yet
        weights = softmax(query @ keys.T / np.sqrt(d_k))  # (tokens so far,): the one new row
        outputs.append(weights @ values)
    return np.array(outputs)


def runs(positions: range, size: int) -> list[range]:
    """The positions, `size` at a time. The last run may be shorter."""
    return [positions[start : start + size] for start in range(0, len(positions), size)]
