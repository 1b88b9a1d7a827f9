"""All that our Python takes from Streamlit beyond its public API. views/web/app/internals.js is the browser's half.

These are why Streamlit is pinned to one minor version. tests/ui/test_internals.py fails if one of them moves.
"""

import uuid
from pathlib import Path

from streamlit import config, runtime
from streamlit.elements.lib.mutable_expander_container import ExpanderContainer
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.media_file_storage import MediaFileKind
from streamlit.runtime.scriptrunner import get_script_run_ctx

from attention_core.ui.internals import changes as changes
from attention_core.ui.internals import uploads as uploads
from attention_core.ui.internals.requests import running as running

Expander = ExpanderContainer
set_option = config.set_option  # st.set_option refuses the server's options

# What kind of run this is.


def is_in_script() -> bool:
    """False in the threads that do shared work."""
    return get_script_run_ctx(suppress_warning=True) is not None


def entry_script() -> Path | None:
    context = get_script_run_ctx()
    return Path(context.main_script_path) if context else None


def has_history_moved() -> bool:
    """Whether this run answers Back, Forward or a link inside the app."""
    context = get_script_run_ctx()
    return bool(context and context.is_history_navigation)


def is_fragment_run() -> bool:
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)


# The store of downloads.


def media_files() -> MediaFileManager | None:
    return runtime.get_instance().media_file_mgr if runtime.exists() else None


def hold_file(files: MediaFileManager, content: bytes, file_name: str, mime: str) -> str:
    """Refer to the file as if from a session of its own, and return that session's name."""
    holder = uuid.uuid4().hex
    with files._lock:
        file_id = files._storage.load_and_get_id(content, mime, MediaFileKind.DOWNLOADABLE, file_name)
        files._files_by_session_and_coord[holder]["download"] = file_id
    return holder


def release_file(files: MediaFileManager, holder: str) -> None:
    files.clear_session_refs(holder)
    for _ in ("mark", "delete"):
        files.remove_orphaned_files()
