"""The errors that users meet. Each message names the cause and the remedy."""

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


def require_pytorch() -> None:
    if find_spec("torch") is None:
        raise InputError(
            phrase(
                "This needs PyTorch, which is not installed. It has no build for an Intel Mac or for macOS 13. "
                "The labs work without it."
            )
        )
