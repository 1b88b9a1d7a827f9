"""The picture that `save` draws for a map, a trace or a table of heads."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace
from attention_core.errors import InputError
from attention_core.figures.grid import GridFigure, Values
from attention_core.figures.scale import DIVERGING, Scale, Scheme
from attention_core.phrases import say, sentences
from attention_core.text.maps import HeadMap, map_of_trace

_MOST_HEADS = 16_384


def as_map(shown: object, tokens: Iterable[object] | None) -> HeadMap:
    if isinstance(shown, HeadMap):
        return shown
    if not isinstance(shown, AttentionTrace):
        raise InputError(
            say(
                "A {type} cannot be drawn. Pass `analysis.head_map(run, layer, head)`, a trace or a table of heads.",
                type=type(shown).__name__,
            )
        )
    if shown.weights.ndim != 2:
        raise InputError(say("The trace has weights of shape {shape}. Pass one head's.", shape=shown.weights.shape))
    n, m = shown.weights.shape
    labels = [str(each) for each in (range(n) if tokens is None else tokens)]
    if len(labels) != n:
        raise InputError(
            say("There are {labels} tokens for {count} queries. Give one each.", labels=len(labels), count=n)
        )
    return map_of_trace(shown, labels, None if n == m else [str(position) for position in range(m)])


def as_grid(table: pd.DataFrame, column: str | None, title: str, ends: tuple[float, float] | None = None) -> GridFigure:
    """Heads that the table lacks are left blank, and so are the other parts that `direct_effects` lists."""
    numeric = [str(name) for name in table.select_dtypes("number") if name not in ("layer", "head")]
    column = column or ("effect" if "effect" in numeric else next(iter(numeric), ""))
    if not {"layer", "head"} <= set(table) or column not in numeric:
        raise InputError(
            say(
                "The table needs the columns layer, head and one of numbers to draw. It has: {columns}.",
                columns=", ".join(map(str, table)),
            )
        )
    places = table[["layer", "head"]].apply(pd.to_numeric, errors="coerce").astype(float)
    is_head = (places >= 0).all(axis=1).to_numpy()
    if not is_head.any() or places[is_head].duplicated().any() or (places.max() + 1).prod() > _MOST_HEADS:
        raise InputError(say("The table must have one row for a head, counted from 0. Filter it, or take a mean."))
    layers, heads = places[is_head].to_numpy(int).T
    numbers = np.full((layers.max() + 1, heads.max() + 1), np.nan)
    numbers[layers, heads] = table[column].to_numpy(float, na_value=np.nan)[is_head]
    scheme: Scheme = "amount"
    note = say("Rows are layers and columns are heads, from 0.")
    if column == "effect":  # a table of parts says what each adds, and the others what a change to a head does
        scheme = "support" if "part" in table else "removal"
        note = sentences(note, say("Blue helps the answer, and red hinders it."))
    values = Values(numbers.ravel(), column, scale_for(scheme, numbers, ends))
    return GridFigure.of_heads("heads", title, numbers.shape, values, note=note)


def scale_for(scheme: Scheme, values: Floats, ends: tuple[float, float] | None) -> Scale:
    """Negative values, or a range that allows for them, take two colours with 0 between."""
    if ends is not None and not (np.shape(ends) == (2,) and all(map(_is_number, ends)) and ends[0] < ends[1]):
        raise InputError(say("Give colour_range as two numbers, the lower first, as in (0, 1)."))
    if scheme not in DIVERGING and ((values < 0).any() or (ends is not None and ends[0] < 0)):
        scheme = "signed"
    if ends is None:
        return Scale.fitting(scheme, values)
    if scheme in DIVERGING and ends[0] != -ends[1]:
        raise InputError(say("These values can have either sign, so centre colour_range on 0, as in (-1, 1)."))
    return Scale(scheme, float(ends[0]), float(ends[1]))


def check_size(width: float | None, font_size: float | None) -> None:
    for name, size, least, most in (("width", width, 72, 2000), ("font_size", font_size, 4, 72)):
        if size is not None and not (_is_number(size) and least <= size <= most):
            raise InputError(
                say("Give {name} in points, from {least} to {most}. An inch is 72.", name=name, least=least, most=most)
            )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)
