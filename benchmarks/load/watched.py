"""A fresh server on loopback, whose memory is sampled and whose computations are counted."""

import re
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psutil

from attention_core.settings import MB, Settings
from benchmarks.harness import Server, serve
from benchmarks.visitor import Visitor

BUDGET_MB = Settings.memory_mb

# `streamlit run`, with the server's line for each computation switched on.
_LOGGING_SERVER = (
    "import logging; from streamlit.web.cli import main;"
    "log = logging.getLogger('attention_core.server'); log.setLevel('DEBUG'); log.addHandler(logging.StreamHandler());"
    "main()"
)


@dataclass
class Watched:
    server: Server
    memory_mb: list[float] = field(default_factory=list)  # of the server and its workers, every 50 ms

    def visitor(self) -> Visitor:
        return Visitor(self.server.url)

    def logged(self, pattern: str) -> int:
        return len(re.findall(pattern, self.server.log.read_text()))

    def sample_memory(self, is_over: threading.Event) -> None:
        family, listed_at = [], 0.0
        while not is_over.wait(0.05):
            if time.monotonic() - listed_at > 0.5:  # listing children is slow
                family, listed_at = [self.server.process, *self.server.process.children(True)], time.monotonic()
            self.memory_mb.append(sum(map(_resident_bytes, family)) / MB)


@contextmanager
def watched(env: Mapping[str, str] | None = None) -> Iterator[Watched]:
    command = [sys.executable, "-P", "-c", _LOGGING_SERVER, "run", "streamlit_app.py", "--server.address=127.0.0.1"]
    defaults = {"ATTENTION_LAB_WARM_UP": "on", "ATTENTION_LAB_MEMORY_MB": str(BUDGET_MB)}
    with serve(env=defaults | dict(env or {}), command=[*command, "--server.port"]) as server:
        found, is_over = Watched(server), threading.Event()
        sampler = threading.Thread(target=found.sample_memory, args=(is_over,))
        sampler.start()
        try:
            yield found
        finally:
            is_over.set()
            sampler.join()
            if "Traceback" in (log := server.log.read_text()):
                print(log[log.index("Traceback") :][:5000], file=sys.stderr)


def _resident_bytes(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return process.memory_info().rss
    return 0
