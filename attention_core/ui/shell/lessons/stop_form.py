"""The fields of one stop: its title, note and question. Each change is handed on at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from attention_core.errors import InputError
from attention_core.figures.mask_painter import numbered_if_repeated
from attention_core.io import homework
from attention_core.io.lessons import MAX_CHOICES, MAX_TEXT, MAX_TITLE, Cell, Choice, Exercise, Number, Stop
from attention_core.phrases import said, say, say_as
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.shell.lessons import cells
from attention_core.ui.shell.lessons.sources import page_title
from attention_core.ui.visit import state
from attention_core.ui.visit.exports import Exports
from attention_core.ui.widgets import controls

_MOST_ROWS = 2000  # of a table, in a menu


@dataclass
class _Refused:
    choices: dict[str, str] = field(default_factory=dict)  # as typed, by the id of their stop


@dataclass(frozen=True)
class StopForm:
    stop: Stop
    change: Callable[[Callable[[Stop], Stop]], object]  # applies an edit to the stop as it is by then
    id: str  # of the stop, so that these fields are never another's

    def draw(self, offered: Exports | None = None) -> None:
        """A cell can be picked only on the stop's own page, which passes what it `offered`."""
        stop, question = self.stop, self.stop.question
        st.text_input(
            say("Title of the stop"), stop.title, MAX_TITLE, placeholder=page_title(stop.page), **self._of_stop("title")
        )
        hint = say("What should they look at, or try?")
        st.text_area(say("Note"), stop.note, 90, MAX_TEXT, placeholder=hint, **self._of_stop("note"))
        self._kind()
        if isinstance(question, Exercise):
            prose.small(question.text)
        elif question:
            st.text_input(say("The question"), question.text, MAX_TEXT, **self._of_question("text"))
            if isinstance(question, Choice):
                self._choices(question)
            else:
                self._number(question, offered)
            st.text_input(
                say("Explanation, shown after the answer"), question.why, MAX_TEXT, **self._of_question("why")
            )
            st.toggle(say("Hide the page's results until they answer"), question.covers, **self._of_question("covers"))
        if homework.can_vary(stop.page, stop.values):
            st.toggle(say("Give each student their own numbers"), stop.varies, **self._of_stop("varies"))

    def _kind(self) -> None:
        titles = {"NoneType": say("No question"), "Choice": say("Multiple choice"), "Number": say("Numeric answer")}
        kind = type(self.stop.question).__name__
        titles |= {kind: say("Exercise")} if isinstance(self.stop.question, Exercise) else {}

        def store(chosen: str) -> None:
            self.change(lambda stop: _with_kind(stop, chosen))

        st.segmented_control(
            say("Question"),
            list(titles),
            format_func=titles.__getitem__,
            default=kind,
            required=True,
            label_visibility="collapsed",
            **self._tied("kind", kind, store, tuple(titles)),
        )

    def _choices(self, question: Choice) -> None:
        refused = state.current().memory(_Refused).choices
        typed = refused.get(self.id, "\n".join(question.choices))

        def store(text: str) -> None:
            refused.pop(self.id, None)
            try:
                choices = _lines(text)
            except InputError:
                refused[self.id] = text
            else:
                self.change(lambda stop: _with_choices(stop, choices))

        st.text_area(say("Choices, one on each line"), typed, 90, **self._tied("choices", typed, store))
        try:
            _lines(typed)
        except InputError as refusal:
            st.error(prose.literal(str(refusal)))
        st.selectbox(
            say("The right choice"),
            range(len(question.choices)),
            question.right,
            format_func=question.choices.__getitem__,
            placeholder="",
            **self._of_question("right", question.choices),
        )

    def _number(self, question: Number, offered: Exports | None) -> None:
        if offered is not None:
            self._cell(question.cell, offered)
        elif question.cell:
            prose.small(say("The answer is a number on this stop's page. To see or change which, open the stop."))
        else:
            prose.small(say("Open the stop, press “Edit this stop”, and choose the number that is the answer."))
        tie = self._of_question("tolerance")
        st.number_input(say("Tolerance (±)"), 0.0, 1e12, float(question.tolerance), 0.01, "%g", **tie)

    def _cell(self, cell: Cell | None, offered: Exports) -> None:
        def pick_table(id: str | None) -> None:
            self._change_question(cell=None if id is None else Cell(id, 0, 0))

        titles = {id: said(offer.title) for id, offer in offered.tables.items()}
        table = cell.table if cell and cell.table in titles else None
        st.selectbox(
            say("Table that holds the answer"),
            list(titles),
            list(titles).index(table) if table else None,
            format_func=titles.__getitem__,
            placeholder=say("Choose a table of this page"),
            **self._tied("table", table, pick_table, tuple(titles)),
        )
        if cell is None or table is None:
            return
        found = cells.numbers(offered, table)
        rows = numbered_if_repeated(found.rows[:_MOST_ROWS])
        columns = dict(zip(found.columns, numbered_if_repeated(list(found.columns.values())), strict=True))
        with st.container(horizontal=True, wrap=False):
            self._side(say_as("of a table", "Row"), "row", dict(enumerate(rows)), cell.row)
            self._side(say_as("of a table", "Column"), "column", columns, cell.column)
        if (value := found.at(cell)) is None:
            prose.small(say("Choose a row and a column that hold a number."))
        else:
            prose.small(say("The answer here is {value}. It is computed again for each student.", value=number(value)))

    def _side(self, label: str, name: str, labels: dict[Any, str], chosen: int | str) -> None:
        def store(given: Any) -> None:
            self.change(lambda stop: _with_cell(stop, name, given))

        index = list(labels).index(chosen) if chosen in labels else None
        tie = self._tied(name, chosen, store, hash(tuple(labels.values())))
        st.selectbox(label, list(labels), index, format_func=labels.__getitem__, placeholder="", **tie)

    def _of_stop(self, name: str) -> dict[str, Any]:
        return self._tied(
            name, getattr(self.stop, name), lambda given: self.change(lambda old: replace(old, **{name: given}))
        )

    def _of_question(self, name: str, version: object = "") -> dict[str, Any]:
        value = getattr(self.stop.question, name)
        return self._tied(name, value, lambda given: self._change_question(**{name: given}), version)

    def _change_question(self, **values: Any) -> None:
        def edit(stop: Stop) -> Stop:
            fits = stop.question and values.keys() <= vars(stop.question).keys()  # its kind may just have changed
            return replace(stop, question=replace(stop.question, **values)) if stop.question and fits else stop

        self.change(edit)

    def _tied(self, name: str, value: object, store: Callable[[Any], Any], version: object = "") -> dict[str, Any]:
        return controls.tied(f"stop_form.{self.id}.{name}", value, store, version)


