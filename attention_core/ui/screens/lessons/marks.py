"""Marking homework: the teacher drops in the records that were handed in, and sees how the class did."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import streamlit as st
from streamlit.typing import UploadedFile

from attention_core.figures.marks import MarksFigure, QuestionRow, StudentRow
from attention_core.io import handed_in, homework, tables
from attention_core.io.handed_in import HandedIn, Unreadable
from attention_core.io.marks import MAX_RECORDS, SWAPPED, Asked, Marks, too_many
from attention_core.phrases import listed, said, say, say_count, sentences
from attention_core.settings import MB
from attention_core.ui import prose
from attention_core.ui.screens.lessons import outline
from attention_core.ui.shell.export_menu import download
from attention_core.ui.shell.lessons.sources import Source
from attention_core.ui.visit import state, waiting
from attention_core.ui.visit.calls import Written, at_once, given
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import controls, show

Marker = Callable[..., Marks]  # `marking.mark`, which runs pages and so cannot be imported by a part of one


@dataclass
class _Pile:
    """In this session's memory alone. The files themselves are let go as soon as they are read."""

    records: list[HandedIn | Unreadable] = field(default_factory=list)
    refusal: str = ""
    marked: tuple[str, Marks] | None = None  # with the lesson that they were marked against


def is_chosen() -> bool:
    return state.is_chosen("marking") and state.flag("marking")


def draw(source: Source, mark: Marker) -> None:
    pile = state.current().memory(_Pile)
    with st.container(horizontal=True, vertical_alignment="center"):
        outline.heading(say("Mark homework: {title}", title=source.title))
        controls.action(say("Back to the lesson"), {"marking": None}, type="tertiary", icon=":material/arrow_back:")
    if not any(stop.asked for stop in source.lesson.stops):
        prose.halt(say("This lesson asks no questions, so there is nothing to mark."))
    results = st.container()
    _take_files(pile)
    if not pile.records:
        prose.lesson("lessons", "How marking works")
        return
    if pile.marked is None or pile.marked[0] != source.value:
        with waiting.in_status_line() as report:
            pile.marked = source.value, mark(source.lesson, pile.records, partial(report, ""))
    with results:
        _results(pile.marked[1])
    prose.in_depth("lessons", "How marking works")
    link = given("lesson", source.value if source.built_in else f"/lessons?lesson={source.value}")
    files = given("files", Written(pile.records, repr([each.file for each in pile.records])))
    marks = at_once(mark, link, files).named("marks")
    printed = [at_once(Marks.by_question, marks), at_once(Marks.by_file, marks)]
    show.code(at_once(Marks.by_student, marks), mark, homework.own_values, printed=printed)


def _take_files(pile: _Pile) -> None:
    def take(files: list[UploadedFile] | None) -> None:
        count, pile.refusal = len(pile.records) + len(files or ()), ""
        if count > MAX_RECORDS:
            pile.refusal = str(too_many(count))
        elif files:
            pile.records += [handed_in.read_record(file.name, file.getvalue()) for file in files]
            pile.marked = None

    def clear() -> None:
        pile.records, pile.refusal, pile.marked = [], "", None

    st.file_uploader(
        say("Add more records") if pile.records else say("The students' records: drop all the files here at once"),
        accept_multiple_files=True,
        max_upload_size=handed_in.MAX_BYTES // MB,
        **controls.tied("records", None, take),
    )
    if pile.refusal:
        st.error(prose.literal(pile.refusal))
    if pile.records:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(say("Remove all the records"), on_click=clear, icon=":material/delete:")
            prose.small(say("Nothing is saved, and Share's link holds no records. Download the CSV before you leave."))


def _results(marks: Marks) -> None:
    offered = exports().tables
    if marks.students:
        with st.container(horizontal=True, vertical_alignment="center"):
            prose.takeaway(_reading(marks))
            download(say("Download the marks (CSV)"), "marks.csv", lambda: tables.to_csv(marks.by_student()))
        show.figure(_figure(marks), lead=True)
        offered["marks"] = Offer(say("Marks of each student"), marks.by_student)
        offered["questions"] = Offer(say("Results of each question"), marks.by_question)
    else:
        st.warning(say("None of these files could be marked. Is this the lesson that the students took?"))
    if marks.notices:
        offered["files"] = Offer(say("Files to look at"), marks.by_file)
        prose.listing(say("Files to look at"), [(notice.file, notice.text) for notice in marks.notices])


def _reading(marks: Marks) -> str:
    checked = [asked for asked in marks.questions if asked.share_right is not None]
    hardest = min(checked, key=lambda asked: asked.share_right or 0, default=None)
    unchecked, files = (
        sum(each.count("unchecked") for each in marks.students),
        len({each.file for each in marks.notices}),
    )
    return sentences(
        say_count("{count} student is marked.", "{count} students are marked.", len(marks.students)),
        say("Stop {number} was the hardest: {share:.0%} got it right.", number=hardest.stop, share=hardest.share_right)
        if hardest and len(checked) > 1 and hardest.share_right != 1
        else "",
        say_count("{count} answer could not be checked.", "{count} answers could not be checked.", unchecked)
        * bool(unchecked),
        say_count("{count} file needs a look: see below.", "{count} files need a look: see below.", files)
        * bool(files),
    )


def _figure(marks: Marks) -> MarksFigure:
    for_all = list(map(_right_for_all, marks.questions))
    students = [
        StudentRow(
            student.name,
            f"{student.count('right')} / {len(student.marks)}",
            [
                (mark.verdict, said(mark.given), "" if shared else said(mark.right))
                for mark, shared in zip(student.marks, for_all, strict=True)
            ],
        )
        for student in marks.students
    ]
    return MarksFigure(marks.title, list(map(_question, marks.questions, for_all)), students)


def _right_for_all(asked: Asked) -> str:
    """Empty where the students had numbers of their own."""
    answers = {said(mark.right) for mark in asked.marks if mark.right}
    return answers.pop() if len(answers) == 1 else ""


def _question(asked: Asked, right_for_all: str) -> QuestionRow:
    counts = {"right": asked.count("right"), "wrong": asked.count("wrong"), "unanswered": asked.count("unanswered")}
    lines = [say("Right: {right}. Wrong: {wrong}. No answer: {unanswered}.", **counts)]
    if right_for_all:
        lines.append(say("Right answer: {answer}", answer=prose.quoted(right_for_all)))
    if wrong := asked.remarks("wrong"):
        each = (
            say("{answer} ({count})", answer=said(text) if text is SWAPPED else prose.quoted(text), count=count)
            for text, count in wrong
        )
        lines.append(say("Commonest wrong answers: {answers}", answers=listed(each)))
    lines += [say("Not checked: {count}. {why}", count=count, why=why) for why, count in asked.remarks("unchecked")]
    return QuestionRow(say("Stop {number}", number=asked.stop), said(asked.text), asked.share_right, lines)
