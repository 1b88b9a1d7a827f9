"""How large a model's cache grows, counted from what its layers store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

LENGTHS = tuple(2**power for power in range(7, 21))


@dataclass(frozen=True)
class Layers:
    """Some layers that store alike. `numbers` are for each token, except in a state, which has no more."""

    count: int
    kind: Literal["keys", "latent", "state"]  # "keys" come with their values
    numbers: int
    window: int | None = None  # only this many of the latest tokens are kept

    def stored(self, length: int) -> int:
        tokens = 1 if self.kind == "state" else min(length, self.window or length)
        return self.count * self.numbers * tokens


Architecture = Sequence[Layers]

ARCHITECTURES: dict[str, Architecture] = {
    "Llama 2 7B": [Layers(32, "keys", 2 * 32 * 128)],  # a key and a value, for 32 heads of 128
    "Llama 3 8B": [Layers(32, "keys", 2 * 8 * 128)],
    "Mistral 7B": [Layers(32, "keys", 2 * 8 * 128, window=4096)],
    "Falcon 7B": [Layers(32, "keys", 2 * 1 * 64)],
    "DeepSeek-V3": [Layers(61, "latent", 512 + 64)],  # the latent, and the rotary numbers
    "gpt-oss-120b": [Layers(18, "keys", 2 * 8 * 64, window=128), Layers(18, "keys", 2 * 8 * 64)],
    "Qwen3-Next": [Layers(36, "state", 32 * 128 * 128), Layers(12, "keys", 2 * 2 * 256)],
}


def cache_bytes(architecture: Architecture, length: int, bytes_per_number: int = 2) -> int:
    """For one text of this many tokens."""
    return bytes_per_number * sum(layers.stored(length) for layers in architecture)


def bytes_per_token(architecture: Architecture, bytes_per_number: int = 2) -> int:
    """What each further token adds, once every window is full."""
    growing = [layers for layers in architecture if layers.kind != "state" and not layers.window]
    return cache_bytes(growing, 1, bytes_per_number)


def by_length(architectures: Mapping[str, Architecture], bytes_per_number: int = 2) -> pd.DataFrame:
    """model, length, bytes."""
    rows = [
        (name, length, float(cache_bytes(architecture, length, bytes_per_number)))
        for name, architecture in architectures.items()
        for length in LENGTHS
    ]
    return pd.DataFrame(rows, columns=["model", "length", "bytes"])
