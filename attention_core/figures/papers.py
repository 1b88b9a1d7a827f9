"""The picture that `save` draws for a map, a trace or a table of heads."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from attention_core.attention import AttentionTrace
from attention_core.errors import InputError
from attention_core.figures.grid import GridFigure, Values
from attention_core.figures.scale import Scale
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


def as_grid(table: pd.DataFrame, column: str | None, title: str) -> GridFigure:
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
    scale = Scale.fitting("signed" if (numbers < 0).any() else "amount", numbers)
    note = say("Rows are layers and columns are heads, from 0.")
    if column == "effect":  # a table of parts says what each adds, and the others what a change to a head does
        scale = Scale.fitting("support" if "part" in table else "removal", numbers)
        note = sentences(note, say("Blue helps the answer, and red hinders it."))
    return GridFigure.of_heads("heads", title, numbers.shape, Values(numbers.ravel(), column, scale), note=note)
