"""Sharing models and memory between visitors."""

import os
import sys
import threading
import weakref

import loky
import psutil
import pytest

from attention_core.errors import InputError
from attention_core.jobs import give_way
from attention_core.models import loading
from attention_core.models.catalogue import BERT
from attention_core.server import access
from attention_core.server.pool import ModelPool, _share_the_cores
from attention_core.server.queue import Length, WorkQueue
from tests.foreign_device import imitated_gpu
from tests.tiny_models import tiny, tiny_tokenizer


def silent(*_):
    pass


class Shared:
    def __init__(self, budget, ceiling=1e15):
        self.queue = WorkQueue(8)
        self.pool = ModelPool(budget, self.queue, ceiling)

    def use(self, name, work=silent, on_wait=silent, length=Length.SHORT):
        found = self.pool.fetch(name, silent)
        return self.queue.do(object(), lambda: self.pool.use(found, work), on_wait, lambda _: length)


@pytest.fixture
def shared(tmp_path, configure):
    """Room for one of two models."""
    for name in "ab":
        tiny("bert").save_pretrained(tmp_path / name)
        tiny_tokenizer().save_pretrained(tmp_path / name)
    configure(models_dir=tmp_path)
    return Shared(int(1.5 * access.find("local:a", silent).nbytes))


def test_on_a_gpu_its_memory_is_the_budget_and_running_out_evicts(shared, configure, monkeypatch):
    configure(device="mps")
    pool, nbytes = shared.pool, access.find("local:a", silent).nbytes

    def use(name, work=silent, total=10**9, largest_tensor=10**9):
        def in_turn():
            with imitated_gpu() as gpu:
                gpu.total_bytes, gpu.largest_tensor = total, largest_tensor
                return pool.use(pool.fetch(name, silent), work)

        shared.queue.do(object(), in_turn)
        return pool.loaded

    with pytest.raises(InputError, match="mps has room for"):
        use("local:a", total=nbytes)
    assert use("local:a") + use("local:b") == ["local:a", "local:a", "local:b"]
    with pytest.raises(InputError, match="run out of memory"):
        use("local:b", lambda model: model.hidden_states(model.encode("a " * 50)), largest_tensor=1000)
    assert pool.loaded == ["local:b"] and not pool.is_built("local:a")
    monkeypatch.setattr("attention_core.models.devices.free_bytes", lambda gpu: 0 if pool.loaded else nbytes)
    assert use("local:a") == ["local:a"]


def test_visitors_who_ask_for_one_model_share_one_download_and_one_load(shared, visitors, monkeypatch):
    calls, find, build = [], access.find, loading.build
    monkeypatch.setattr(access, "find", lambda *given: calls.append("find") or find(*given))
    monkeypatch.setattr(loading, "build", lambda found: calls.append("build") or build(found))
    labels = list(visitors.map(lambda text: shared.use("local:a", lambda model: model.run(text).labels), "abcdef"))
    assert calls == ["find", "build"] and labels == [[text] for text in "abcdef"]


def test_a_model_in_use_stays_even_while_its_work_gives_way_and_is_then_freed(shared, visitors):
    is_working, is_waiting = threading.Event(), threading.Event()

    def work(model):
        is_working.set()
        assert is_waiting.wait(30)
        for _ in range(3):
            give_way()
            assert shared.pool.loaded == ["local:a"]
        return weakref.ref(model.network)

    first = visitors.submit(shared.use, "local:a", work, length=Length.JOB)
    assert is_working.wait(30)
    shared.use("local:b", on_wait=lambda _: is_waiting.set())
    assert shared.pool.loaded == ["local:b"]
    assert not shared.pool.make_room(10**16) and first.result()() is None


def resident_bytes(folder):
    return sum(region.rss for region in psutil.Process().memory_maps() if region.path.startswith(str(folder)))


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere an evicted model is dropped")
def test_an_evicted_model_gives_back_its_weights_and_returns_without_being_built(shared, tmp_path, monkeypatch):
    def weights(model):
        return model.run("a b c").weights(1)

    before = shared.use("local:a", weights)
    assert resident_bytes(tmp_path / "a")
    shared.use("local:b")
    assert not resident_bytes(tmp_path / "a")
    monkeypatch.setattr(loading, "build", None)
    assert (shared.use("local:a", weights) == before).all() and shared.pool.loaded == ["local:a"]


def test_a_model_whose_weights_were_written_to_is_dropped_and_never_silently_restored(shared):
    def halve(model):
        model.network.get_input_embeddings().weight.data /= 2

    shared.use("local:a", halve)
    shared.use("local:b")
    assert not shared.pool.is_built("local:a")


def test_a_model_over_the_budget_is_refused(shared):
    with pytest.raises(InputError, match="memory budget"):
        Shared(1000).use("local:a")


def test_a_menu_model_that_cannot_fit_is_refused_before_it_is_looked_for(monkeypatch):
    monkeypatch.setattr(access, "find", None)
    with pytest.raises(InputError, match=r"BERT needs at least 440 MB.* leaves 65 MB"):
        Shared(65_000_000).use(BERT)


@pytest.mark.parametrize(("ceiling", "kept"), [(1e12, ["local:a", "local:b"]), (1e6, ["local:b"])])
def test_idle_models_go_when_the_whole_server_is_too_large(shared, ceiling, kept):
    roomy = Shared(10**9, ceiling)
    for name in ("local:a", "local:b"):
        roomy.use(name)
    assert roomy.pool.loaded == kept


@pytest.mark.parametrize(("quota", "threads"), [(2, "2"), (64, None)])
def test_threads_follow_the_containers_quota(monkeypatch, quota, threads):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(loky, "cpu_count", lambda: quota)
    _share_the_cores()
    assert os.environ.get("OMP_NUM_THREADS") == threads
