"""Lining up different sentences, or different tokenizers' views of one sentence, word by word."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.text.axes import Axis
from attention_core.text.maps import HeadMap

NO_PARTNER = "∅"
_ROWS_AT_ONCE = 64  # whole maps of long texts would take half a gigabyte of float64
Slot = tuple[int | None, ...]  # for each text, the index of its word here, if it has one


@dataclass(frozen=True, eq=False)
class Comparison:
    """Maps on the same rows and columns. Where a text has no word, its label is ∅ and its cells are gaps."""

    maps: tuple[HeadMap, ...]

    def difference(self, first: int = 0, second: int = 1) -> HeadMap:
        """The second minus the first, wherever both have the two words."""
        a, b = self.maps[first], self.maps[second]
        labels = [
            x if x.casefold() == y.casefold() else f"{x} / {y}"
            for x, y in zip(a.rows.labels, b.rows.labels, strict=True)
        ]
        axis = Axis(
            tuple(labels),
            tuple(range(i, i + 1) for i in range(len(labels))),
            (True,) * len(labels),
            a.rows.resting,
            len(labels),
        )
        both = _present(a) & _present(b)
        shared, values = np.outer(both, both), np.zeros(a.values.shape, np.result_type(a.values, b.values))
        return HeadMap(np.subtract(b.values, a.values, out=values, where=shared), axis, axis, shared)

    def divergence(self, first: int = 0, second: int = 1) -> Floats:
        """Jensen-Shannon divergence for each row; NaN where a row has no partner or no weight."""
        a, b = self.maps[first].values, self.maps[second].values
        blocks = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(a), _ROWS_AT_ONCE)]
        return np.concatenate([jensen_shannon(a[rows], b[rows]) for rows in blocks])


def jensen_shannon(p: Floats, q: Floats) -> Floats:
    """In nats, along the last axis: 0 for equal rows and ln 2 for rows that share no key.

    Rows are first scaled to sum to 1. An empty row gives NaN.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        p, q = (np.asarray(x, np.float64) / np.sum(x, axis=-1, keepdims=True, dtype=np.float64) for x in (p, q))
        middle = (p + q) / 2
        halves = [np.where(x == 0, 0, x * np.log(x / middle)).sum(axis=-1) for x in (p, q)]
    return np.maximum((halves[0] + halves[1]) / 2, 0)


def align(axes: Sequence[Axis]) -> list[Slot]:
    """Equal words pair up in order, ignoring case. So do words that replace each other one for one."""
    slots: list[Slot] = []
    names: list[str] = []
    for count, axis in enumerate(axes):
        words = [label.casefold() for label in axis.labels]
        pairs: list[tuple[int | None, int | None]] = []
        for _, i1, i2, j1, j2 in SequenceMatcher(None, names, words, autojunk=False).get_opcodes():
            pairs += _paired(
                range(i1, i2), range(j1, j2), [_is_added(name) for name in names], [_is_added(word) for word in words]
            )
        slots = [(*((None,) * count if i is None else slots[i]), j) for i, j in pairs]
        names = [names[i] if i is not None else words[j or 0] for i, j in pairs]
    return slots


def aligned(maps: Sequence[HeadMap]) -> Comparison:
    slots = align([each.rows for each in maps])
    return Comparison(tuple(spread_out(each, [slot[i] for slot in slots]) for i, each in enumerate(maps)))


def spread_out(original: HeadMap, indices: Sequence[int | None]) -> HeadMap:
    old = original.rows
    slots = [slot for slot, index in enumerate(indices) if index is not None]
    words = [index for index in indices if index is not None]
    axis = Axis(
        tuple(NO_PARTNER if index is None else old.labels[index] for index in indices),
        tuple(range(0) if index is None else old.positions[index] for index in indices),
        (True,) * len(indices),
        tuple(index is None or old.resting[index] for index in indices),
        old.length,
    )
    shape, here, there = (len(indices), len(indices)), np.ix_(slots, slots), np.ix_(words, words)
    values, allowed = np.zeros(shape, original.values.dtype), np.zeros(shape, bool)
    values[here] = original.values[there]
    allowed[here] = True if original.allowed is None else original.allowed[there]
    return HeadMap(values, axis, axis, allowed, original.hidden_share)


def _paired(
    old: range, new: range, old_added: list[bool], new_added: list[bool]
) -> list[tuple[int | None, int | None]]:
    """Pair a block one for one if its words match in number. A special token never pairs with a word."""
    if [old_added[i] for i in old] == [new_added[j] for j in new]:
        return list(zip(old, new, strict=True))
    old_words, new_words = [i for i in old if not old_added[i]], [j for j in new if not new_added[j]]
    partners = dict(zip(old_words, new_words, strict=True)) if len(old_words) == len(new_words) else {}
    pairs: list[tuple[int | None, int | None]] = []
    waiting = list(new)
    for i in old:
        while i in partners and waiting[0] != partners[i]:
            pairs.append((None, waiting.pop(0)))
        pairs.append((i, waiting.pop(0) if i in partners else None))
    return pairs + [(None, j) for j in waiting]


def _is_added(label: str) -> bool:
    """Words never hold brackets, so these are tokens such as [CLS] and </s>."""
    return len(label) > 2 and label[0] + label[-1] in ("[]", "<>") and "mask" not in label


def _present(shown: HeadMap) -> Bools:
    return np.array([len(span) > 0 for span in shown.rows.positions])
