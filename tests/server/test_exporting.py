import io
import os
import sys
import threading

import psutil
import pytest
from PIL import Image
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.media_file_storage import MediaFileStorageError
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from attention_core.errors import BusyError
from attention_core.server import exporting, memory
from attention_core.server.host import Host
from attention_core.server.worker import Worker
from attention_core.settings import MB, Settings
from attention_core.ui import internals


def test_a_chart_is_drawn_in_a_worker_and_a_huge_one_at_a_smaller_scale(monkeypatch):
    monkeypatch.setitem(sys.modules, "vl_convert", None)  # this process cannot import it
    exporter = Host(Settings(memory_mb=100_000)).exporter

    def size(width, height):
        spec = {"data": {"values": [{}]}, "mark": "point", "width": width, "height": height, "padding": 0}
        return Image.open(io.BytesIO(exporter.chart(spec | {"autosize": "none"}, "png"))).size

    assert size(100, 50) == (400, 200) and size(4000, 1000) == (8000, 2000)


def test_exports_go_one_at_a_time(visitors):
    exporter, making = Host(Settings(memory_mb=100_000)).exporter, threading.Lock()

    def make():
        assert making.acquire(blocking=False)
        threading.Event().wait(0.01)
        making.release()
        return b"file"

    assert list(visitors.map(exporter.file, [make] * 8)) == [b"file"] * 8


def test_an_export_with_no_room_is_refused_with_the_limit(monkeypatch):
    monkeypatch.setattr(exporting, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(memory, "held_by", lambda _: 450 * MB)
    monkeypatch.setattr(memory, "_workers", set())
    small = Host(Settings(memory_mb=690))
    small.exporter.check_chart(10_000, "svg")
    assert small.exporter.file(lambda: b"a table") == b"a table"
    with pytest.raises(BusyError, match=r"needs 328 MB.* limit is 690 MB"):
        small.exporter.check_chart(10_000, "png")
    with pytest.raises(BusyError, match="limit is 690 MB"):
        small.exporter.chart({}, "png")
    assert small.pool.set_aside == 0


def test_a_download_outlasts_other_visitors_clicks_and_is_then_let_go():
    storage, holders = MemoryMediaFileStorage("/media"), []
    files = MediaFileManager(storage)

    def make():
        holders.append(internals.hold_file(files, b"a,b", "table.csv", "text/csv"))
        return b"a,b"

    name = files.execute_deferred(files.add_deferred(make, "text/csv", "button", "table.csv")).rpartition("/")[2]
    for _ in range(5):
        files.remove_orphaned_files()  # as at the end of any script
    assert storage.get_file(name).content == b"a,b"
    internals.release_file(files, holders[0])
    with pytest.raises(MediaFileStorageError):
        storage.get_file(name)


def test_a_worker_that_was_killed_while_idle_fails_no_work():
    worker = Worker(idle_seconds=60)
    killed = psutil.Process(worker.call(os.getpid))
    killed.kill()
    assert worker.call(os.getpid) != killed.pid
    worker.stop()
