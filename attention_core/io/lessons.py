"""A lesson: a row of stops. A stop is a page in a given state, with a note and perhaps a question."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from attention_core.experiments.exercises import EXERCISES
from attention_core.phrases import phrase, said, say

if TYPE_CHECKING:
    import pandas as pd

MAX_STOPS, MAX_CHOICES = 40, 6
MAX_TITLE, MAX_TEXT = 120, 1000  # characters: of a title or a choice, and of a note, question or explanation
UNTITLED = phrase("A lesson with no title")  # records name such a lesson by this


@dataclass(frozen=True)
class Choice:
    """A question with one right choice."""

    text: str = ""
    choices: tuple[str, ...] = ()
    right: int | None = None
    why: str = ""
    covers: bool = False  # the page's results stay covered until it is answered


@dataclass(frozen=True)
class Cell:
    """A place in a table that a page offers under Export."""

    table: str  # its stable id
    row: int
    column: int | str  # a position in a matrix, or a name in any other table


@dataclass(frozen=True)
class Number:
    """A question whose answer is whatever the page computes for a cell."""

    text: str = ""
    cell: Cell | None = None
    tolerance: float = 0.01
    why: str = ""
    covers: bool = False


@dataclass(frozen=True)
class Exercise:
    """One of `EXERCISES`, which works out its own answer."""

    name: str
    then: Mapping[str, str] = field(default_factory=dict)  # the values that make the page show that answer

    @property
    def text(self) -> str:
        return EXERCISES[self.name].question


Question = Choice | Number | Exercise


@dataclass(frozen=True)
class Stop:
    title: str
    page: str
    values: Mapping[str, str] = field(default_factory=dict)
    note: str = ""
    question: Question | None = None
    varies: bool = False  # each student gets numbers of their own

    @property
    def uploads(self) -> list[str]:
        """The names of the files that the view needs. A lesson does not carry them."""
        return [value.partition("/")[2] for name, value in self.values.items() if name.startswith("upload.")]

    @property
    def asked(self) -> Question | None:
        """The question, once its author has finished it."""
        return None if self.lack else self.question

    @property
    def lack(self) -> str:
        """What the question still needs, as a sentence."""
        match self.question:
            case Choice(text) | Number(text) if not text.strip():
                return say("Write the question.")
            case Choice(choices=choices) if len(choices) < 2:
                return say("Give at least two choices.")
            case Choice(right=None):
                return say("Say which choice is right.")
            case Number(cell=None):
                return say("Choose the table, row and column that hold the answer.")
        return ""


@dataclass(frozen=True)
class Lesson:
    title: str = ""
    stops: tuple[Stop, ...] = ()


def outline(lesson: Lesson) -> pd.DataFrame:
    """A row for each stop."""
    import pandas as pd

    rows = [
        (number, said(stop.title), stop.page, stop.note, said(stop.asked.text) if stop.asked else "")
        for number, stop in enumerate(lesson.stops, 1)
    ]
    return pd.DataFrame(rows, columns=["stop", "title", "page", "note", "question"])
