"""A class's marks for one lesson: whose records count, whether each answer is right, and what could not be checked."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Literal

from attention_core import languages
from attention_core.errors import InputError
from attention_core.experiments.exercises import EXERCISES
from attention_core.io import homework
from attention_core.io.handed_in import HandedIn, Reply, Unreadable
from attention_core.io.lessons import UNTITLED, Cell, Choice, Exercise, Lesson, Number, Stop
from attention_core.phrases import in_english, listed, phrase, said, speaking

if TYPE_CHECKING:
    import pandas as pd

MAX_RECORDS = 300
_MOST_WRONG = 3  # of the commonest wrong answers to a question
SWAPPED = phrase("row and column swapped")

Verdict = Literal["right", "wrong", "unanswered", "unchecked"]


@dataclass(frozen=True)
class Computed:
    value: float
    mirrored: float | None = None  # the cell across the diagonal, which is the commonest misreading


Compute = Callable[[Stop, Cell, int | None], Computed]  # for a seed; raises InputError with the reason if it cannot


@dataclass(frozen=True)
class Mark:
    verdict: Verdict
    given: str = ""
    right: str = ""
    remark: str = ""  # of a wrong answer, what it is counted as; of an unchecked one, why


@dataclass(frozen=True)
class Student:
    name: str  # or else their file's
    file: str
    seed: int | None
    marks: Sequence[Mark]  # one for each question

    def count(self, verdict: Verdict) -> int:
        return sum(mark.verdict == verdict for mark in self.marks)


@dataclass(frozen=True)
class Asked:
    stop: int  # from 1
    text: str
    marks: Sequence[Mark]  # one for each student

    def count(self, verdict: Verdict) -> int:
        return sum(mark.verdict == verdict for mark in self.marks)

    @property
    def share_right(self) -> float | None:
        """Of all the students, except those whose answer could not be checked. None if none could."""
        if self.count("unchecked") and not self.count("right") + self.count("wrong"):
            return None
        return self.count("right") / (len(self.marks) - self.count("unchecked")) if self.marks else None

    def remarks(self, verdict: Verdict) -> list[tuple[str, int]]:
        """The commonest first."""
        return Counter(mark.remark for mark in self.marks if mark.verdict == verdict).most_common(_MOST_WRONG)


@dataclass(frozen=True)
class Notice:
    file: str
    kind: Literal["unreadable", "other_lesson", "duplicate", "nameless", "same_name", "same_seed", "other_question"]
    text: str


@dataclass(frozen=True)
class Marks:
    title: str
    students: Sequence[Student]
    questions: Sequence[Asked]
    notices: Sequence[Notice]

    def by_student(self) -> pd.DataFrame:
        """A row for each student. `stop_3` is 1 if right, 0 if wrong or missing, and empty if unchecked."""
        import pandas as pd

        points = {"right": 1, "unchecked": None}
        columns: dict[str, object] = {
            "name": [each.name for each in self.students],
            "file": [each.file for each in self.students],
            "seed": pd.array([each.seed for each in self.students], "Int64"),
            "right": [each.count("right") for each in self.students],
            "out_of": [len(each.marks) for each in self.students],
            "unchecked": [each.count("unchecked") for each in self.students],
        }
        for asked in self.questions:
            columns[f"stop_{asked.stop}"] = pd.array([points.get(mark.verdict, 0) for mark in asked.marks], "Int64")
        for asked in self.questions:
            columns[f"stop_{asked.stop}_answer"] = [in_english(mark.given) for mark in asked.marks]
            columns[f"stop_{asked.stop}_right_answer"] = [in_english(mark.right) for mark in asked.marks]
        return pd.DataFrame(columns)

    def by_question(self) -> pd.DataFrame:
        import pandas as pd

        verdicts: list[Verdict] = ["right", "wrong", "unanswered", "unchecked"]
        rows = [
            (
                asked.stop,
                in_english(asked.text),
                asked.share_right,
                *map(asked.count, verdicts),
                "; ".join(f"{in_english(text)} ({count})" for text, count in asked.remarks("wrong")),
                " ".join(in_english(text) for text, _ in asked.remarks("unchecked")),
            )
            for asked in self.questions
        ]
        return pd.DataFrame(
            rows, columns=["stop", "question", "share_right", *verdicts, "commonest_wrong", "why_unchecked"]
        )

    def by_file(self) -> pd.DataFrame:
        """A row for each file that was left out, or that needs a look."""
        import pandas as pd

        rows = [(each.file, each.kind, in_english(each.text)) for each in self.notices]
        return pd.DataFrame(rows, columns=["file", "kind", "notice"])


def marks_of(
    lesson: Lesson, files: Sequence[HandedIn | Unreadable], compute: Compute, progress: Callable[[float], object]
) -> Marks:
    if len(files) > MAX_RECORDS:
        raise too_many(len(files))
    title, stops = lesson.title or UNTITLED, {number: stop for number, stop in enumerate(lesson.stops, 1) if stop.asked}
    if not stops:
        raise InputError(phrase("This lesson asks no questions, so there is nothing to mark."))
    notices = [Notice(each.file, "unreadable", each.why) for each in files if isinstance(each, Unreadable)]
    sheets = [_sheet(title, stops, each, notices) for each in files if isinstance(each, HandedIn)]
    kept = _one_for_each_student([sheet for sheet in sheets if sheet], notices)

    @cache
    def outcome(number: int, seed: int | None) -> Computed | str:
        question = stops[number].question
        assert isinstance(question, Number) and question.cell
        try:
            return compute(stops[number], question.cell, seed)
        except InputError as problem:
            return str(problem)

    students = []
    for index, (record, replies) in enumerate(kept):
        progress(index / len(kept))
        marks = [_mark(stop, replies.get(n), record.seed, partial(outcome, n)) for n, stop in stops.items()]
        students.append(Student(record.name or record.file, record.file, record.seed, marks))
    questions = [
        Asked(number, stop.asked.text, [student.marks[i] for student in students])
        for i, (number, stop) in enumerate(stops.items())
        if stop.asked
    ]
    return Marks(title, students, questions, notices)


def too_many(count: int) -> InputError:
    return InputError(phrase("That makes {count:,} files, and the limit is {limit}.", count=count, limit=MAX_RECORDS))


_Sheet = tuple[HandedIn, dict[int, Reply]]  # a record, and its replies by the stops of this lesson


def _sheet(title: str, stops: dict[int, Stop], record: HandedIn, notices: list[Notice]) -> _Sheet | None:
    """A reply belongs to the question with its words, wherever that stop has moved to."""
    titles, replies, strays = _in_every_language(title), {}, []
    wordings = {number: _in_every_language(stop.asked.text) for number, stop in stops.items() if stop.asked}
    for reply in record.replies:
        is_ours, words = _plain(reply.lesson) in titles, _plain(reply.question)
        # An exercise is recorded under the tour's title, whichever lesson asked it.
        fitting = [n for n in stops if words in wordings[n] and (is_ours or isinstance(stops[n].question, Exercise))]
        if reply.stop in fitting or len(fitting) == 1:
            replies[reply.stop if reply.stop in fitting else fitting[0]] = reply
        elif is_ours:
            strays.append(reply.stop)
    if record.replies and not replies and not strays:
        others = listed(list(dict.fromkeys(reply.lesson[:60] for reply in record.replies))[:5])
        text = phrase("Left out: it answers only other lessons ({titles}).", titles=others)
        notices.append(Notice(record.file, "other_lesson", text))
        return None
    if strays:
        text = phrase(
            "It answers questions that this lesson does not ask (its stops {stops}), and those are not counted. "
            "If you have reworded them, mark with the link that you sent.",
            stops=listed(map(str, strays[:10])),
        )
        notices.append(Notice(record.file, "other_question", text))
    return record, replies


def _one_for_each_student(sheets: list[_Sheet], notices: list[Notice]) -> list[_Sheet]:
    """A student is a name with a seed. Of their files, the one with the most answers counts. Sorted by name."""
    kept: list[_Sheet] = []
    for record, replies in sorted(sheets, key=lambda sheet: (not sheet[0].name, -len(sheet[1]))):
        same_name = [other for other, _ in kept if record.name and _plain(other.name) == _plain(record.name)]
        same_seed = [other for other, _ in kept if record.seed is not None and other.seed == record.seed]
        twins = [other for other in same_name if other.seed == record.seed] if record.name else same_seed
        if twins:
            text = phrase("Left out: the same student also handed in {file}, which is marked.", file=twins[0].file)
            notices.append(Notice(record.file, "duplicate", text))
            continue
        kept.append((record, replies))
        if not record.name:
            notices.append(
                Notice(record.file, "nameless", phrase("It has no name, so it is marked under the file's name."))
            )
        if same_name:
            text = phrase("It has the same name as {file}, but another seed. Both are marked.", file=same_name[0].file)
            notices.append(Notice(record.file, "same_name", text))
        if same_seed:
            text = phrase(
                "It has the same seed as {file}, so they shared a browser or one is a copy. Both are marked.",
                file=same_seed[0].file,
            )
            notices.append(Notice(record.file, "same_seed", text))
    return sorted(kept, key=lambda sheet: (not sheet[0].name, _plain(sheet[0].name).casefold(), sheet[0].file))


def _mark(stop: Stop, reply: Reply | None, seed: int | None, outcome: Callable[[int | None], Computed | str]) -> Mark:
    question = stop.question
    if reply is None:
        return Mark("unanswered")
    if isinstance(question, Choice):
        return _mark_choice(reply.given, question.choices, question.choices[question.right or 0])
    if isinstance(question, Exercise):
        choices = EXERCISES[question.name].choices
        return _mark_choice(reply.given, list(choices.values()), choices[_solution(question.name)])
    assert isinstance(question, Number)
    varies = stop.varies and homework.can_vary(stop.page, stop.values)
    seed = reply.seed if seed is None else seed
    if varies and seed is None:
        return Mark(
            "unchecked", reply.given, remark=phrase("The record has no seed, so its numbers cannot be drawn again.")
        )
    found = outcome(seed if varies else None)
    if isinstance(found, str):
        return Mark("unchecked", reply.given, remark=found)
    return _mark_number(reply.given, found, question.tolerance)


def _mark_choice(given: str, choices: Sequence[str], right: str) -> Mark:
    chosen = given if given in choices else None  # two choices may differ only in their spaces or their letters' width
    chosen = chosen or next((choice for choice in choices if _plain(given) in _in_every_language(choice)), None)
    if chosen is None:
        return Mark("unchecked", given, right, phrase("The answer is none of this question's choices."))
    chosen = choices[choices.index(chosen)]
    return Mark("right" if chosen == right else "wrong", chosen, right, chosen)


def _mark_number(given: str, found: Computed, tolerance: float) -> Mark:
    right = f"{found.value + 0:.6g}"
    try:
        value = homework.read_answer(given)
    except InputError:
        return Mark("wrong", given, right, given)
    if homework.is_within(value, found.value, tolerance):
        return Mark("right", given, right)
    is_swapped = found.mirrored is not None and homework.is_within(value, found.mirrored, tolerance)
    return Mark("wrong", given, right, SWAPPED if is_swapped else f"{value + 0:.4g}")


@cache
def _solution(exercise: str) -> str:
    return EXERCISES[exercise].solve()[0]


def _in_every_language(text: str) -> set[str]:
    """Our own words are recorded in the student's language."""
    found = set()
    for code in languages.codes():
        with speaking(code):
            found.add(_plain(said(text)))
    return found


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())
