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
from attention_core.server import access, memory
from attention_core.server.pool import ModelPool, _share_the_cores
from attention_core.server.queue import Length, WorkQueue
from tests.foreign_device import imitated_gpu
from tests.tiny_models import tiny, tiny_tokenizer


def silent(*_):
    pass


class Shared:
    def __init__(self, budget, ceiling=1e15, slack=0):
        self.queue = WorkQueue(8)
        self.pool = ModelPool(budget, self.queue, ceiling, slack)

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


@pytest.mark.parametrize("has_disk", [True, False])
def test_weights_that_differ_from_their_file_rest_in_another_or_are_dropped(shared, tmp_path, monkeypatch, has_disk):
    def halve(model):
        model.network.get_input_embeddings().weight.data /= 2
        return model.run("a b c").weights(1)

    monkeypatch.setattr("attention_core.server.weights.has_disk_for", lambda nbytes: has_disk)
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    halved = shared.use("local:a", halve)
    shared.use("local:b")
    assert shared.pool.is_built("local:a") == (has_disk and sys.platform == "linux")
    if shared.pool.is_built("local:a"):
        assert not resident_bytes(folder) and not list(folder.iterdir())
        assert (shared.use("local:a", lambda model: model.run("a b c").weights(1)) == halved).all()
        assert resident_bytes(folder)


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


def test_weights_that_are_yet_to_be_read_keep_their_room(shared, monkeypatch):
    nbytes, held = access.find("local:a", silent).nbytes, [0]
    monkeypatch.setattr(memory, "held_by", lambda process: held[0])
    monkeypatch.setattr(memory, "_workers", set())
    roomy = Shared(10**9, 1.5 * nbytes)
    roomy.use("local:a")  # which reads nothing
    roomy.use("local:b", lambda model: held.insert(0, nbytes))
    roomy.use("local:b")
    assert roomy.pool.loaded == ["local:a", "local:b"]
    assert "local:b" not in roomy.use("local:a", lambda model: roomy.pool.loaded)


def test_a_model_that_came_during_a_pause_leaves_if_the_paused_one_needs_the_room(shared, visitors, monkeypatch):
    nbytes, held = access.find("local:a", silent).nbytes, [0]
    monkeypatch.setattr(memory, "held_bytes", lambda: held[0])
    monkeypatch.setattr(memory, "held_by", lambda process: 0)
    roomy, is_waiting = Shared(10**9, 1.5 * nbytes), threading.Event()

    def work(model):
        visitors.submit(roomy.use, "local:b", lambda model: held.insert(0, nbytes), lambda _: is_waiting.set())
        assert is_waiting.wait(30)
        give_way()
        return roomy.pool.loaded

    assert roomy.use("local:a", work, length=Length.JOB) == ["local:a"] and held[0] == nbytes


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere an evicted model is dropped")
@pytest.mark.parametrize(("slack", "is_built"), [(0, False), (10**12, True)])
def test_a_resting_model_stays_while_the_server_is_only_a_little_too_large(shared, slack, is_built):
    tight = Shared(10**9, 1e6, slack)
    for name in ("local:a", "local:b"):
        tight.use(name)
    assert tight.pool.loaded == ["local:b"] and tight.pool.is_built("local:a") == is_built


@pytest.mark.parametrize(("quota", "threads"), [(2, "2"), (64, None)])
def test_threads_follow_the_containers_quota(monkeypatch, quota, threads):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(loky, "cpu_count", lambda: quota)
    _share_the_cores()
    assert os.environ.get("OMP_NUM_THREADS") == threads
