"""Multi-head latent attention (MLA: DeepSeek-AI 2024). Every head's keys and values come from one short vector.

Only that vector, the latent, is cached for each token, with a few rotary numbers that carry its position.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace, attend
from attention_core.masks import Mask

Rotary = tuple[Floats, Floats]  # after RoPE: each head's queries (heads, n, r), and keys that all heads share (m, r)


@dataclass(frozen=True, eq=False)
class LatentWeights:
    to_keys: Floats  # (heads, latent, d_k)
    to_values: Floats  # (heads, latent, d_v)


def latent_attention(
    q: Floats,
    latents: Floats,
    weights: LatentWeights,
    mask: Mask | ArrayLike | None = None,
    rotary: Rotary | None = None,
) -> AttentionTrace:
    """Make each head's keys and values from the latents (m, latent), and attend as usual. Q is (heads, n, d_k)."""
    k = latents @ weights.to_keys  # (heads, m, d_k)
    v = latents @ weights.to_values  # (heads, m, d_v)
    return attend(*_with_positions(q, k, rotary), v, mask)


def folded_attention(
    q: Floats,
    latents: Floats,
    weights: LatentWeights,
    mask: Mask | ArrayLike | None = None,
    rotary: Rotary | None = None,
) -> tuple[AttentionTrace, Floats]:
    """The same weights and output, with no key or value ever made: q . (c W) = (q W^T) . c

    The trace is of attention on the latents themselves. The heads' output stands beside it.
    """
    folded = q @ weights.to_keys.mT  # (heads, n, latent)
    d_k = q.shape[-1] + (0 if rotary is None else rotary[1].shape[-1])  # of the keys that were not made
    trace = attend(*_with_positions(folded, latents, rotary), latents, mask, scale=d_k**-0.5)
    return trace, trace.output @ weights.to_values  # mix the latents first, and make one value of the mix


def _with_positions(q: Floats, k: Floats, rotary: Rotary | None) -> tuple[Floats, Floats]:
    """RoPE would turn each key by its own angle, which no one matrix can fold. So positions get columns apart."""
    if rotary is None:
        return q, k
    rotary_q, rotary_k = rotary
    rotary_k = np.broadcast_to(rotary_k, (*k.shape[:-1], rotary_k.shape[-1]))
    return np.concatenate([q, rotary_q], axis=-1), np.concatenate([k, rotary_k], axis=-1)
