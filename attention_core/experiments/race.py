"""The kernels against each other: measured time, peak memory and error, as the length grows."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from attention_core.errors import BusyError, InputError, require_pytorch
from attention_core.experiments import race_runner
from attention_core.jobs import Job, Runner
from attention_core.phrases import phrase
from attention_core.settings import settings

KERNELS = ("naive", "flash", "window", "linear", "pytorch")
LENGTHS = (256, 512, 1024, 2048, 4096, 8192, 16384)
_NAIVE_BYTES_PER_PAIR = 22  # `attend` keeps each stage: up to five float32 matrices and a mask
_LONGEST_QUICK = 4096
_FIT_POINTS = 3  # the longest lengths, where fixed overheads matter least
_TIMEOUT_SECONDS = 120


class Race(Job[pd.DataFrame]):
    """A row for each kernel and length. A size past the memory budget is extrapolated and marked `predicted`."""

    def __init__(self, longest: int = 4096, causal: bool = False, with_pytorch: bool = False, seed: int = 42) -> None:
        if longest not in LENGTHS[2:]:
            raise InputError(
                phrase("The longest length is {longest}. Choose from {lengths}.", longest=longest, lengths=LENGTHS[2:])
            )
        if with_pytorch:
            require_pytorch()
        self._kernels: Sequence[str] = KERNELS if with_pytorch else KERNELS[:-1]
        super().__init__(len(self._kernels))
        self._lengths, self._causal, self._seed = LENGTHS[: LENGTHS.index(longest) + 1], causal, seed
        self._rows: list[dict] = []
        self._unfinished: list[dict] = []  # of the kernel that is running

    def _step(self, runner: Runner | None) -> int:
        """A kernel's short lengths together, or one long one."""
        kernel, budget = self._kernels[self.done], settings().work_bytes
        fitting = [n for n in self._lengths if kernel != "naive" or _NAIVE_BYTES_PER_PAIR * n * n <= budget]
        fitting = fitting or [self._lengths[0]]
        remaining = fitting[len(self._unfinished) :]
        lengths = [n for n in remaining if n <= _LONGEST_QUICK] or remaining[:1]
        figures = _in_own_process(kernel, lengths, self._causal, self._seed)
        self._unfinished += [
            {"kernel": kernel, "length": n, **found, "predicted": False}
            for n, found in zip(lengths, figures, strict=True)
        ]
        if lengths != remaining:
            return 0
        self._rows, self._unfinished = self._rows + self._unfinished, []
        for n in self._lengths[len(fitting) :]:
            grown = {name: figures[-1][name] * (n / fitting[-1]) ** 2 for name in ("seconds", "megabytes")}
            self._rows.append({"kernel": kernel, "length": n, **grown, "error": np.nan, "predicted": True})
        return 1

    def _result(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows)


def exponents(results: pd.DataFrame, column: str) -> dict[str, float]:
    """p in `column` ~ length^p, fitted to each kernel's longest measured lengths."""
    measured = results[~results["predicted"]].groupby("kernel", sort=False).tail(_FIT_POINTS)
    return {
        str(kernel): float(np.polyfit(np.log(rows["length"]), np.log(rows[column]), 1)[0]) if len(rows) > 1 else np.nan
        for kernel, rows in measured.groupby("kernel", sort=False)
    }


def _in_own_process(*arguments: object) -> list[dict[str, float]]:
    search_path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-m", race_runner.__name__, json.dumps(arguments)]
    try:
        finished = subprocess.run(
            command,
            capture_output=True,
            check=True,
            timeout=_TIMEOUT_SECONDS,
            env=os.environ | {"PYTHONPATH": search_path},
        )
    except subprocess.SubprocessError as problem:
        raise BusyError(
            phrase("The speed test ran out of time or memory on this server. Try a shorter length.")
        ) from problem
    return json.loads(finished.stdout.splitlines()[-1])
