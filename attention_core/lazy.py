"""A property that is worked out once, without one visitor waiting for another."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

T = TypeVar("T")


class cached_property(functools.cached_property[T]):
    """As in Python 3.12. In 3.11 all instances share one lock, so a visitor who waits in the queue blocks the rest."""

    def __init__(self, func: Callable[[Any], T]) -> None:
        super().__init__(func)
        self.lock = nullcontext()
