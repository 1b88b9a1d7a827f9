"""A set of prompts, a row at a time, and its labels matched to a model's classes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from attention_core.analysis.answers import Names, in_a_row
from attention_core.errors import InputError
from attention_core.io.conllu import Skipped
from attention_core.io.prompts import Prompts, as_prompts
from attention_core.phrases import phrase


@dataclass(frozen=True)
class Row:
    number: int  # its line in a file, or else its place from 1
    text: str
    pair: str | None
    label: str | None
    target: str | int | None
    versus: str | int | None

    def skipped(self, reason: InputError | str) -> Skipped:
        return Skipped(self.number, str(reason), self.text[:200])


class Rows:
    def __init__(self, prompts: Prompts) -> None:
        table = as_prompts(prompts)
        self.skipped: Sequence[Skipped] = tuple(table.attrs["skipped"])
        self._numbers = (table.index + table.attrs["first_line"]).tolist()
        self._columns = {str(name): table[name].tolist() for name in table}
        self.labels = [label_text(each) for each in self._columns.get("label", [None] * len(table))]

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: int) -> Row:
        cells = {name: column[index] for name, column in self._columns.items()}
        pair = None if cells.get("pair") is None else str(cells["pair"])
        number = self._numbers[index]
        return Row(number, cells["text"], pair, self.labels[index], cells.get("target"), cells.get("versus"))

    @property
    def distinct_labels(self) -> list[str]:
        return sorted({label for label in self.labels if label is not None})


def label_text(label: object) -> str | None:
    """1, 1.0, "1.0" and " 1" are one label."""
    text = "" if label is None else str(label).strip()
    return (text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text) or None


def guess_classes(labels: Sequence[str], classes: Sequence[str]) -> dict[str, int | None]:
    """The class that each label names or numbers. None where that is not clear.

    Numbers count classes from 0 only if they all can. So 1 and 2, or −1 and 1, are never guessed for two classes,
    and neither are 1 and 2 for three, which may count from 1.
    """
    names = {name.casefold() for name in classes}
    numbers = [label for label in labels if label.lstrip("-").isdecimal()]
    in_range = all(label.isdecimal() and len(label) < 10 and int(label) < len(classes) for label in numbers)
    is_counting = in_range and ("0" in numbers or len(classes) == 2) and not any(map(str.isdecimal, names))
    guesses: dict[str, int | None] = dict.fromkeys(labels)
    for label in labels:
        if label.casefold() in names:
            guesses[label] = Names(classes)(label).id
        elif is_counting and label in numbers:
            guesses[label] = int(label)
    return guesses


def match_classes(rows: Rows, classes: Sequence[str], given: Mapping[Any, str | int | None] | None) -> dict[str, int]:
    """Each label's class. `given` says what some labels mean; None there leaves a label's rows out."""
    if not rows.distinct_labels:
        raise InputError(phrase("The set has no labels. Give it a column called label."))
    told = {label_text(label): meaning for label, meaning in (given or {}).items()}
    guesses = guess_classes([label for label in rows.distinct_labels if label not in told], classes)
    if unclear := [label for label, guess in guesses.items() if guess is None]:
        raise InputError(
            phrase(
                "It is not clear which class these labels mean: {labels}. The classes are {classes}. "
                "Say so with `labels`, as in labels={example}.",
                labels=in_a_row([label[:40] for label in unclear]),
                classes=in_a_row(classes),
                example={unclear[0][:40]: classes[0]},
            )
        )
    meanings = {**guesses, **{label: meaning for label, meaning in told.items() if label is not None}}
    return {label: Names(classes)(meaning).id for label, meaning in meanings.items() if meaning is not None}


def unlabelled(row: Row) -> InputError:
    return InputError(phrase("Its label stands for no class.") if row.label else phrase("It has no label."))
