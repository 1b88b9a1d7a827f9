"""The sentence that says what to look at, worked out from the numbers on screen."""

import numpy as np

from attention_core.experiments.projection import Change
from attention_core.text.maps import HeadMap
from attention_core.ui.prose import quoted


def of_row(shown: HeadMap, row: int | None, noun: str = "weight") -> str:
    """Where one query looks; with none chosen, the most telling one."""
    row = shown.telling_row() if row is None else row
    query, values = quoted(shown.rows.labels[row]), shown.values[row]
    if not values.any():
        return f"{query} has no key that it may look at, so its weights and its output are all zero."
    first, *others = np.argsort(-values, kind="stable")[:2]

    def key(column: int) -> str:
        return "itself" if shown.rows is shown.columns and column == row else quoted(shown.columns.labels[column])

    if others and np.isclose(values[first], values[others[0]], rtol=1e-9):
        return f"{query} gives its largest {noun}, {values[first]:.3f}, to both {key(first)} and {key(others[0])}."
    then = f", then {key(others[0])} ({values[others[0]]:.3f})" if others and values[others[0]] else ""
    return f"{query} gives most {noun} to {key(first)} ({values[first]:.3f}){then}."


def of_change(change: Change) -> str:
    def listed(names: list[str]) -> str:
        names = [name if name[0].isupper() else f"the {name}" for name in names]
        return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

    moved, stayed = change.results(changed=True), change.results(changed=False)
    effects = [f"{listed(moved)} changed"] if moved else []
    effects += [f"{listed(stayed)} stayed the same"] if stayed else []
    return f"You edited {listed(change.edited)}: {'; '.join(effects)}."
