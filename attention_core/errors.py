"""The errors that users meet. Each message names the cause and the remedy."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from attention_core.phrases import phrase


class InputError(ValueError):
    """The input cannot be used as it is."""


class TooLongError(InputError):
    """A text has more tokens than the model, or this server, takes."""

    def __init__(self, count: int, limit: int, whose: str) -> None:
        super().__init__(
            phrase(
                "The text has {count:,} tokens and {whose} takes at most {limit:,}. "
                "Shorten it, or use its first {limit:,} tokens.",
                count=count,
                whose=whose,
                limit=limit,
            )
        )
        self.count = count
        self.limit = limit


class TooLongAudioError(InputError):
    """A recording is longer than the model's window."""

    def __init__(self, seconds: float, window: int) -> None:
        super().__init__(
            phrase(
                "The recording lasts {seconds:.1f} s and the model hears {window} s at a time. "
                "Choose the second at which to start.",
                seconds=seconds,
                window=window,
            )
        )
        self.seconds = seconds
        self.window = window


class BusyError(RuntimeError):
    """The server has no room for more work just now."""


class DeviceFullError(InputError):
    """A GPU has run out of memory."""


def is_out_of_memory(problem: BaseException | None) -> bool:
    """By its words, since Apple's GPUs raise a plain RuntimeError. It may have been blamed on something else since."""
    is_it = isinstance(problem, RuntimeError) and "out of memory" in str(problem)
    return is_it or (problem is not None and is_out_of_memory(problem.__cause__))


@contextmanager
def refusing_when_full() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, InputError) as problem:
        if not is_out_of_memory(problem):
            raise
        traceback.clear_frames(problem.__traceback__)  # a notebook keeps the last error, and would keep its tensors
        raise DeviceFullError(
            phrase("The GPU has run out of memory. Shorten the input, use bfloat16, or choose a smaller model.")
        ) from None


def require_pytorch() -> None:
    if find_spec("torch") is None:
        raise InputError(
            phrase(
                "This needs PyTorch, which is not installed. It has no build for an Intel Mac or for macOS 13. "
                "The labs work without it."
            )
        )
