"""Keeping a finished download until the browser has had time to fetch it.

Streamlit deletes such a file once any two scripts have ended. With a class on the server, that is before the browser
asks for it; with nobody else there, the file stays in memory for ever. It has no public way to change either.
"""

import threading

from attention_core.server.exporting import SECONDS_KEPT
from attention_core.ui import internals


def keep_briefly(content: bytes, file_name: str, mime: str) -> None:
    if files := internals.media_files():
        holder = internals.hold_file(files, content, file_name, mime)
        timer = threading.Timer(SECONDS_KEPT, internals.release_file, (files, holder))
        timer.daemon = True
        timer.start()
