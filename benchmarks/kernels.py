"""The from-scratch kernels against those of PyTorch and transformers (float32), and the training runs.

python -m benchmarks.kernels
"""

import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from transformers.models.qwen3_next.modeling_qwen3_next import torch_chunk_gated_delta_rule

from attention_core import kernels
from attention_core.experiments import training
from attention_core.experiments.race_runner import inputs, kernel_named, peak_bytes
from benchmarks.report import Report, medians, ms, seconds

LENGTH = 8192
FLASH_TARGETS = {False: 1.25, True: 1.1}  # times PyTorch's fused kernel, without and with a causal mask
LONG = [8192, 16384, 32768, 65536, 131072]


def flash(report: Report) -> None:
    columns = ("Mask", "flash", "PyTorch", "Target", "Ratio", "Error, ≤ 1e-5", "Extra memory, ≤ 16 MB", "Naive memory")
    report.table(f"flash at n = {LENGTH:,}, on {torch.get_num_threads()} threads", *columns)
    q, k, v = inputs(LENGTH, seed=0)
    for causal in (False, True):
        ours, fused, naive = (partial(kernel_named(name, causal), q, k, v) for name in ("flash", "pytorch", "naive"))
        exact = kernel_named("pytorch", causal)(*(x.astype(np.float64) for x in (q, k, v)))
        output, peak = peak_bytes(ours)
        our_time, their_time = medians(partial(_after_a_rest, ours), partial(_after_a_rest, fused), rounds=15)
        report.row(
            "causal" if causal else "none",
            ms(our_time),
            ms(their_time),
            f"≤ {FLASH_TARGETS[causal]}×",
            report.at_most(our_time / their_time, FLASH_TARGETS[causal]),
            report.at_most(float(np.abs(output - exact).max()), 1e-5, "{:.1e}"),
            report.at_most(peak / 1e6, 16, "{:.1f} MB"),
            f"{peak_bytes(naive)[1] / 1e6:.0f} MB",
        )


def growth(report: Report) -> None:
    columns = ("Kernel", f"n = {LONG[0]:,}", f"n = {LONG[-1]:,}", "Time exponent, ≤ 1.15", "Memory exponent, ≤ 1.15")
    report.table("Growth with length: 1 is linear, 2 is quadratic", *columns)
    for name in ("window", "linear"):
        for causal in (False, True):
            runs = [partial(kernel_named(name, causal), *inputs(n, seed=0)) for n in LONG]
            _growth_row(report, f"{name}, causal" if causal else name, runs)
    _growth_row(report, "delta_rule", [partial(kernels.delta_rule, *_delta_inputs(1, n, 64)) for n in LONG])


def _growth_row(report: Report, title: str, runs: Sequence[Callable[[], np.ndarray]]) -> None:
    times = medians(*(partial(seconds, run) for run in runs), rounds=5)
    peaks = [peak_bytes(run)[1] for run in runs]
    exponents = (np.polyfit(np.log(LONG), np.log(each), 1)[0] for each in (times, peaks))
    report.row(title, ms(times[0]), ms(times[-1]), *(report.at_most(e, 1.15, "{:.2f}") for e in exponents))


def delta_rule(report: Report) -> None:
    columns = ("Heads", "Width", "delta_rule", "transformers", "Ratio, ≤ 1×", "Error, ≤ 1e-5")
    report.table(f"delta_rule against transformers' chunked form at n = {LENGTH:,}", *columns)
    for heads, width in ((1, 64), (1, 128), (8, 64), (8, 128)):
        arrays = _delta_inputs(heads, LENGTH, width)
        q, k, v, beta, decay = (torch.tensor(each).transpose(0, 1)[None].contiguous() for each in arrays)
        ours = partial(kernels.delta_rule, *arrays)
        theirs = partial(torch_chunk_gated_delta_rule, q, k, v, g=decay.log(), beta=beta)
        our_time, their_time = medians(partial(_after_a_rest, ours), partial(_after_a_rest, theirs))
        error = float(np.abs(ours() - theirs()[0][0].transpose(0, 1).numpy()).max())
        ratio = report.at_most(our_time / their_time, 1)
        report.row(heads, width, ms(our_time), ms(their_time), ratio, report.at_most(error, 1e-5, "{:.1e}"))


def _delta_inputs(heads: int, n: int, width: int) -> list[np.ndarray]:
    """q, k, v, beta and decay."""
    random = np.random.default_rng(0)
    q, k, v = random.standard_normal((3, heads, n, width), np.float32)
    beta, decay = (random.uniform(least, 1, (heads, n)).astype(np.float32) for least in (0.01, 0.9))
    return [q, k / np.linalg.norm(k, axis=-1, keepdims=True), v, beta, decay]


def default_training(report: Report) -> None:
    report.table("The Training page's default runs", "Run", "≤ 10 s")
    runs: dict[str, Callable[[], object]] = {
        **{task: partial(training.train, training.Trial(task)) for task in ("lookup", "copy", "reverse")},
        "scaled against unscaled": training.scaling_contest().finish,
        "attention against an RNN": training.distance_contest().finish,
    }
    for name, run in runs.items():
        report.row(name, report.at_most(seconds(run), 10, "{:.2f} s"))


def _after_a_rest(run: Callable[[], object]) -> float:
    time.sleep(0.3)  # the other library's threads spin for a while after their work
    return seconds(run)


if __name__ == "__main__":
    figures = Report()
    for part in (flash, delta_rule, growth, default_training):
        part(figures)
    figures.finish()
