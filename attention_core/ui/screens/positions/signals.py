"""Three position signals at work."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from attention_core import positions
from attention_core.experiments import order
from attention_core.experiments.kernel_demos import WORDS
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.figures.film import Cells, Dials, Film, Frame, Ribbons, Word
from attention_core.figures.frames import Frames
from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import UNIT, Scale
from attention_core.figures.table import Table
from attention_core.phrases import say, say_as
from attention_core.text.maps import map_of_matrix
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, at_once
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show

EQUATIONS = {
    "sinusoids": "xₚ + (sin pω₀, cos pω₀, sin pω₁, cos pω₁, …)",
    "rope": "Rₘ q · Rₙ k = q · Rₙ₋ₘ k",
    "alibi": "softmax(Q Kᵀ / √dₖ − m |i − j|) V",
}
_MOST_DIALS, _LAST_START, _REACH, _ALIBI_TOKENS = 8, 40, 24, 8


def sinusoids() -> None:
    picture = st.container()
    with controls.row():
        n = controls.slider("n", say_as("how many positions", "Positions"), 8, 128, 48, width=220)
        width = controls.steps("width", say("Width"), (8, 16, 32, 64), 32, width=220)
    making = at_once(positions.sinusoids, n, width)
    waves = serving.answer(making)
    likeness, pairs = order.likeness(waves), waves.reshape(n, -1, 2)[:, :_MOST_DIALS]

    def heatmap(id: str, title: str, values: np.ndarray, across: str, height: int) -> HeadFigure:
        shown, axes = map_of_matrix(values), (say("position"), across)
        return HeadFigure(
            id,
            title,
            shown,
            Scale("signed", -1, 1),
            say_as("the number in a cell", "value"),
            axis_titles=axes,
            height=height,
        )

    patterns = heatmap("patterns", say("The patterns"), waves, say("dimension"), 190)
    cosines = heatmap("likeness", say("Cosine between positions"), likeness, say("position"), 310)
    title = say("Pairs 0 to {last} of {pairs}, as clock hands", last=pairs.shape[1] - 1, pairs=width // 2)
    names = [str(pair) for pair in range(pairs.shape[1])]

    def frame(at: int) -> Frame:
        farthest = 0 if at >= n / 2 else n - 1
        sentence = say(
            "The pattern for position {at} has a cosine similarity of {near} to its neighbour's, and {far} to "
            "that of position {farthest}.",
            at=at,
            near=number(likeness[0, 1], 2),
            far=number(likeness[at, farthest], 2),
            farthest=farthest,
        )
        hands = Dials("hands", title, {"accent": pairs[at]}, names)
        return Frame(sentence, [hands, replace(patterns, pinned=(at, None))], [replace(cosines, pinned=(at, None))])

    captions = [say("Position {at}", at=at) for at in range(n)]
    player = Frames("position", say("Position"), range(n), captions, state.integer("position", 5, 0, n - 1), 0.2)
    film = Film("sinusoids", player, [frame(at) for at in range(n)], equation=EQUATIONS["sinusoids"])
    with picture:
        show.figure(film)
    _explain("sinusoids", making, positions.sinusoids)


def rope() -> None:
    picture = st.container()
    offset = controls.slider("offset", say("Distance from query to key"), 0, _REACH, 3, width=320)
    starts, start = range(_LAST_START + 1), state.integer("start", 2, 0, _LAST_START)
    turned, scores = order.turned_pairs(len(starts) + _REACH), order.scores_between(len(starts) + _REACH)
    rotated, added = scores.values()
    offsets = np.arange(_REACH + 1)
    across = Ruler(say("offset of the key"), span=(0, _REACH), ticks=range(0, _REACH + 1, 4))
    up = Ruler("", span=(min(0, rotated.min(), added.min()), added.max()))  # one axis for every frame

    def frame(at: int) -> Frame:
        q, k = turned[at], turned[at + offset]
        sentence = say(
            "At positions {query} and {key}, the score is {rotated} with RoPE and {added} with sinusoids. Move "
            "both tokens together, and RoPE's score stays the same.",
            query=at,
            key=at + offset,
            rotated=number(rotated[at, at + offset], 3),
            added=number(added[at, at + offset], 3),
        )
        title = say("q at {query} and k at {key}: each pair adds its cosine to the score", query=at, key=at + offset)
        dials = Dials("turned", title, {"query": q, "key": k}, [number(cosine, 2) for cosine in (q * k).sum(axis=1)])
        lines = [
            Line("RoPE", offsets, rotated[at, at + offsets]),
            Line(say("sinusoids added"), offsets, added[at, at + offsets]),
        ]
        description = say("The score of two equal vectors against the offset, for RoPE and for added sinusoids")
        curves = Curves("offsets", say("Score against offset"), description, across, up, lines, height=290)
        return Frame(sentence, [dials], [curves], offset)

    captions = [say("Position {at}", at=at) for at in starts]
    player = Frames("start", say("Move both tokens"), starts, captions, start, 0.2)
    with picture:
        show.figure(Film("rope", player, [frame(at) for at in starts], equation=EQUATIONS["rope"]))
    scoring = at_once(order.score_by_offset, start)
    exports().add_table("offsets", say("Score against offset"), serving.answer(scoring))
    _explain("rope", scoring, positions.rope)


def alibi() -> None:
    picture = st.container()
    heads = controls.slider("heads", say("Heads"), 1, 16, 8, resets=("head",), width=320)
    n, words, shown = _ALIBI_TOKENS, WORDS[:_ALIBI_TOKENS], state.integer("head", 0, 0, heads - 1)
    biasing = at_once(positions.alibi, n, heads)
    biases, slopes, trace = serving.answer(biasing), positions.alibi_slopes(heads), order.bias_alone(n, heads)

    def frame(head: int) -> Frame:
        weights = np.where(np.tri(n, dtype=bool), trace.weights[head], np.nan)
        sentence = say(
            "Head {head} subtracts {slope} from a score for each token of distance. If all scores start equal, "
            "the last token gives itself a weight of {own}, and the first token {first}.",
            head=head,
            slope=number(slopes[head], 4),
            own=number(weights[-1, -1], 3),
            first=number(weights[-1, 0], 3),
        )
        keys = [Word(word, j, "key", number(weights[-1, j], 2)) for j, word in enumerate(words)]
        looks = Ribbons(
            "looks", say("Where the last word looks"), keys, [Word(words[-1], n - 1, "query")], weights[-1:], n
        )
        bias = Table(
            "bias", say("Bias"), biases[head], words, words, say("is added to the scores"), Scale("signed", -6, 6)
        )
        note = say("from the bias alone, causal")
        table = Table("softmax", say("Weights"), weights, words, words, note, UNIT, masked_text="0")
        return Frame(sentence, [Cells(bias)], [looks, Cells(table, (range(n - 1, n), range(n)))])

    captions = [say("Head {head}", head=head) for head in range(heads)]
    player = Frames("head", say("Head"), range(heads), captions, shown, 0.8)
    film = Film("alibi", player, [frame(head) for head in range(heads)], equation=EQUATIONS["alibi"])
    with picture:
        show.figure(film)
    _explain("alibi", biasing[shown], positions.alibi)


def _explain(topic: str, result: Call[Any], function: Callable[..., object]) -> None:
    prose.lesson("positions", topic)
    show.code(result, function)
