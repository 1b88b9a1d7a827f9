"""A sentence's way through a model, from its tokens to the answer, kept small enough to cache and to send."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.scoring.answers import Answer
from attention_core.analysis.scoring.scores import Score
from attention_core.analysis.stream.direct_effects import extremes, score_weights
from attention_core.analysis.stream.lens import likeliest
from attention_core.analysis.stream.sentence import Reading, Sentence, read, readable
from attention_core.arrays import Floats
from attention_core.text.tokens import Tokens

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.hooks.reading.all_stages import Followed
    from attention_core.models.hooks.reading.stream import Parts
    from attention_core.models.model import Model

STRIP = 8  # numbers that are kept of each vector
_ANSWERS = 10


@dataclass(frozen=True, eq=False)
class Journey:
    tokens: Tokens
    window: range
    answer_at: int
    has_blank: bool
    expected: int | None  # the token that the answer has there. It is always among `answers`
    logits: Floats
    answers: tuple[Answer, ...]  # the likeliest first
    weights: Floats  # (layers, heads, window, window + 1); the last column is all the keys outside the window
    strips: Mapping[str, Floats]  # each (..., window, STRIP): the first numbers of the vectors at each stage
    leaving: Tensor  # (layers, window + 1, width), for the lens; the last row is where the answer is read
    parts: Parts | None  # of that row, if they sum to the logits

    @property
    def labels(self) -> tuple[str, ...]:
        return self.tokens.labels[self.window.start : self.window.stop]


@dataclass(frozen=True, eq=False)
class Lens:
    """The likeliest answer after each block."""

    positions: tuple[int, ...]
    ids: np.ndarray  # (layers, positions)
    labels: list[list[str]]
    probabilities: Floats


def follow(model: Model, sentence: Sentence) -> Journey:
    """One pass. It keeps the logits of one position, and the vectors of one window."""
    from attention_core.models.hooks.passes import to_numpy
    from attention_core.models.hooks.reading.stream import parts_of

    reading, seen = run_through(model, sentence)
    stream, heads = seen.stream, model.card.shape()[1]
    vectors = {
        "word": seen.words,
        "position": seen.positions,
        "entering": stream.entering,
        "q": seen.q,
        "k": seen.k,
        "v": seen.v,
        "mixed": stream.heads.unflatten(-1, (heads, -1)).transpose(1, 2),
        "middle": stream.entering + stream.attention,
        "neurons": seen.neurons,
        "leaving": stream.leaving,
    }
    logits = stream.logits[0]
    best = logits.topk(min(_ANSWERS, len(logits))).indices.tolist()
    if reading.expected not in (None, *best):
        best[-1] = reading.expected
    return Journey(
        reading.encoded.tokens,
        reading.window,
        reading.answer_at,
        reading.has_blank,
        reading.expected,
        logits=to_numpy(logits).copy(),
        answers=tuple(Answer(index, readable(model, index, sentence.unfinished)) for index in best),
        weights=to_numpy(seen.weights[:, :, :-1]),
        strips={name: to_numpy(each[..., :-1, :STRIP]).copy() for name, each in vectors.items() if each is not None},
        leaving=stream.leaving,
        parts=None if model.card.parts_limitation else parts_of(model.sites, stream, heads, row=-1),
    )


def run_through(model: Model, sentence: Sentence, whole_layer: int | None = None) -> tuple[Reading, Followed]:
    from attention_core.models.hooks.reading.all_stages import follow_pass

    model.card.require_stream()
    for head in sentence.off:
        model.card.check_head(*head)
    reading = read(model, sentence)
    tensors, window, answer_at = reading.encoded.tensors, reading.window, reading.answer_at
    return reading, follow_pass(model.network, model.sites, tensors, window, answer_at, sentence.off, whole_layer)


def lens_of(model: Model, journey: Journey) -> Lens:
    """At each token of the window. A classifier is read only where it reads itself."""
    is_classifier = model.card.task == "classify"
    streams = journey.leaving[:, -1:] if is_classifier else journey.leaving[:, :-1]
    ids, probabilities = (each[..., 0] for each in likeliest(model, list(streams), top=1))
    names = {index: readable(model, index) for index in np.unique(ids).tolist()}
    positions = (journey.answer_at,) if is_classifier else tuple(journey.window)
    return Lens(positions, ids, [[names[index] for index in row] for row in ids.tolist()], probabilities)


def direct_effects_of(model: Model, journey: Journey, target: int, versus: int | None = None) -> Floats:
    """As `direct_effects`, in the order of its rows, with no further pass."""
    from attention_core.models.hooks.reading.stream import effects_on

    assert journey.parts is not None
    logits = journey.leaving.new_tensor(journey.logits)
    score = Score("centred_logit", [target], [] if versus is None else [versus])
    weights = logits.new_tensor(score_weights(score, 0, len(logits)))
    return effects_on(model.sites, journey.parts, logits, weights[None])[0].cpu().double().numpy()


def head_writes_of(model: Model, journey: Journey, layer: int, head: int, top: int) -> pd.DataFrame:
    """As `head_writes`, with no further pass."""
    from attention_core.models.hooks.reading.stream import effects_of

    assert journey.parts is not None
    logits = journey.leaving.new_tensor(journey.logits)
    return extremes(
        model, effects_of(model.sites, journey.parts.heads[layer, head][None], logits)[0].cpu().numpy(), top
    )
