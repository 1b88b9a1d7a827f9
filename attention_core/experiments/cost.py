"""What attention costs, by counting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from attention_core.arrays import as_count
from attention_core.errors import InputError
from attention_core.multihead import head_width
from attention_core.phrases import listed, phrase

BYTES_PER_NUMBER = {"float32": 4, "float16": 2, "int8": 1}
_SOFTMAX_FLOPS = 5  # for each score: scale, subtract the maximum, exponentiate, add up, divide


@dataclass(frozen=True)
class Cost:
    pairs: int  # in one head
    flops: int  # Q K^T, softmax and weights x V, for every head, layer and sequence; projections left out
    head_matrix_bytes: int
    all_matrices_bytes: int
    cache_bytes: int  # keys and values for every layer and sequence


def cost(
    length: int,
    width: int = 768,
    heads: int = 12,
    layers: int = 12,
    batch: int = 1,
    dtype: str = "float32",
    kv_heads: int | None = None,
) -> Cost:
    if dtype not in BYTES_PER_NUMBER:
        raise InputError(
            phrase("The dtype is {dtype!r}. Choose from {choices}.", dtype=dtype, choices=listed(BYTES_PER_NUMBER))
        )
    kv_heads = kv_heads or heads
    d_k, size, pairs = (
        head_width(width, heads, kv_heads),
        BYTES_PER_NUMBER[dtype],
        as_count(phrase("The length"), length) ** 2,
    )
    stacks = as_count(phrase("The number of layers"), layers) * as_count(phrase("The batch"), batch)
    flops_per_pair = 2 * (2 * d_k) + _SOFTMAX_FLOPS  # two products, each a multiply and an add for each dimension
    return Cost(
        pairs,
        pairs * flops_per_pair * heads * stacks,
        pairs * size,
        pairs * size * heads * stacks,
        2 * length * kv_heads * d_k * size * stacks,
    )


def by_length(lengths: Sequence[int], **model: Any) -> pd.DataFrame:
    """`cost` at each length, as floats: the largest counts overflow 64 bits."""
    return pd.DataFrame([{"length": length, **vars(cost(length, **model))} for length in lengths], dtype=float)


def in_bytes(count: float) -> str:
    return _with_unit(count, 1024, ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"))


def in_flops(count: float) -> str:
    return _with_unit(count, 1000, ("FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP", "PFLOP", "EFLOP"))


def _with_unit(count: float, step: int, units: tuple[str, ...]) -> str:
    power = sum(count >= step**each for each in range(1, len(units)))
    return f"{count / step**power:,.1f}".removesuffix(".0") + f" {units[power]}"
