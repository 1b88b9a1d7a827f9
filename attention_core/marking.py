"""Mark the records that students hand in. Each number is computed again, from the lesson and the student's seed."""

from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from attention_core.errors import InputError
from attention_core.io import homework, text_files
from attention_core.io.handed_in import HandedIn, Unreadable, read_record
from attention_core.io.lesson_files import read_lesson
from attention_core.io.lessons import Cell, Lesson, Stop
from attention_core.io.marks import Computed, Marks, marks_of
from attention_core.phrases import listed, phrase
from attention_core.ui import unseen
from attention_core.ui.shell.lessons import sources
from attention_core.ui.shell.lessons.built_in import BUILT_IN


def mark(
    lesson: Lesson | str | Path,
    records: Iterable[str | Path | HandedIn | Unreadable],
    progress: Callable[[float], object] = lambda done: None,
) -> Marks:
    """`lesson` is the link that was sent, a lesson's file, or a built-in lesson's name. `records` are files.

    A record's own verdicts are never read. `progress` hears what share of the work is done.
    """
    if isinstance(records, str | Path):
        raise InputError(phrase("Give the records as a list of files."))
    done = 0.0

    def note_progress(share: float) -> None:
        nonlocal done
        progress(done := share)

    def compute(stop: Stop, cell: Cell, seed: int | None) -> Computed:
        if stop.uploads:
            raise InputError(phrase("This stop needs the author's file {names}.", names=listed(stop.uploads)))
        values = stop.values if seed is None else homework.own_values(stop.page, stop.values, seed)
        return unseen.computed(stop.page, values, cell, lambda: progress(done))

    return marks_of(_lesson(lesson), list(map(_record, records)), compute, note_progress)


def _lesson(given: Lesson | str | Path) -> Lesson:
    if isinstance(given, Lesson):
        return given
    if isinstance(given, str) and (given in BUILT_IN or "lesson=" in given):
        (value, *_) = parse_qs(urlsplit(given).query).get("lesson", [given])
        return sources.find(value).lesson
    return read_lesson(text_files.read_bytes(given), sources.STOPPING_PAGES)


def _record(given: str | Path | HandedIn | Unreadable) -> HandedIn | Unreadable:
    return read_record(Path(given).name, text_files.read_bytes(given)) if isinstance(given, str | Path) else given
