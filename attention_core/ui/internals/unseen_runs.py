"""A run of a script that no browser sees."""

from collections.abc import Iterator
from contextlib import contextmanager

from streamlit.runtime.fragment import MemoryFragmentStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.pages_manager import PagesManager
from streamlit.runtime.scriptrunner import ScriptRunContext, add_script_run_ctx
from streamlit.runtime.state import SafeSessionState, SessionState

from attention_core.ui import internals

_SESSION = "unseen"


@contextmanager
def in_a_session_of_its_own() -> Iterator[None]:
    """For a new thread, which becomes a script's thread. Whatever it draws is thrown away."""
    context = ScriptRunContext(
        session_id=_SESSION,
        _enqueue=lambda message: None,
        query_string="",
        session_state=SafeSessionState(SessionState(), lambda: None),
        uploaded_file_mgr=MemoryUploadedFileManager(""),
        main_script_path="",
        user_info={},
        fragment_storage=MemoryFragmentStorage(),
        pages_manager=PagesManager("", disable_pages_directory=True),
    )
    add_script_run_ctx(ctx=context)
    context.reset()
    try:
        yield
    finally:
        if files := internals.media_files():  # its download buttons hold on to their numbers
            files.clear_session_refs(_SESSION)
