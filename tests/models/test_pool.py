"""Sharing models, the processor and memory between visitors."""

import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from attention_core.errors import BusyError, InputError
from attention_core.models import loading
from attention_core.server import access
from attention_core.server.cache import ByteCache
from attention_core.server.pool import ModelPool
from attention_core.server.queue import WorkQueue
from tests.tiny_models import tiny, tiny_tokenizer


def silent(*_):
    pass


@pytest.fixture
def pool(tmp_path, configure):
    """Room for one of two models."""
    for name in "ab":
        tiny("bert").save_pretrained(tmp_path / name)
        tiny_tokenizer().save_pretrained(tmp_path / name)
    configure(models_dir=tmp_path)
    return ModelPool(int(1.5 * access.find("local:a", silent).nbytes), WorkQueue(8))


def test_visitors_who_ask_for_one_model_share_one_load(pool, monkeypatch):
    builds, build = [], loading.build
    monkeypatch.setattr(loading, "build", lambda found: builds.append(found) or build(found))
    with ThreadPoolExecutor(6) as visitors:
        labels = list(
            visitors.map(lambda text: pool.use("local:a", lambda model: model.run(text).labels, silent), "abcdef")
        )
    assert len(builds) == 1 and labels == [[text] for text in "abcdef"]


def test_a_model_is_evicted_only_after_its_use_and_then_freed(pool):
    is_working, is_waiting = threading.Event(), threading.Event()

    def work(model):
        is_working.set()
        assert is_waiting.wait(30) and pool.loaded == ["local:a"]
        return weakref.ref(model.network)

    with ThreadPoolExecutor(1) as visitor:
        first = visitor.submit(pool.use, "local:a", work, silent)
        assert is_working.wait(30)
        pool.use(
            "local:b", silent, lambda message, _: message.startswith("Waiting for 1 other job") and is_waiting.set()
        )
    assert pool.loaded == ["local:b"] and first.result()() is None


def test_a_model_over_the_budget_is_refused(pool):
    with pytest.raises(InputError, match="memory budget"):
        ModelPool(1000, WorkQueue(1)).use("local:a", silent, silent)


def test_a_full_queue_refuses_and_a_visitor_who_leaves_frees_a_place():
    queue, is_waiting, leaves = WorkQueue(max_waiting=1), threading.Event(), threading.Event()

    def on_wait(ahead):
        is_waiting.set()
        if leaves.is_set():
            raise KeyError(ahead)

    with ThreadPoolExecutor(1) as visitor, queue.turn():
        second = visitor.submit(lambda: queue.turn(on_wait).__enter__())
        assert is_waiting.wait(30)
        with pytest.raises(BusyError, match="try again"), queue.turn():
            pass
        leaves.set()
        assert second.exception(30).args == (1,)
        with pytest.raises(KeyError), queue.turn(on_wait):  # there is room to wait again
            pass


def test_the_cache_drops_the_least_recently_used_by_bytes():
    cache = ByteCache(100)
    cache.put("a", 1, 40)
    cache.put("b", 2, 40)
    cache.get("a")
    cache.put("c", 3, 40)
    assert [cache.get(key) for key in "abc"] == [1, None, 3] and cache.nbytes == 80


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports the size in /proc")
@pytest.mark.parametrize(("ceiling", "kept"), [(1e12, ["local:a", "local:b"]), (1e6, ["local:b"])])
def test_idle_models_go_when_the_whole_process_is_too_large(pool, ceiling, kept):
    roomy = ModelPool(10**9, WorkQueue(1), ceiling)
    for name in ("local:a", "local:b"):
        roomy.use(name, silent, silent)
    assert roomy.loaded == kept
