"""Where work runs, and what a visitor is given of a job that others share."""

import io
import os
import threading
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import pandas as pd
import pytest
from PIL import Image
from streamlit.testing.v1 import AppTest

from attention_core import jobs
from attention_core.analysis.weights import maps
from attention_core.analysis.weights import measures as attribution
from attention_core.errors import BusyError, InputError
from attention_core.experiments import race, training
from attention_core.experiments.race_runner import peak_bytes
from attention_core.io.corpus import read_corpus
from attention_core.models.inputs.image_files import open_image
from attention_core.models.prompt import Prompt
from attention_core.server import memory, sizes
from attention_core.server.exporting import Exporter
from attention_core.server.host import Host
from attention_core.settings import MB, Settings, settings
from attention_core.ui.visit import serving


def silent(*_):
    pass


@pytest.fixture(scope="module")
def host():
    return Host(Settings(memory_mb=100_000))


def test_lab_work_runs_in_another_process_that_counts_towards_memory(host):
    worker = host.in_worker("who", os.getpid, silent)
    assert worker != os.getpid() and host.results.get("who") == worker and worker in memory._workers


def test_large_pictures_get_their_room_one_page_at_a_time_and_small_ones_never_wait(visitors):
    host, is_waiting = Host(Settings()), threading.Event()

    def draw(nbytes):
        with host.room_to_draw(nbytes, lambda *_: is_waiting.set()):
            return host.pool.set_aside

    with host.room_to_draw(600 * MB, silent):
        second = visitors.submit(draw, 300 * MB)
        assert is_waiting.wait(30) and draw(MB) == 600 * MB
    assert second.result(30) == 300 * MB and host.pool.set_aside == 0


def test_work_that_waits_for_a_download_to_be_let_go_lets_shorter_work_by(visitors, monkeypatch):
    host, is_waiting, has_room = Host(Settings()), threading.Event(), threading.Event()
    monkeypatch.setattr(Exporter, "seconds_until_files_go", property(lambda _: is_waiting.set() or 3))
    monkeypatch.setattr(memory, "holds_more_than", lambda nbytes: not has_room.is_set())
    large = visitors.submit(host.in_turn, "large", partial(jobs.has_memory_for, 800 * MB), silent)
    assert is_waiting.wait(30)
    host.in_turn("sentence", lambda: has_room.set() or "done", silent)
    assert large.result(30) is True


def test_the_worker_passes_on_bad_input_and_is_replaced_if_it_dies(host):
    with pytest.raises(InputError, match="number of seeds"):
        host.in_worker("bad", partial(training.scaling_contest, seeds=0), silent)
    with pytest.raises(BusyError, match="out of memory"):
        host.in_worker("dies", partial(os._exit, 1), silent)
    assert host.in_worker("after", partial(abs, -3), silent) == 3


def test_a_job_that_ran_in_the_worker_has_the_result_that_it_has_here(host):
    there, here = (training.scaling_contest(d_k=4, steps=10, seeds=2) for _ in range(2))
    host.finish_job("contest", there, None, silent)
    pd.testing.assert_frame_equal(there.result(), here.finish())


def test_a_race_is_cut_into_steps_and_shows_only_whole_kernels(monkeypatch):
    asked = []

    def measure(kernel, lengths, *_):
        asked.append((kernel, lengths))
        return [{"seconds": 1.0, "megabytes": 1.0, "error": 0.0}] * len(lengths)

    monkeypatch.setattr(race, "_in_own_process", measure)
    job = race.Race(16384)
    job.advance(None), job.advance(None)
    assert job.done == 1 and set(job.result()["kernel"]) == {"naive"}
    assert job.finish().groupby("kernel")["length"].agg(tuple).tolist() == [race.LENGTHS] * 4
    assert [lengths for kernel, lengths in asked if kernel == "flash"] == [[*race.LENGTHS[:5]], [8192], [16384]]


def test_a_large_picture_is_opened_only_where_there_is_room(monkeypatch):
    file = io.BytesIO()
    Image.new("RGB", (2500, 2000)).save(file, "WEBP", method=0)
    monkeypatch.setattr(memory, "held_bytes", lambda: 650 * MB)
    with pytest.raises(InputError, match="takes 80 MB"):
        Host(Settings(memory_mb=700)).in_turn("picture", lambda: open_image(file.getvalue()), silent)
    monkeypatch.setattr(memory, "held_bytes", lambda: 600 * MB)
    assert Host(Settings(memory_mb=700)).in_turn("picture", lambda: open_image(file.getvalue()), silent).width == 2048


