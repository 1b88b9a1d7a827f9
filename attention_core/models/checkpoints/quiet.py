"""Keeping transformers' advice out of users' terminals and notebooks."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from transformers.utils import logging

_lock = threading.Lock()
_earlier: list[int] = []  # the verbosity is the process's, so only the last thread to leave restores it


@contextmanager
def quietly() -> Iterator[None]:
    """It warns of unused heads, fixed attention code and its own defaults; we check what matters ourselves."""
    with _lock:
        _earlier.append(logging.get_verbosity())
        logging.set_verbosity_error()
    try:
        yield
    finally:
        with _lock:
            logging.set_verbosity(_earlier.pop())
