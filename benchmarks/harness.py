"""A real server on loopback and a real browser. The benchmarks, browser tests and screenshots share these."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

ROOT = Path(__file__).resolve().parents[1]
LAPTOP = {"width": 1366, "height": 768}
PROJECTOR = {"width": 1280, "height": 720}
PHONE = {"width": 390, "height": 844}
_QUIET_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
_IDLE = """() => document.querySelector('[data-test-script-state=notRunning]') && document.querySelector('h1')
    && !document.querySelector('[data-ready=false], [data-pending=true], [data-held]')
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')"""


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process
    log: Path

    def address(self, page: str = "", **values: object) -> str:
        return f"{self.url}/{page}" + (f"?{urlencode(values)}" if values else "")

    @property
    def rss_mb(self) -> float:
        return self.process.memory_info().rss / 1e6

    @property
    def has_torch(self) -> bool:
        return any("libtorch" in mapping.path for mapping in self.process.memory_maps())


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(
    script: str | Path = "streamlit_app.py",
    env: Mapping[str, str] | None = None,
    command: Sequence[str] = (),
    cwd: Path = ROOT,
    port: int | None = None,
) -> Iterator[Server]:
    """A fresh server. `command` replaces `streamlit run script`, and is given the port last."""
    port = port or free_port()
    streamlit = [
        sys.executable,
        "-P",  # as with the `streamlit` command, the working folder is not on the path
        "-m",
        "streamlit",
        "run",
        str(script),
        "--server.address=127.0.0.1",
        "--server.port",
    ]
    environment = os.environ | {
        "STREAMLIT_SERVER_HEADLESS": "true",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "ATTENTION_LAB_WARM_UP": "off",
        "PYTHONDONTWRITEBYTECODE": "",  # Python's default; some containers change it
        **(env or {}),
    }
    with tempfile.NamedTemporaryFile(suffix=".log") as log:
        process = subprocess.Popen(
            [*(command or streamlit), str(port)], cwd=cwd, env=environment, stdout=log, stderr=log
        )
        try:
            server = Server(f"http://127.0.0.1:{port}", psutil.Process(process.pid), Path(log.name))
            _wait_until_up(server, process)
            yield server
        finally:
            process.kill()
            process.wait()


def chromium_path() -> str | None:
    """The headless shell is the same engine without the window around it, and opens a page with half the work."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=_QUIET_FLAGS)
        yield browser
        browser.close()


def new_page(browser: Browser, **options: Any) -> Page:
    options.setdefault("viewport", LAPTOP)
    page = browser.new_context(**options).new_page()
    page.set_default_timeout(60_000)
    return page


def settle(page: Page, timeout_s: int = 300) -> None:
    """Wait until the script has ended and stayed ended, and every view is painted."""
    for _ in range(2):
        page.wait_for_timeout(150)
        page.wait_for_function(_IDLE, timeout=timeout_s * 1000, polling=50)


def _wait_until_up(server: Server, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline and process.poll() is None:
        with suppress(OSError), urllib.request.urlopen(f"{server.url}/_stcore/health", timeout=1):
            return
        time.sleep(0.05)
    raise RuntimeError(f"The server did not start:\n{server.log.read_text()}")
