"""What visitors make the server hold: files on disk, room to work on them, long texts, and jobs that wait."""

import errno
import gc
import io
import threading
import weakref
from concurrent.futures import wait
from unittest.mock import Mock

import openpyxl
import pandas as pd
import pytest
import transformers
from starlette.formparsers import MultiPartParser
from streamlit.testing.v1 import AppTest

from attention_core import analysis, jobs, models
from attention_core.errors import BusyError
from attention_core.io import workbooks
from attention_core.models.hooks.caching.readings import reading_of
from attention_core.server import memory, uploads
from attention_core.server.cache import size_of
from attention_core.server.pool import ModelPool
from attention_core.server.queue import WorkQueue
from attention_core.server.uploads import Room, StoredFile
from attention_core.settings import MB
from attention_core.ui.visit import holding, serving  # noqa: F401 - serving sets how uploads are spooled
from attention_core.ui.visit.session import PageState, Visit
from tests.models.test_checkpoints import saved
from tests.tiny_models import tiny
from tests.tiny_tokenizers import MOST_IDS


class Page:
    pass


def test_files_wait_on_disk_up_to_its_budget_and_go_with_their_visitors(configure):
    configure(uploads_disk_mb=2)
    gc.collect()
    first, second = StoredFile(b"a" * MB), StoredFile(b"b" * MB)
    assert first.read() == b"a" * MB == first.read() and size_of(second) < MB / 100
    with pytest.raises(BusyError, match="temporary disk"):
        StoredFile(b"c" * MB)
    del first
    assert StoredFile(b"c" * MB).read() == b"c" * MB


def test_a_page_waits_for_room_to_work_on_its_file_and_is_told_if_none_comes(visitors, monkeypatch):
    monkeypatch.setattr(uploads, "POLL_SECONDS", 0.005)
    room, pages, is_waiting = Room(100), [Page() for _ in range(4)], threading.Event()
    room.take(pages[0], 500, pytest.fail)  # alone, it may be of any size
    room.take(pages[0], 10, pytest.fail)
    second = visitors.submit(room.take, pages[1], 60, is_waiting.set)
    assert is_waiting.wait(30) and not wait([second], 0.05).done
    pages[0] = None
    second.result(30)
    room.take(pages[2], 40, pytest.fail)
    monkeypatch.setattr(uploads, "PATIENCE_SECONDS", 0.05)
    with pytest.raises(BusyError, match="other large files"):
        room.take(pages[3], 1, lambda: None)


def uploading_page():
    import streamlit as st
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    from attention_core.ui.visit import address, holding
    from attention_core.ui.widgets import controls

    address.read("head_atlas")
    st.session_state["status"] = st.empty()
    file = controls.upload("sentences", "A file", ["txt"])
    held = get_script_run_ctx().uploaded_file_mgr._total_bytes
    st.text([file and len(file.data), held, sum(holding.room._taken.values())])


def uploaded(size):
    app = AppTest.from_function(uploading_page).run()
    app.file_uploader[0].upload("own.txt", b"a" * size).run()
    assert not app.exception
    return app


def test_an_upload_leaves_streamlits_store_and_its_room_is_held_only_while_the_page_runs():
    app = uploaded(MB)
    assert app.text[0].value == str([MB, 0, 10 * MB]) and not holding.room._taken
    assert size_of(dict(app.session_state["visit"].files)) < MB / 100


def test_an_upload_over_the_limit_or_onto_a_full_disk_gets_a_message(configure, monkeypatch):
    configure(upload_mb=1)
    assert "over the limit of 1 MB" in uploaded(2 * MB).toast[0].value
    assert MultiPartParser.spool_max_size.fget(None) < 2 * MB
    monkeypatch.setattr(uploads, "has_disk_for", lambda nbytes: False)
    assert MultiPartParser.spool_max_size.fget(None) > 100 * MB  # or the connection would be dropped
    monkeypatch.setattr(uploads.tempfile, "TemporaryFile", Mock(side_effect=OSError(errno.ENOSPC, "full")))
    app = uploaded(MB)
    assert "temporary disk" in app.toast[0].value and app.text[0].value == "[None, 0, 0]"


def test_long_texts_are_counted_over_all_visitors():
    text, first, second = "a" * (15 * MB), Visit(), Visit()
    assert holding.has_room_for([text], first)
    first.pages["head_atlas"], first.large_values["digest"] = PageState("head_atlas", {"lines": text}), text
    assert not holding.has_room_for([text], second) and holding.has_room_for([text[:MB]], second)
    del first
    assert holding.has_room_for([text], second)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    network = tiny("llama", transformers.AutoModelForCausalLM, vocab_size=MOST_IDS)
    return models.load(saved(network, tmp_path_factory.mktemp("tiny")))


def test_the_kv_caches_of_earlier_prompts_go_before_any_model(model, monkeypatch):
    pool = ModelPool(10**9, WorkQueue(1), ceiling=0)
    pool._loaded["tiny"] = model, 1
    earlier, latest = (weakref.ref(reading_of(model.network, 2, ids)) for ids in ([1, 2, 3], [4, 5, 6]))
    monkeypatch.setattr(memory, "holds_more_than", lambda nbytes: earlier() is not None)
    assert pool.make_room(0) and pool.loaded == ["tiny"] and latest()


def test_a_sweep_that_waits_holds_no_run_and_gives_the_same_result(model):
    text = "the cat sat on the mat " * 3
    job = analysis.head_effects.__wrapped__(model, text)
    before = size_of(job)
    job.rest()
    assert size_of(job) < before / 2
    pd.testing.assert_frame_equal(job.finish(model), analysis.head_effects(model, text))


@pytest.mark.filterwarnings("ignore:These columns")
def test_a_workbook_is_parsed_once_with_progress_whichever_columns_are_read(monkeypatch):
    book, file, told = openpyxl.Workbook(write_only=True), io.BytesIO(), []
    sheet = book.create_sheet()
    for row in [("text", "label", "other"), *((f"Row {i}.", i % 2, f"Or {i}.") for i in range(2500))]:
        sheet.append(row)
    book.save(file)
    monkeypatch.setattr(workbooks.archives, "expanded", opened := Mock(wraps=workbooks.archives.expanded))
    with jobs.telling(told.append):
        first, other = (analysis.read_labelled("a.xlsx", file.getvalue(), text=each) for each in (None, "other"))
    assert opened.call_count == 1 and [each for each in told if "rows" in each][-1].endswith("2,000 rows so far…")
    assert (len(first), first["text"].iloc[-1], other["text"].iloc[-1]) == (2500, "Row 2499.", "Or 2499.")
