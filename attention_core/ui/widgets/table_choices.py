"""Setting by hand how an uploaded table is read. Each control opens on what was guessed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from attention_core.errors import InputError
from attention_core.io import prompts, table_files, text_files
from attention_core.io.saved_state import Upload
from attention_core.io.table_files import Choices, Layout
from attention_core.phrases import listed, said, say, say_as, sentences
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import call
from attention_core.ui.widgets import controls

_COLUMNS = ("column", *(f"{part}_column" for part in prompts.COLUMNS))
_IN_ORDER = ("encoding", "sheet", "delimiter", "first_row", "header", *_COLUMNS)  # each bears on those after it
_NONE = "none"
_DELIMITERS = {"comma": ",", "tab": "\t", "semicolon": ";", "bar": "|", "none": ""}
_LAST_FIRST_ROW = 10**6


def names(after: str = "") -> tuple[str, ...]:
    """The names in the page's state that a new file, or a change to `after`, makes stale."""
    return _IN_ORDER[_IN_ORDER.index(after) + 1 :] if after else _IN_ORDER


def pick_column(
    name: str,
    title: str,
    headings: Sequence[str],
    guess: int | None,
    *,
    is_needed: bool = False,
    resets: Sequence[str] = (),
) -> int | None:
    """A menu of a table's columns, which opens on the guess."""
    choices = {} if is_needed and guess is not None else {_NONE: say("None")}
    if state.latest(name, _NONE) == "":  # as in older experiment files
        choices[""] = say("By its heading")
    choices |= {str(i): f"{said(heading)} ({i + 1})" for i, heading in enumerate(headings)}
    chosen = controls.menu(name, title, choices, _NONE if guess is None else str(guess), resets=resets, width=160)
    return None if chosen == _NONE else int(chosen) if chosen else guess


def tell_columns(headings: Sequence[str], used: Mapping[str, int | None]) -> None:
    """Say what became of every column. `used` is by the title of each part."""
    if len(headings) < 2:
        return
    parts = [f"{title} = {prose.quoted(headings[place])}" for title, place in used.items() if place is not None]
    unused = [prose.quoted(heading) for place, heading in enumerate(headings) if place not in used.values()]
    prose.small(
        sentences(
            say("Columns read: {parts}.", parts=listed(parts)),
            say("Not used: {names}.", names=listed(unused)) if unused else "",
        )
    )


def layout_of(name: str, data: bytes, choices: Choices) -> Layout:
    return table_files.read_table(name, data, choices)[0]


def pick(file: Upload, describe: Callable[[str, bytes, Choices], Layout] = layout_of) -> tuple[Choices, Layout]:
    """Draw the controls that apply to this file. The choices hold only what differs from the guess."""
    suffix, choices = table_files.suffix_of(file.name), Choices()
    describing = cache(partial(call, describe, file.name, file.data))  # so that the file is hashed once

    def read() -> Layout:
        return serving.answer(describing(choices))

    def so_far() -> Layout:
        """The controls must come before any error, since one of them may be its remedy."""
        try:
            return read()
        except InputError:
            is_delimited = suffix in ("txt", "csv", "tsv")
            return Layout(Choices(delimiter="," if is_delimited else None, first_row=1 if is_delimited else None))

    if suffix != "xlsx":
        found = so_far().used.encoding or ""
        encodings = {name: name or say("Not found") for name in (found, *text_files.COMMON_ENCODINGS)}
        if (encoding := controls.menu("encoding", say("Encoding"), encodings, found, width=150)) != found:
            choices = replace(choices, encoding=encoding)
    elif len(sheets := so_far().sheets) > 1:
        menu = {name: name for name in sheets}
        if (sheet := controls.menu("sheet", say("Sheet"), menu, sheets[0], resets=names("sheet"), width=150)) != sheets[
            0
        ]:
            choices = replace(choices, sheet=sheet)
    if (guessed := so_far().used.delimiter) is not None and (delimiter := _pick_delimiter(guessed)) != guessed:
        choices = replace(choices, delimiter=delimiter)
    if line := so_far().used.first_row:
        label, stale = say("Starts at line"), names("first_row")
        if (
            first_row := controls.number("first_row", label, 1, _LAST_FIRST_ROW, line, resets=stale, width=130)
        ) != line:
            choices = replace(choices, first_row=first_row)
    if (is_header := so_far().used.has_header) is not None:
        has_header = controls.toggle("header", say("First row is a header"), is_header)
        choices = replace(choices, has_header=None if has_header == is_header else has_header)
    return choices, read()


def _pick_delimiter(guessed: str) -> str:
    titles = {
        "comma": say("Commas"),
        "tab": say("Tabs"),
        "semicolon": say("Semicolons"),
        "bar": say_as("the character |", "Bars"),
    }
    titles["none"] = say("Nothing")
    default = next((name for name, delimiter in _DELIMITERS.items() if delimiter == guessed), "own")
    if default == "own":
        titles["own"] = guessed
    chosen = controls.menu("delimiter", say("Cell separator"), titles, default, resets=names("delimiter"), width=140)
    return _DELIMITERS.get(chosen, guessed)
