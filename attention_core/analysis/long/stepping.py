"""Jobs whose steps are of several kinds: read a stretch of the prompt, write the answer, try a change."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from attention_core.jobs import Job

if TYPE_CHECKING:
    from attention_core.models.model import Model

T = TypeVar("T")
Step = Callable[["Model"], object]

SHORTEST_PASS = 40  # a pass of a few tokens takes about as long as this many in a long one


class Steps(Job[T]):
    """A job holds no KV cache, which would outlast a visitor who leaves. Each step finds it with the model."""

    def __init__(self, steps: Sequence[Step], tokens: int) -> None:
        super().__init__(len(steps))
        self._steps, self.tokens = steps, tokens

    def _step(self, model: Model) -> int:
        self._steps[self.done](model.for_long_texts)
        return 1


def slowing(model: Model, length: int) -> float:
    """How much dearer attention makes a token in a text of this length, for a job's estimate of its time."""
    width = model.network.get_input_embeddings().weight.shape[1]
    return 1 + length * width * model.card.shape()[0] / model.card.layer_weights


def reading(prompt: Sequence[int], with_tallies: bool = False) -> list[Step]:
    """The steps after which `AfterPrompt.of` has nothing left to read."""
    from attention_core.models.hooks.caching.context import STRETCH

    count = math.ceil((len(prompt) - 1) / STRETCH)
    return [partial(_read, prompt[:-1], with_tallies, STRETCH * (each + 1)) for each in range(count)]


def _read(ids: Sequence[int], with_tallies: bool, up_to: int, model: Model) -> None:
    from attention_core.models.hooks.caching.readings import reading_of

    reading_of(model.network, model.card.shape()[0], ids, with_tallies, up_to)
