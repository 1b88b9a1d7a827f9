from concurrent.futures import ThreadPoolExecutor

import pytest

from attention_core.server import queue


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(queue, "POLL_SECONDS", 0.005)
    monkeypatch.setattr(queue, "_HEAD_START_SECONDS", 0.001)
    monkeypatch.setattr(queue, "_NEXT_PIECE_SECONDS", 0.001)


@pytest.fixture
def visitors():
    with ThreadPoolExecutor(128) as threads:
        yield threads
