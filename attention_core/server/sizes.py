"""The size of a piece of work before it has run, which gives its place in the queue and the time that is stated."""

from dataclasses import fields, is_dataclass
from typing import Any

from attention_core.jobs import Job
from attention_core.models.card import Card
from attention_core.models.run import Run
from attention_core.server.cache import size_of
from attention_core.settings import settings

SECONDS_UNASKED = 10  # longer work waits for a click
_OPERATIONS_A_SECOND = 100e9  # two cores, at a model's linear layers
_LONG_TEXT, _USUAL_WEIGHTS = 600, 110e6  # characters, on a model of up to so many weights in its layers
_LONG_FILE = 100_000  # bytes


def seconds_of(operations: float) -> float:
    """On an idle server. It is 0, for unknown, on a GPU."""
    return operations / _OPERATIONS_A_SECOND if settings().device == "cpu" else 0


def seconds_of_job(job: Job[Any], card: Card | None) -> float:
    return seconds_of(2 * job.tokens * card.layer_weights) if card else 0


def is_long_for_a_model(arguments: Any, options: dict[str, Any], card: Card | None) -> bool:
    scale = max(card.layer_weights / _USUAL_WEIGHTS, 1) if card else 1
    texts = [each for each in options.values() if not isinstance(each, int)]
    return bool(options.get("generate") or options.get("count")) or scale * _size((arguments, texts)) > _LONG_TEXT


def is_long_without_one(arguments: Any, options: dict[str, Any]) -> bool:
    return _bytes_read((arguments, list(options.values()))) > _LONG_FILE


def _bytes_read(value: Any) -> int:
    """Of files and tables. Work on a run grows as the square of its tokens."""
    if isinstance(value, Run):
        return len(value.labels) ** 2
    if isinstance(value, list | tuple):
        return sum(map(_bytes_read, value))
    return size_of(value) if isinstance(value, str | bytes) or hasattr(value, "itertuples") else 0


def _size(value: Any) -> int:
    """Of prompts: their characters, their bytes, or their tokens as if they were characters."""
    if isinstance(value, str | bytes):
        return len(value)
    if isinstance(value, Run):
        return 4 * len(value.labels)
    if hasattr(value, "itertuples"):  # a set of prompts, which is tokenised here and read in a job
        return 4 * len(value)
    if isinstance(value, list | tuple | dict):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    if is_dataclass(value):
        return sum(_size(getattr(value, each.name)) for each in fields(value))
    return 4 * isinstance(value, int)
