"""Printing figures beside their targets, as Markdown. A missed target ends the program with status 1."""

import os
import platform
import re
import threading
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from statistics import median

import psutil


class Report:
    def __init__(self) -> None:
        self._missed = 0
        versions = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "numpy", "streamlit"))
        print(f"{_processor()}, {os.cpu_count()} cores; Python {platform.python_version()}, {versions}", flush=True)

    def table(self, title: str, *columns: str) -> None:
        print(f"\n{title}\n")
        self.row(*columns)
        self.row(*["---"] * len(columns))

    def row(self, *cells: object) -> None:
        print(f"| {' | '.join(map(str, cells))} |", flush=True)

    def at_most(self, value: float, limit: float, form: str = "{:.2f}×") -> str:
        return self._judged(value <= limit, form.format(value))

    def at_least(self, value: float, limit: float, form: str = "{:.1f}×") -> str:
        return self._judged(value >= limit, form.format(value))

    def finish(self) -> None:
        print(f"\nTargets missed: {self._missed}")
        raise SystemExit(bool(self._missed))

    def _judged(self, is_met: bool, figure: str) -> str:
        self._missed += not is_met
        return figure if is_met else f"**{figure}, missed**"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(*measures: Callable[[], float], rounds: int = 9) -> list[float]:
    """The measures take turns, so that a slow spell of the machine falls on them all. The first round warms up."""
    taken = [[measure() for measure in measures] for _ in range(rounds + 1)]
    return [median(column) for column in zip(*taken[1:], strict=True)]


def peak_mb(work: Callable[[], object], process: psutil.Process | None = None) -> float:
    """The most that a process, by default this one, holds meanwhile."""
    watched, is_done = process or psutil.Process(), threading.Event()
    samples = [watched.memory_info().rss]

    def watch() -> None:
        while not is_done.wait(0.005):
            samples.append(watched.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        is_done.set()
        watcher.join()
    return max(samples) / 1e6


def ms(duration_s: float) -> str:
    return f"{duration_s * 1000:,.0f} ms"


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    return named[1] if named else platform.processor()
