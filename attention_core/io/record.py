"""A learner's record as Markdown, to hand in: their name, their seed, and their answers in any lesson.

io/handed_in.py reads it back by the headings and by the functions here that end in `_line`. So their words must never
change, in any language: records that students already hold rely on them.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace
from attention_core.phrases import said, say, say_count, sentences

Labelled = tuple[AttentionTrace, Sequence[str], Sequence[str]]  # with its queries and keys


@dataclass(frozen=True)
class Answer:
    """It holds its own words, because the record outlasts the link that its lesson came in."""

    lesson: str
    stop: int  # from 1
    question: str
    given: str
    right: str = ""  # the right choice, or the number that the page computed
    is_right: bool | None = None  # None until it has been checked
    why: str = ""
    choice: int | None = None  # which was chosen
    tolerance: float | None = None  # of a number
    seed: int | None = None  # if the numbers were the student's own
    out_of: int = 0  # how many questions its lesson asks, if that is known


def title_line() -> str:
    return f"# {say('My Attention Lab record')}"


def name_line(name: str) -> str:
    return say("Name: {name}", name=name)


def seed_line(seed: str) -> str:
    return say("My seed: {seed}", seed=seed)


def question_line(number: object, question: str) -> str:
    return say("Stop {number}: {question}", number=number, question=question)


def own_numbers_line(seed: object) -> str:
    return say("The numbers were those of seed {seed}.", seed=seed)


def markdown_record(answers: Sequence[Answer], trace: Labelled | None, name: str = "", seed: str = "") -> str:
    parts = [title_line()]
    parts += [name_line(_escape(name))] if name else []
    parts += [seed_line(_escape(seed))] if seed else []
    parts += [] if answers else [f"## {say('My answers')}", say("None yet.")]
    for lesson in dict.fromkeys(answer.lesson for answer in answers):
        own = sorted((answer for answer in answers if answer.lesson == lesson), key=lambda answer: answer.stop)
        parts += [f"## {_escape(said(lesson))}", score(own, max(each.out_of for each in own)), *map(_answer, own)]
    parts += [f"## {say('My numbers in the hand lab')}", *_stages(*trace)] if trace else []
    return "\n\n".join(parts) + "\n"


def file_name(name: str) -> str:
    """With the student's name, so that a class's files differ."""
    return "-".join(["attention-lab-record", *re.findall(r"\w+", name[:40])]) + ".md"


def score(answers: Sequence[Answer], out_of: int) -> str:
    right, unchecked = (sum(answer.is_right is verdict for answer in answers) for verdict in (True, None))
    left = max(out_of - len(answers), 0)
    return sentences(
        say("Right answers: {right} of {total}.", right=right, total=len(answers) + left),
        say_count("{count} answer is not checked yet.", "{count} answers are not checked yet.", unchecked)
        * bool(unchecked),
        say_count("{count} question is not answered.", "{count} questions are not answered.", left) * bool(left),
    )


def _answer(answer: Answer) -> str:
    words = {"given": _escape(said(answer.given)), "right": _escape(said(answer.right))}
    if answer.is_right is None:
        lines = [say("I answered **{given}**. It has not been checked.", **words)]
    elif answer.is_right:
        lines = [say("I answered **{given}**, which is right.", **words)]
    else:
        lines = [say("I answered **{given}**, and the right answer is **{right}**.", **words)]
    if answer.tolerance is not None and answer.right:
        lines.append(
            say(
                "The lab computed {right}, and {tolerance:g} either way is allowed.",
                **words,
                tolerance=answer.tolerance,
            )
        )
    if answer.seed is not None:
        lines.append(own_numbers_line(answer.seed))
    heading = question_line(answer.stop, _escape(said(answer.question)))
    return f"### {heading}\n\n{sentences(*lines, _escape(said(answer.why)))}"


def _stages(trace: AttentionTrace, queries: Sequence[str], keys: Sequence[str]) -> list[str]:
    is_one_matrix = np.array_equal(trace.q, trace.k) and np.array_equal(trace.q, trace.v)
    inputs = (
        [("X", trace.q, queries)]
        if is_one_matrix
        else [("Q", trace.q, queries), ("K", trace.k, keys), ("V", trace.v, keys)]
    )
    stages: list[tuple[str, Floats, Sequence[str], Sequence[str] | None]] = [
        *((*each, None) for each in inputs),
        (say("Scores"), trace.scores, queries, keys),
        (say("Scaled and masked"), trace.logits, queries, keys),
        (say("Weights"), trace.weights, queries, keys),
        (say("Output"), trace.output, queries, None),
    ]
    return [f"### {title}\n\n{_table(values, rows, columns)}" for title, values, rows, columns in stages]


def _escape(text: str) -> str:
    """For the middle of a line. Most people read the file as plain text, so only what Markdown would act on."""
    return re.sub(r"([\\`*_\[\]<#|~$&])", r"\\\1", " ".join(text.split()))


def _table(values: Floats, rows: Sequence[str], columns: Sequence[str] | None) -> str:
    headings = ["", *map(_escape, columns or [str(j + 1) for j in range(values.shape[1])])]
    body = [[_escape(name), *(f"{value:.3f}" for value in row)] for name, row in zip(rows, values, strict=True)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, ["---:"] * len(headings), *body])
