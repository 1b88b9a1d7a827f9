"""Times one kernel at several lengths, and prints the figures as JSON.

It runs as a process of its own, so that the memory it measures is the kernel's alone, and so that
PyTorch leaves again with it.
"""

import json
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from attention_core import kernels, masks
from attention_core.attention import attend

WIDTH = 64
WINDOW = 256
_CHECKED_ROWS = 32
_ENOUGH_SECONDS = 0.15


def kernel_named(name: str, causal: bool) -> Callable[..., Any]:
    mask = masks.causal() if causal else None
    if name == "pytorch":
        return partial(_pytorch, causal=causal)
    named: dict[str, Callable[..., Any]] = {
        "naive": lambda q, k, v: attend(q, k, v, mask).output,
        "flash": partial(kernels.flash, mask=mask),
        "window": partial(kernels.sparse, mask=masks.window(WINDOW, centered=not causal)),
        "linear": partial(kernels.linear, causal=causal),
    }
    return named[name]


def inputs(n: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal((3, n, WIDTH), dtype=np.float32)


def measure(name: str, n: int, causal: bool, seed: int) -> dict[str, float]:
    q, k, v = inputs(n, seed)
    run = partial(kernel_named(name, causal), q, k, v)
    output, peak = _pytorch_peak(run) if name == "pytorch" else peak_bytes(run)  # this also warms it up
    times: list[float] = []
    while sum(times) < _ENOUGH_SECONDS and len(times) < 5:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)

    rows = np.linspace(0, n - 1, _CHECKED_ROWS, dtype=int)
    allowed = masks.causal().tile(rows, np.arange(n)) if causal else None
    exact = attend(q[rows].astype(np.float64), k, v, allowed).output
    return {"seconds": min(times), "megabytes": peak / 1e6, "error": float(np.abs(output[rows] - exact).max())}


def peak_bytes(run: Callable[[], Any]) -> tuple[Any, int]:
    """The result, and the most that NumPy held at once beyond the inputs."""
    tracemalloc.start()
    try:
        return run(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _pytorch(q: np.ndarray, k: np.ndarray, v: np.ndarray, causal: bool) -> np.ndarray:
    import torch

    query, key, value = (torch.from_numpy(x)[None, None] for x in (q, k, v))  # the fused kernel wants four axes
    return torch.nn.functional.scaled_dot_product_attention(query, key, value, is_causal=causal)[0, 0].numpy()


def _pytorch_peak(run: Callable[[], Any]) -> tuple[Any, int]:
    import torch

    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        output = run()
    events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
    return output, int(np.cumsum([event.nbytes() for event in events if event.name() == "[memory]"]).max())


if __name__ == "__main__":
    kernel, lengths, is_causal, random_seed = json.loads(sys.argv[1])
    print(json.dumps([measure(kernel, length, is_causal, random_seed) for length in lengths]))
