"""One small layer of four heads, with its cache made smaller in each of today's ways."""

from dataclasses import dataclass, replace

import numpy as np

from attention_core import masks
from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace
from attention_core.experiments.kernel_demos import relative_error
from attention_core.modern import LatentWeights, folded_attention, latent_attention
from attention_core.multihead import Weights, multi_head, split

WORDS = ("cat", "sat", "mat")
WIDTH, HEADS = 8, 4
LATENT = 4  # as many numbers as multi-query attention stores
LATENT_WIDTHS = range(1, WIDTH + 1)


@dataclass(frozen=True, eq=False)
class Stored:
    cache: Floats  # (n, numbers for each token)
    heads: AttentionTrace  # (heads, n, n)


@dataclass(frozen=True, eq=False)
class Folding:
    latents: Floats  # (n, latent)
    plain: AttentionTrace  # with keys made from the latents
    folded: AttentionTrace  # with none
    error: float  # of the heads' output, relative to that with the whole cache


def layer(seed: int) -> tuple[Floats, Weights]:
    """Random tokens, and weights with a key and a value for every head."""
    return np.random.default_rng([seed, 2]).standard_normal((len(WORDS), WIDTH)), Weights.random(
        WIDTH, HEADS, seed=seed
    )


def grouped(kv_heads: int, seed: int) -> Stored:
    """Each group of heads shares the mean of its key matrices, and of its value matrices (Ainslie et al. 2023)."""
    x, weights = layer(seed)

    def shared(matrix: Floats) -> Floats:
        return matrix.reshape(WIDTH, kv_heads, HEADS // kv_heads, -1).mean(axis=2).reshape(WIDTH, -1)

    wk, wv = shared(weights.wk), shared(weights.wv)
    return Stored(x @ np.hstack([wk, wv]), multi_head(x, replace(weights, wk=wk, wv=wv), mask=masks.causal()).heads)


def narrowed(weights: Weights, latent: int) -> tuple[Floats, LatentWeights]:
    """[Wk Wv] as nearly as a product through `latent` numbers can give it: by its largest singular values."""
    left, sizes, right = np.linalg.svd(np.hstack([weights.wk, weights.wv]), full_matrices=False)
    signs = np.sign(left[0, :latent])  # which an SVD leaves open, and libraries settle differently
    to_keys, to_values = np.hsplit(signs[:, None] * right[:latent], 2)
    return left[:, :latent] * sizes[:latent] * signs, LatentWeights(split(to_keys, HEADS), split(to_values, HEADS))


def folding(latent: int, seed: int) -> Folding:
    x, weights = layer(seed)
    to_latent, from_latent = narrowed(weights, latent)
    inputs = split(x @ weights.wq, HEADS), x @ to_latent, from_latent, masks.causal()
    plain, (folded, _) = latent_attention(*inputs), folded_attention(*inputs)
    return Folding(inputs[1], plain, folded, relative_error(plain.output, grouped(HEADS, seed).heads.output))


def layouts(seed: int) -> dict[str, Stored]:
    latent = folding(LATENT, seed)
    sharing = {name: grouped(kv_heads, seed) for name, kv_heads in (("MHA", HEADS), ("GQA", 2), ("MQA", 1))}
    return sharing | {"MLA": Stored(latent.latents, latent.plain)}


def foldings(seed: int) -> dict[int, Folding]:
    return {latent: folding(latent, seed) for latent in LATENT_WIDTHS}
