"""Keeping a test process small enough for a laptop, and saying how large each one grew."""

import functools
import sys

import psutil
import pytest

from attention_core import models
from attention_core.server import memory, weights
from attention_core.settings import MB

_AWAKE_BYTES = 1100 * MB  # BERT, GPT-2 and MiniLM together


class SharedModels:
    """`models.load`, but each model is built once. Only the latest few hold their weights, as in the server's pool."""

    def __init__(self):
        self._load, self._built, self._awake = models.load, {}, {}

    def __call__(self, *source, **options):
        key = (*source, *options.items())
        if key not in self._built:
            self._built[key] = self._load(*source, **options)
        self._awake.pop(key, None)
        self._awake[key] = sum(each.nbytes for each in self._built[key].network.parameters())
        while len(self._awake) > 1 and sum(self._awake.values()) > _AWAKE_BYTES:
            self._rest(next(iter(self._awake)))
        return self._built[key]

    def _rest(self, key):
        del self._awake[key]
        if not weights.give_back(self._built[key]):
            del self._built[key]
            memory.release_memory()


@pytest.fixture(scope="session")
def load():
    return functools.update_wrapper(SharedModels(), models.load)  # a page's calls are known by their names


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """A network refers to itself, so only a collection frees it, and conftest.py makes those rare."""
    yield
    if psutil.Process().memory_info().rss > 2500 * MB and getattr(nextitem, "path", None) != item.path:
        memory.release_memory()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.peak_mb = _peak_bytes() // MB
    return report


def pytest_terminal_summary(terminalreporter):
    peaks = {}
    for report in sorted(terminalreporter.stats.get("passed", []), key=lambda report: report.start):
        worker = getattr(report, "worker_id", "the tests")
        if report.peak_mb > peaks.get(worker, (0,))[0]:
            peaks[worker] = report.peak_mb, report.nodeid
    for worker, (megabytes, test) in sorted(peaks.items()):
        terminalreporter.write_line(f"Peak memory of {worker}: {megabytes:,} MB, reached by {test}")


def _peak_bytes():
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
