"""Keeping a finished download until the browser has had time to fetch it.

Streamlit deletes such a file once any two scripts have ended. With a class on the server, that is before the browser
asks for it; with nobody else there, the file stays in memory for ever. It has no public way to change either.
"""

import threading
import uuid

from streamlit import runtime
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.media_file_storage import MediaFileKind

from attention_core.server.exporting import SECONDS_KEPT


def keep_briefly(content: bytes, file_name: str, mime: str) -> None:
    if runtime.exists():
        files = runtime.get_instance().media_file_mgr
        timer = threading.Timer(SECONDS_KEPT, release, (files, hold(files, content, file_name, mime)))
        timer.daemon = True
        timer.start()


def hold(files: MediaFileManager, content: bytes, file_name: str, mime: str) -> str:
    """Refer to the file as if from a session of its own, and return that session's name."""
    holder = uuid.uuid4().hex
    with files._lock:
        file_id = files._storage.load_and_get_id(content, mime, MediaFileKind.DOWNLOADABLE, file_name)
        files._files_by_session_and_coord[holder]["download"] = file_id
    return holder


def release(files: MediaFileManager, holder: str) -> None:
    files.clear_session_refs(holder)
    for _ in ("mark", "delete"):
        files.remove_orphaned_files()
