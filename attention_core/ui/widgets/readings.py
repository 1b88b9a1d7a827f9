"""The sentence that says what to look at, worked out from the numbers on screen.

views/web/shared/reading.js says the same during a gesture, from the same templates.
"""

import numpy as np

from attention_core.figures.readings import row_words
from attention_core.phrases import said
from attention_core.text.maps import HeadMap
from attention_core.text.numbers import number
from attention_core.ui.prose import quoted

_TIE = 1e-6  # relative: the rounding of float32


def of_row(shown: HeadMap, row: int | None, noun: str = "") -> str:
    """Where one query looks; with none chosen, the most telling one. `noun` stands for "weight"."""
    row = shown.telling_row() if row is None else row
    values, words = shown.values[row], row_words()
    allowed = np.ones(len(values), bool) if shown.allowed is None else shown.allowed[row]
    best = _tied_for_most(values, np.flatnonzero(allowed))
    after = _tied_for_most(values, np.setdiff1d(np.flatnonzero(allowed), best))
    if not values.any() or not best:
        kind = "none"
    elif len(best) > 2 and not after:
        kind = "all" if allowed.all() else "all_allowed"
    elif len(best) > 1:
        kind = {2: "two", 3: "three"}.get(len(best), "many")
    elif not after or not values[after[0]]:
        kind = "only"
    else:
        kind = {1: "then", 2: "then_two"}.get(len(after), "then_many")

    def key(column: int) -> str:
        return (
            words["itself"] if shown.rows is shown.columns and column == row else quoted(shown.columns.labels[column])
        )

    return words[kind].format(
        query=quoted(shown.rows.labels[row]),
        noun=said(noun) or words["noun"],
        most=_share(values[best[0]]) if best else "",
        next=_share(values[after[0]]) if after else "",
        count=len(best if len(best) > 1 else after),
        **dict(zip(("first", "second", "third"), map(key, best + after), strict=False)),
    )


def _tied_for_most(values: np.ndarray, columns: np.ndarray) -> list[int]:
    among = values[columns]
    return columns[np.isclose(among, among.max(), rtol=_TIE, atol=0)].tolist() if columns.size else []


def _share(value: float) -> str:
    return number(value, 3 if abs(value) >= 5e-4 else None)
