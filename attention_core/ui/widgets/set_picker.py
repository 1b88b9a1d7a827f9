"""Choosing a set of texts, labelled or not, and saying which class each label means."""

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
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call, Written, call
from attention_core.ui.widgets import controls, table_choices

MOST_ROWS = 100_000
_MOST_MENUS = 30  # labels that are matched by hand
_LEAVE_OUT = "out"
MEANINGS = tuple(f"means{i}" for i in range(_MOST_MENUS))  # the state's name for the class of each label, in order
_ABOUT_THE_FILE = (*table_choices.names(), "rows", *MEANINGS)


def pick_set(card: Card, first_rows: int = MOST_ROWS) -> Call[pd.DataFrame]:
    """`first_rows` is how many are used until the visitor asks for more."""
    sources = {"sample": say("Sample reviews"), "upload": say("Your file")}
    line = controls.row()
    with line:
        choice = controls.segments("set", say("Texts"), sources, "sample", resets=("rows", *MEANINGS))
    picked = _upload(card) if choice == "upload" else call(analysis.sample_labelled).run_in("here")
    count = len(serving.answer(picked))
    with line:
        label = say("First rows, of {count:,}", count=count)
        used = controls.number("rows", label, 1, min(count, MOST_ROWS), first_rows, width=170)
    if choice == "sample":
        prose.small(say("The sample is model-written and model-labelled, and some of it is meant to be hard."))
    return (picked if used == count else call(pd.DataFrame.head, picked, used).run_in("each time")).named("rows")


def pick_meanings(card: Card, picked: Call[pd.DataFrame]) -> dict[str, str | None] | None:
    """The `labels` argument, or None if every label is a class's name. Where it is not clear, the page ends here."""
    labels = serving.answer(call(_labels_in, picked))
    if not labels:
        prose.halt(say("This needs labels. Choose a table with a column of them."))
    guesses, names = guess_classes(labels, card.classes), {name.casefold() for name in card.classes}
    unnamed = [label for label in labels if label.casefold() not in names]
    if not unnamed:
        return None
    if len(unnamed) > _MOST_MENUS:
        if None not in guesses.values():
            prose.small(say("The labels are read as the classes' numbers, counted from 0."))
            return None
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
        for name, label in zip(MEANINGS, unnamed, strict=False):
            guess, title = guesses[label], prose.literal(say("{label} means", label=prose.quoted(label[:40])))
            offered = choices if guess is not None else {"": say("Choose a class")} | choices
            chosen[label] = controls.menu(name, title, offered, "" if guess is None else str(guess), width=190)
    if "" in chosen.values():
        prose.halt(say("These labels are not the model's own names for its classes. Say which class each one means."))
    return {label: None if each == _LEAVE_OUT else choices[each] for label, each in chosen.items()}


def _labels_in(table: pd.DataFrame) -> list[str]:
    return Rows(table).distinct_labels


def _upload(card: Card) -> Call[pd.DataFrame]:
    file = controls.upload("set", say("A file with a text in each row"), SUFFIXES, _ABOUT_THE_FILE)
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
        "label": pick("label_column", say("Label column"), headings, layout.label, resets=MEANINGS)
        if card.classes
        else None,
    }
