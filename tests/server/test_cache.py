import sys
import threading
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pytest

from attention_core.experiments import training
from attention_core.server import memory
from attention_core.server.cache import ByteCache, size_of


@dataclass
class Result:
    values: np.ndarray


def test_the_least_recently_used_go_by_bytes_and_the_newest_always_stays():
    cache = ByteCache(100)
    cache.put("a", 1, 40)
    cache.put("b", 2, 40)
    cache.get("a")
    cache.put("c", 3, 40)
    assert [cache.get(key) for key in "abc"] == [1, None, 3] and cache.nbytes == 80
    cache.put("d", 4, 1000)
    assert [cache.get(key) for key in "acd"] == [None, None, 4]


def test_those_who_ask_together_get_one_object(visitors):
    cache, everyone = ByteCache(1000), threading.Barrier(20)

    def ask(_):
        everyone.wait(30)
        return cache.get_or_make("key", lambda: [threading.Event().wait(0.02)])

    assert len({id(found) for found in list(visitors.map(ask, range(20)))}) == 1


def test_a_job_that_someone_follows_outlives_its_eviction():
    cache, job = ByteCache(100), training.scaling_contest()
    cache.put("job", job)
    cache.put("newer", 1, 100)
    assert cache.get("job") is job
    del job
    assert cache.get("job") is None


def test_four_runs_that_do_not_fit_in_memory_come_back_whole_from_disk(minilm):
    runs = {letter: minilm.run(f"{letter} b " * 70) for letter in "acde"}
    cache = ByteCache(runs["a"].nbytes, disk_budget=10**8)
    for letter, run in runs.items():
        cache.put_run(letter, run)
    assert cache.nbytes == 0
    for letter, run in runs.items():
        kept = cache.get(letter)
        assert kept is not run and kept.labels == run.labels and kept.stack().queries is kept.stack().keys
        np.testing.assert_array_equal(kept.head(1, 1).output, run.head(1, 1).output)
        assert kept.nbytes == run.nbytes


def test_the_disk_is_bounded_too_and_a_kept_array_takes_no_memory():
    cache = ByteCache(1000, disk_budget=2_500_000)
    for fill in range(3):
        cache.put_run(fill, Result(np.full(10**6, fill, np.uint8)))
    tracemalloc.start()
    total, peak = cache.get(2).values.max(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 2 and peak < 100_000 and cache.get(0) is None


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take the pages back in their own time")
def test_a_result_that_an_idle_page_refers_to_gives_its_memory_back_and_stays_whole():
    cache = ByteCache(1000, disk_budget=10**9)
    cache.put_run("run", Result(np.full(10**8, 7, np.uint8)))
    memory.release_memory()
    kept = cache.get("run")
    assert kept.values.min() == 7
    assert not memory.holds_more_than(memory.held_bytes() - 80_000_000)
    assert kept.values.min() == kept.values.max() == 7


def test_a_long_list_is_sized_from_a_sample():
    texts = [f"sentence {i}" * (1 + i % 7) for i in range(50_000)]
    assert 0.9 < size_of(texts) / (sys.getsizeof(texts) + sum(map(sys.getsizeof, texts))) < 1.1


@pytest.mark.parametrize(("flood", "kept"), [("put_run", "put"), ("put", "put_run")])
def test_runs_and_other_results_cannot_push_each_other_out_of_their_half(flood, kept):
    cache = ByteCache(100_000)
    getattr(cache, kept)("kept", bytes(45_000))
    for key in range(50):
        getattr(cache, flood)(key, bytes(10_000))
    assert cache.get("kept") and cache.get(49) and cache.get(44) is None and cache.nbytes <= 100_000
    assert cache.drop_runs() and not cache.drop_runs()
    assert (cache.get("kept") is None) == (kept == "put_run")