def _lines(text: str) -> tuple[str, ...]:
    choices = tuple(dict.fromkeys(line.strip() for line in text.splitlines() if line.strip()))
    if len(choices) > MAX_CHOICES or any(len(choice) > MAX_TITLE for choice in choices):
        raise InputError(
            say("Give at most {count} choices, of up to {length} characters each.", count=MAX_CHOICES, length=MAX_TITLE)
        )
    return choices


def _with_kind(stop: Stop, kind: str) -> Stop:
    """The words that both kinds have are kept."""
    old = stop.question
    words: dict[str, Any] = {"text": old.text, "why": old.why} if isinstance(old, Choice | Number) else {}
    kinds = {"NoneType": None, "Choice": Choice(**words), "Number": Number(**words)}
    return replace(stop, question=kinds.get(kind, old))


def _with_choices(stop: Stop, choices: tuple[str, ...]) -> Stop:
    """The right choice follows its words, or its line if that was reworded. Otherwise the author must say again."""
    old = stop.question
    if not isinstance(old, Choice):
        return stop
    right = old.right
    if right is not None and old.choices[right] in choices:
        right = choices.index(old.choices[right])
    elif right is not None and (len(choices) < len(old.choices) or choices[right] in old.choices):
        right = None
    return replace(stop, question=replace(old, choices=choices, right=right))


def _with_cell(stop: Stop, side: str, given: Any) -> Stop:
    old = stop.question
    if not isinstance(old, Number) or old.cell is None or given is None:
        return stop
    return replace(stop, question=replace(old, cell=replace(old.cell, **{side: given})))