@pytest.mark.parametrize(
    ("given", "machine_mb", "warms"), [({}, 2700, True), ({}, 690, False), ({"warm_up": "off"}, 2700, False)]
)
def test_the_default_model_is_warmed_only_where_it_fits(configure, monkeypatch, tmp_path, given, machine_mb, warms):
    (tmp_path / "memory.max").write_text(f"{machine_mb * MB}\n")
    monkeypatch.setattr("attention_core.settings._CONTAINER_LIMITS", [tmp_path / "memory.max", tmp_path / "absent"])
    monkeypatch.setattr(threading, "Timer", timer := Mock())
    configure(**{"warm_up": "on"} | given)
    serving.warm_up.__wrapped__()
    assert timer.called == warms and settings().memory_mb == min(machine_mb, 2000)


def stopped_page():
    from unittest.mock import patch

    import streamlit as st

    from attention_core.experiments import training
    from attention_core.ui.visit import exports, serving, state
    from attention_core.ui.visit.calls import call
    from attention_core.ui.visit.session import PageState

    page = st.session_state.setdefault("page", PageState("training"))
    st.session_state["status"] = st.empty()
    contest = call(training.scaling_contest, d_k=4, steps=5, seeds=5).run_in("here")
    page.stopped_jobs.setdefault(contest.key, None)
    shared = serving.host.results.get_or_make(contest.key, lambda: training.scaling_contest(d_k=4, steps=5, seeds=5))
    with patch.object(state, "current", lambda: page), exports.collecting():
        shared.advance(None)  # other visitors keep it going
        so_far = serving.follow(contest, "runs")
        shared.advance(None)
        assert exports.exports().notes == ["Stopped at 1 of 10 runs."]
    st.text(f"{so_far.done} {so_far.result.groupby(['entrant', 'seed']).ngroups}")


def test_a_stopped_job_has_one_count_while_others_keep_it_going():
    app = AppTest.from_function(stopped_page, default_timeout=60)
    for _ in range(2):
        app.run()
        assert not app.exception and app.text[0].value == "1 1"
        assert any("Stopped at 1 of 10 runs" in str(each.proto) for each in app.main if hasattr(each, "proto"))


@pytest.mark.parametrize("name", ["lines.txt", "table.csv"])
def test_a_large_corpus_gives_way_and_asks_for_the_memory_that_it_takes(name):
    data = "".join(f"{i},The cat number {i} sat on the mat.\n" for i in range(20_000)).encode()
    read_corpus(name, data[:1000])  # so that no import is counted
    pauses, asked = [], []
    with jobs.giving_way(lambda: pauses.append(1)), jobs.finding_memory(lambda nbytes: not asked.append(nbytes)):
        _, peak = peak_bytes(lambda: read_corpus(name, data, encoding="utf-8"))
    assert len(pauses) >= 9 and peak < asked[0] < 2 * peak
    with jobs.finding_memory(lambda nbytes: False), pytest.raises(InputError, match="20,001 lines"):
        read_corpus(name, data)


def test_work_is_long_wherever_its_size_lies(minilm):
    card, long, short = minilm.card, "word " * 400, minilm.run("The cat sat.")
    assert not sizes.is_long_for_a_model(["The cat sat."], {"target": "down", "top": 5}, card)
    for arguments, options in [([long], {}), (["The cat"], {"target": long}), ([Prompt("Why?", pair=long)], {})]:
        assert sizes.is_long_for_a_model(arguments, options, card)
    assert sizes.is_long_for_a_model(["word " * 20], {}, replace(card, layer_weights=8 * 10**9))
    assert not sizes.is_long_without_one([short, "a.csv"], {"data": bytes(1000)})
    assert sizes.is_long_without_one(["a.csv"], {"data": bytes(MB)})
    assert sizes.is_long_without_one([[short, minilm.run(long)]], {})


def test_work_on_every_head_gives_way_between_heads(minilm):
    run, pauses = minilm.run("The cat sat."), []
    with jobs.giving_way(lambda: pauses.append(1)):
        maps.thumbnails(run, hide_special=True)
        attribution.rollout(run)
    assert len(pauses) == 6 * 12 + 6
