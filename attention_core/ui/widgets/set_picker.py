"""Choosing a set of texts, labelled or not, and saying which class each label means."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from attention_core import analysis
from attention_core.analysis.labelled.labels import guess_classes
from attention_core.analysis.scoring.answers import in_a_row
from attention_core.analysis.scoring.rows import Rows
from attention_core.errors import InputError
from attention_core.io.labelled import LabelledColumns
from attention_core.io.table_files import SUFFIXES
from attention_core.models.card import Card
from attention_core.phrases import phrase, say, say_count
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, Written, call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, table_choices

T = TypeVar("T")

MOST_ROWS = 100_000
_SEED = 0
_MOST_MENUS = 30  # labels that are matched by hand
_LEAVE_OUT = "out"
_MEANS = "means"  # `means.<label>` is the state's name for a label's class


@dataclass(frozen=True)
class PickedSet:
    whole: Call[pd.DataFrame]
    used: int

    @property
    def rows(self) -> Call[pd.DataFrame]:
        """Shuffled even if all are used, so that a job that is stopped has also seen a fair sample."""
        return call(pd.DataFrame.sample, self.whole, self.used, random_state=_SEED).run_in("here").named("rows")


def meanings() -> list[str]:
    """Their names in the page's state. They belong to one model and one file."""
    return [name for name in state.current().chosen if name.startswith(_MEANS)]


def pick_set(card: Card, usual_rows: int = MOST_ROWS, usual_set: str = "sample") -> PickedSet:
    """`usual_rows` is how many are used until the visitor asks for more."""
    sources = {"plain": say("Plain reviews"), "sample": say("Tricky reviews"), "upload": say("Your file")}
    line = controls.row()
    with line:
        choice = controls.segments("set", say("Texts"), sources, usual_set, resets=("rows", *meanings()))
    sample = call(analysis.sample_labelled, plain=choice == "plain").run_in("here")
    whole = _upload(card) if choice == "upload" else sample
    count = len(serving.answer(whole))
    with line:
        label = say("Rows to use, of {count:,}", count=count)
        used = controls.number("rows", label, 1, min(count, MOST_ROWS), usual_rows, width=170)
    if choice != "upload":
        prose.small(say("These reviews are model-written and model-labelled."))
    if used < count:
        counts = {"used": used, "count": count, "seed": _SEED}
        _tell(say("This is a random sample of {used:,} of the {count:,} rows (seed {seed}).", **counts))
    return PickedSet(whole, used)


def follow(work: Call[T], units: str, preview: Callable[[T], None], ask_first: str) -> T | None:
    """A job over the picked rows."""
    so_far = serving.follow(work, units, preview, ask_first=ask_first)
    if so_far.done and not so_far.is_finished:
        _tell(say("The rows were taken in a shuffled order (seed {seed}), so these are a random sample.", seed=_SEED))
    return so_far.result


def _tell(sentence: str) -> None:
    prose.small(sentence)
    exports().add_note(sentence)


def pick_meanings(card: Card, picked: PickedSet) -> dict[str, str | None] | None:
    """The `labels` argument, or None if every label is a class's name. Where it is not clear, the page ends here."""
    labels = serving.answer(call(_labels_in, picked.whole))
    if not labels:
        prose.halt(say("This needs labels. Choose a table with a column of them."))
    _take_over_numbered_meanings(card, picked)
    guesses, unnamed = guess_classes(labels, card.classes), _unnamed(labels, card)
    if not unnamed:
        return None
    if len(unnamed) > _MOST_MENUS:
        if None not in guesses.values():
            prose.small(say("The labels are read as the classes' numbers, counted from 0."))
            return {label: card.classes[guess] for label, guess in guesses.items() if guess is not None}
        raise InputError(
            phrase(
                "{count:,} labels are not names of classes, and at most {limit} can be matched here. "
                "Choose another column, or use the names: {classes}.",
                count=len(unnamed),
                limit=_MOST_MENUS,
                classes=in_a_row(card.classes),
            )
        )
    choices = {str(i): name for i, name in enumerate(card.classes)} | {_LEAVE_OUT: say("Leave these rows out")}
    chosen = {}
    with controls.row():
        for label in unnamed:
            name = f"{_MEANS}.{label}"
            guess, title = guesses[label], prose.literal(say("{label} means", label=prose.quoted(label[:40])))
            offered = choices if guess is not None else {"": say("Choose a class")} | choices
            chosen[label] = controls.menu(name, title, offered, "" if guess is None else str(guess), width=190)
    if "" in chosen.values():
        prose.halt(say("These labels are not the model's own names for its classes. Say which class each one means."))
    return {label: None if each == _LEAVE_OUT else choices[each] for label, each in chosen.items()}


def _take_over_numbered_meanings(card: Card, picked: PickedSet) -> None:
    """Older links number the labels of the file's first rows, as `means0`. They are read once, before those change."""
    page = state.current()
    if any(name[len(_MEANS) :].isdecimal() for name in meanings()):
        first_rows = call(pd.DataFrame.head, picked.whole, picked.used).run_in("each time")
        for number, label in enumerate(_unnamed(serving.answer(call(_labels_in, first_rows)), card)):
            if (old := f"{_MEANS}{number}") in page.chosen:
                page.chosen[f"{_MEANS}.{label}"] = page.chosen.pop(old)
                page.unclaimed.discard(old)


def _unnamed(labels: list[str], card: Card) -> list[str]:
    names = {name.casefold() for name in card.classes}
    return [label for label in labels if label.casefold() not in names]


def _labels_in(table: pd.DataFrame) -> list[str]:
    return Rows(table).distinct_labels


def _upload(card: Card) -> Call[pd.DataFrame]:
    stale = (*table_choices.names(), "rows", *meanings())
    file = controls.upload("set", say("A file with a text in each row"), SUFFIXES, stale)
    if file is None:
        prose.halt(say("Choose a table with a column of texts and one of labels, or a .txt file of lines."))

    def read(given: dict[str, object]) -> Call[pd.DataFrame]:
        return call(analysis.read_labelled, file.name, data=Written(file.data), **given)

    with controls.row():
        given: dict[str, object] = table_choices.pick(file)[0].given()
        layout: LabelledColumns = serving.answer(read(given)).attrs["layout"]
        if layout.headings:
            given |= _pick_columns(layout, card)
    picked = read(given)
    table = serving.answer(picked)
    layout = table.attrs["layout"]
    used = {say("Text"): layout.text, say("Second sentence"): layout.pair, say("Label"): layout.label}
    table_choices.tell_columns(layout.headings, used)
    first = " · ".join(str(cell)[:100] for cell in table.iloc[0] if cell is not None)
    prose.small(
        say_count(
            "{count:,} row, read as {encoding}: {first}",
            "{count:,} rows, read as {encoding}. The first: {first}",
            len(table),
            encoding=layout.encoding or "XLSX",
            first=prose.quoted(first),
        )
    )
    return picked


def _pick_columns(layout: LabelledColumns, card: Card) -> dict[str, object]:
    pick, headings = table_choices.pick_column, layout.headings
    return {
        "text": pick("text_column", say("Text column"), headings, layout.text, is_needed=True),
        "pair": pick("pair_column", say("Second sentence"), headings, layout.pair),
        "label": pick("label_column", say("Label column"), headings, layout.label, resets=meanings())
        if card.classes
        else None,
    }
