"""The one reader of logits, for every kind of prediction head."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from attention_core.arrays import Ints
from attention_core.models.hooks.capture import Call, Probe, probing
from attention_core.models.hooks.passes import Tensors, forward
from attention_core.models.hooks.speed.shortcuts import Shortcuts, taking

_NO_SHORTCUTS = Shortcuts()


@dataclass(frozen=True)
class Place:
    """Where in one pass the answer is read."""

    position: int
    count: int = 1  # of positions in a row; each predicts one token of the answer
    added: range = range(0)  # the positions that hold the answer's own tokens, and are not the prompt's
    spans: tuple[tuple[int, int], ...] = ()  # for a question: the first and last token of each possible answer

    @property
    def positions(self) -> slice:
        return slice(self.position, self.position + self.count)

    def prompt_positions(self, length: int) -> Ints:
        """Where the prompt's tokens are, in a pass of this length."""
        return np.array([position for position in range(length) if position not in self.added])


def read_logits(
    network: Any,
    tensors: Tensors,
    place: Place,
    probe: Probe = Call.output,
    shortcuts: Shortcuts = _NO_SHORTCUTS,
    *,
    gradients: bool = False,
    **options: Any,
) -> Tensor:
    """(texts, positions read, answers). The answers are the vocabulary, the classes or the spans."""
    first = next(tensors[name] for name in ("input_ids", "inputs_embeds", "pixel_values") if name in tensors)
    with (
        taking(shortcuts, tuple(first.shape[:2]), place.positions, probe) as tracked,
        probing(tracked, first_index=len(shortcuts.reused), gradients=gradients),
    ):
        output = forward(network, tensors, with_head=True, **options)
        if place.spans:  # a span's logit is that of its start plus that of its end
            starts, ends = np.transpose(place.spans)
            return (output.start_logits[:, starts] + output.end_logits[:, ends])[:, None]
        if output.logits.ndim == 2:  # one class for the whole input
            return output.logits[:, None]
        is_cut = output.logits.shape[1] == place.count
        return output.logits if is_cut else output.logits[:, place.positions]
