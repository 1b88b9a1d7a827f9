"""Spreading independent pieces of a kernel over the processor's cores."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 4  # each holds a tile, and more of them would only queue for the interpreter
_borrowing = threading.Lock()  # the BLAS thread count belongs to the whole process


def map_over_cores(work: Callable[[T], R], pieces: Sequence[T]) -> list[R]:
    """Use the threads that BLAS would have. It spreads only the matrix products; this spreads exp as well."""
    if len(pieces) == 1:
        return [work(pieces[0])]
    with _borrowing:
        threads = min(max((library["num_threads"] for library in _blas().info()), default=1), _MOST_THREADS)
        with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
            futures = [pool.submit(copy_context().run, work, piece) for piece in pieces]  # keeps np.errstate
            return [future.result() for future in futures]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
