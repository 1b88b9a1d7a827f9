"""Numbers that differ for each student, and the number that a student types."""

import zlib
from collections.abc import Mapping

import numpy as np

from attention_core.errors import InputError
from attention_core.io import links
from attention_core.io.matrices import parse_cells, to_cells
from attention_core.phrases import phrase

MAX_SEED = 999_999  # short enough to read out
# What a student's seed replaces on each page. A real model's input is left alone, so that a class shares one run.
_VARIED = {
    "hand_lab": ("x", "q", "k", "v"),
    "projection_lab": ("x",),
    "masks": ("scores", "seed"),
    "modern_attention": ("seed",),
    **dict.fromkeys(("scaling", "multi_head", "positions", "efficient_attention", "training"), ("seed",)),
}
_DRAWS = 10  # to find a matrix whose rows all differ, which a tall one may not have
_AS_TYPED_IN_JAPANESE = str.maketrans("ー。％", "-.%")  # what the minus and point keys give


def can_vary(page: str, values: Mapping[str, str]) -> bool:
    return any(name in values for name in _VARIED.get(page, ()))


def own_values(page: str, values: Mapping[str, str], seed: int) -> dict[str, str]:
    """A stop's values for the student with this seed. Stops that share a matrix still share it afterwards.

    Handed-in records rely on these draws, so they use NumPy's frozen generator and must never change.
    """
    own = {name: text for name, text in values.items() if name != "before"}  # the author's last edit
    for name in own.keys() & _VARIED.get(page, ()):
        random = np.random.RandomState([seed, zlib.crc32(f"{name}={own[name]}".encode())])
        own[name] = str(random.randint(MAX_SEED)) if name == "seed" else _like(own[name], random)
    return own


def read_answer(text: str) -> float:
    """One number as people type it: 0.4, 0,4, 2/5, 40% or in full-width digits."""
    typed = text.translate(_AS_TYPED_IN_JAPANESE).strip()
    try:
        value = parse_cells([[typed.removesuffix("%")]], "").item()
    except InputError:
        raise InputError(phrase("Type one number, such as 0.25, 1/4 or -2, with no thousands mark.")) from None
    return value / 100 if typed.endswith("%") else value


def is_within(given: float, computed: float, tolerance: float) -> bool:
    return abs(given - computed) <= tolerance + 1e-9 * max(abs(computed), 1)  # 0.3 is within 0.1 of 0.4


def _like(grid: str, random: np.random.RandomState) -> str:
    """A matrix of the same shape and about the same size, that is as easy to work with by hand."""
    try:
        matrix = parse_cells(links.split_grid(grid), "")
    except InputError:
        return grid  # the page will name the cell
    largest = min(np.abs(matrix).max(), 1000)
    step = next((each for each in (1, 0.5) if not (matrix % each).any()), 0.1 if largest >= 0.5 else 0.01)
    most = max(round(largest / step), 2)
    for _ in range(_DRAWS):
        steps = random.normal(0, most / 2, matrix.shape).round().clip(-most, most)  # large ones saturate the softmax
        steps[~steps.any(axis=1), 0] = 1  # a zero vector has no direction to draw
        if len(np.unique(steps, axis=0)) == len(steps):
            break
    return links.join_grid(to_cells((steps * step).round(2)))
