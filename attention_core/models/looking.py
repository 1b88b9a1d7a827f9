"""Where the words of a run looked in its picture. NumPy only."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.figures.looks import Looks
from attention_core.models.card import Card, Head
from attention_core.models.catalogue import CATALOGUE
from attention_core.models.layers import Stack
from attention_core.phrases import phrase
from attention_core.text.picture import Picture, PictureTokens


class Recorded(Protocol):
    """What is needed here of a `Run`, which draws its own view with these functions."""

    @property
    def card(self) -> Card: ...
    @property
    def picture(self) -> Picture | None: ...
    @property
    def seen(self) -> PictureTokens | None: ...
    def stack(self) -> Stack: ...


def no_picture() -> InputError:
    return InputError(phrase('There is no picture here. Give one, as in `Prompt("What is this?", image="photo.png")`.'))


def picture_in(run: Recorded) -> PictureTokens:
    """A picture among words, or the one that a vision transformer read alone."""
    if run.seen is not None:
        return run.seen
    if run.card.modality != "image" or run.picture is None:
        raise no_picture()
    grid = run.picture.first_key + np.arange(np.prod(run.picture.grid)).reshape(run.picture.grid)
    return PictureTokens(run.picture.pixels, (grid,))


def has_answer(run: Recorded) -> bool:
    tokens = run.stack().keys
    return tokens.boundary is not None and not all(tokens.special[tokens.boundary :])


def has_words(run: Recorded) -> bool:
    """Whether any comes after the picture."""
    return not all(run.stack().keys.special[picture_in(run).positions[-1] + 1 :])


def words_about(run: Recorded) -> tuple[list[str], list[range]]:
    """The answer's words, each with the queries that wrote it: one position before each of its tokens.

    With no answer, they are the prompt's words after the picture, each with its own positions.
    """
    tokens, is_written = run.stack().keys, has_answer(run)
    start = (tokens.boundary or 0) if is_written else picture_in(run).positions[-1] + 1
    found = [
        (word, range(at.start - is_written, at.stop - is_written))
        for word, at in zip(tokens.words, tokens.word_positions, strict=True)
        if at.start >= start and not tokens.special[at.start]
    ]
    if not found:
        raise InputError(phrase("No word comes after the picture, so none can look at it. Add a question."))
    return [word for word, _ in found], [queries for _, queries in found]


def weights_on_picture(run: Recorded, queries: Sequence[range]) -> Floats:
    """(layers, heads, words, rows, columns). A word's weights are the mean over its queries."""
    picture, (layers, heads) = picture_in(run), run.card.shape()
    rows = slice(queries[0].start, queries[-1].stop)
    averaging = np.array([[(row in each) / len(each) for row in range(rows.start, rows.stop)] for each in queries])
    found = np.zeros((layers, heads, len(queries), *picture.shape), np.float32)
    for layer, head in run.card.heads():
        found[layer, head] = picture.spread(averaging @ run.stack().layers[layer].weights(head, rows))
    return found


def known_finders(name: str) -> tuple[Head, ...]:
    """The heads that find things, if this is a model of the menu, for which they have been measured."""
    return CATALOGUE[name].finders if name in CATALOGUE else ()


def looks_of(run: Recorded) -> Looks:
    words, queries = words_about(run)
    return Looks(
        picture_in(run).pixels, words, weights_on_picture(run, queries), has_answer(run), run.card.empty_layers
    )
