"""A formula's scores, with the mask put back on top. The lab and real models both come through `rescored`."""

import math
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from attention_core.attention import AttentionTrace, attend, softmax
from attention_core.errors import InputError
from attention_core.formulas.parsing import parse
from attention_core.formulas.tree import evaluate
from attention_core.masks import Mask
from attention_core.phrases import phrase


def rescored(
    formula: str,
    scores: Any,
    allowed: Any,
    *,
    head: Any = 0,
    heads: int = 1,
    layer: int = 0,
    length: int | None = None,
    library: ModuleType = np,
) -> Any:
    """What the softmax sees: the formula where a key is `allowed`, and -inf elsewhere, whatever the formula says.

    `scores` (..., n, m) are arrays of `library`, numpy or torch. The queries are the last n of the m positions.
    `length` is m, unless these are only the first keys of the text.
    """
    n, m = scores.shape[-2:]
    positions = {"query": np.arange(m - n, m)[:, None], "key": np.arange(m)}
    values = {"score": scores, "head": head, "heads": heads, "layer": layer, "length": length or m} | positions
    with np.errstate(all="ignore"):  # reported just below, and only where it matters
        changed = library.broadcast_to(evaluate(parse(formula), values, library), scores.shape)
    logits = library.where(allowed, changed, -math.inf)
    if not (logits < math.inf).all():
        cell = library.argwhere(~(logits < math.inf))[0].tolist()
        raise InputError(
            phrase(
                "The formula gives {value} for query {query} and key {key}. Look for a division by 0, the log or root "
                "of a negative number, 0 * inf, or a result that is too large. Only -inf, which blocks a key, may be "
                "infinite.",
                value=logits[tuple(cell)].item(),
                query=cell[-2] + m - n,
                key=cell[-1],
            )
        )
    return logits


def rescored_attention(
    formula: str,
    q: ArrayLike,
    k: ArrayLike,
    v: ArrayLike,
    mask: Mask | ArrayLike | None = None,
    *,
    head: int = 0,
    heads: int = 1,
    layer: int = 0,
) -> AttentionTrace:
    """`attend`, with the formula between the scaled scores and the softmax."""
    trace = attend(q, k, v, mask)
    logits = rescored(formula, trace.scaled, trace.allowed, head=head, heads=heads, layer=layer)
    weights = softmax(logits)
    return replace(trace, logits=logits, weights=weights, output=weights @ trace.v)
