"""A set's labels, matched to a model's classes."""

from collections.abc import Mapping, Sequence
from typing import Any

from attention_core.analysis.scoring.answers import Names, in_a_row
from attention_core.analysis.scoring.rows import Row, Rows, label_text
from attention_core.errors import InputError
from attention_core.phrases import phrase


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
