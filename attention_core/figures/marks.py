"""A class's marks: how each question went, and then students by questions."""

from dataclasses import dataclass
from typing import Any

from attention_core.figures.charts.base import Chart, alt, plot
from attention_core.figures.charts.colours import PAPER
from attention_core.figures.figure import Export, Figure
from attention_core.figures.palette import GREY
from attention_core.phrases import said, say, say_as

_SIGNS = {"right": "○", "wrong": "×", "unanswered": "–", "unchecked": "?"}


@dataclass(frozen=True)
class QuestionRow:
    label: str
    text: str
    share: float | None  # who got it right
    lines: list[str]  # the counts, the commonest wrong answers, and what went unchecked


@dataclass(frozen=True)
class StudentRow:
    name: str
    total: str
    cells: list[tuple[str, str, str]]  # a verdict, the answer given, and the right answer if it is their own


@dataclass(frozen=True)
class MarksFigure(Figure):
    view = "marks"
    id = "marks"

    title: str
    questions: list[QuestionRow]
    students: list[StudentRow]

    def data(self) -> dict[str, Any]:
        words = {"student": say("Student"), "total": say("Total"), "table": say("Marks of each student")}
        return {
            "questions": list(map(vars, self.questions)),
            "students": list(map(vars, self.students)),
            "words": words | {"expected": say("Right answer"), "verdicts": _verdicts()},
        }

    def exports(self) -> list[Export]:
        return [Export(self.id, say("Marks of each student"), self.chart)]

    def chart(self) -> Chart:
        names = _verdicts()
        rows = [
            {
                "student": f"{i + 1}. {student.name}",
                "stop": question.label,
                "verdict": names[cell[0]],
                "sign": _SIGNS[cell[0]],
            }
            for i, student in enumerate(self.students)
            for question, cell in zip(self.questions, student.cells, strict=True)
        ]
        colours = alt.Scale(domain=list(names.values()), range=[PAPER["helps"], PAPER["hinders"], "#dddddd", GREY])
        cells = plot(rows).encode(
            alt.X("stop:N", sort=None, title=None, axis=alt.Axis(orient="top", labelAngle=0)),
            alt.Y("student:N", sort=None, title=None),
        )
        boxes = cells.mark_rect(stroke="white", opacity=0.55).encode(alt.Color("verdict:N", scale=colours, title=None))
        drawing = alt.layer(boxes, cells.mark_text().encode(text="sign:N"))
        return drawing.properties(
            title=said(self.title), width=70 * len(self.questions), height=20 * len(self.students)
        )


def _verdicts() -> dict[str, str]:
    return {
        "right": say_as("an answer", "right"),
        "wrong": say_as("an answer", "wrong"),
        "unanswered": say("no answer"),
        "unchecked": say("not checked"),
    }
