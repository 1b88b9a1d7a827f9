"""Streamlit's way in for files: Starlette spools one to disk, and Streamlit then holds it until the session ends."""

from collections.abc import Callable

from starlette.formparsers import MultiPartParser
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.typing import UploadedFile

_USUAL_SPOOL = MultiPartParser.spool_max_size


def drop(file: UploadedFile) -> None:
    """Once its content has been taken."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
    file.truncate(0)


def spool_only_if(has_room: Callable[[], bool]) -> None:
    """On a full disk the connection would be dropped. In memory the file reaches the page, which can say why not."""
    MultiPartParser.spool_max_size = property(lambda _: _USUAL_SPOOL if has_room() else 2**31)  # type: ignore[assignment]
