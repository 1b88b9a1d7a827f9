"""A learner's record as Markdown, to hand in: their answers in any lesson, their seed, and their trace."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from attention_core.arrays import Floats
from attention_core.attention import AttentionTrace
from attention_core.phrases import said, say, sentences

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


def markdown_record(answers: Sequence[Answer], trace: Labelled, name: str = "", seed: str = "") -> str:
    parts = [f"# {say('My Attention Lab record')}"]
    parts += [say("Name: {name}", name=escape(name))] if name else []
    parts += [say("My seed: {seed}", seed=escape(seed))] if seed else []
    parts += [] if answers else [f"## {say('My answers')}", say("None yet.")]
    for lesson in dict.fromkeys(answer.lesson for answer in answers):
        own = sorted((answer for answer in answers if answer.lesson == lesson), key=lambda answer: answer.stop)
        parts += [f"## {escape(said(lesson))}", score(own), *map(_answer, own)]
    parts += [f"## {say('My trace from the hand lab')}", *_stages(*trace)]
    return "\n\n".join(parts) + "\n"


def score(answers: Sequence[Answer]) -> str:
    right = sum(bool(answer.is_right) for answer in answers)
    return say("Right: {right} of {answered} answered.", right=right, answered=len(answers))


def _answer(answer: Answer) -> str:
    heading = say("Stop {number}: {question}", number=answer.stop, question=escape(said(answer.question)))
    words = {"given": escape(said(answer.given)), "right": escape(said(answer.right))}
    if answer.is_right is None:
        lines = [say("I predicted **{given}**. It has not been checked.", **words)]
    elif answer.is_right:
        lines = [say("I predicted **{given}**, which is right.", **words)]
    else:
        lines = [say("I predicted **{given}**, and the answer is **{right}**.", **words)]
    if answer.tolerance is not None and answer.right:
        lines.append(
            say(
                "The lab computed {right}, and {tolerance:g} either way is allowed.",
                **words,
                tolerance=answer.tolerance,
            )
        )
    if answer.seed is not None:
        lines.append(say("The numbers were those of seed {seed}.", seed=answer.seed))
    return f"### {heading}\n\n{sentences(*lines, escape(said(answer.why)))}"


def _stages(trace: AttentionTrace, queries: Sequence[str], keys: Sequence[str]) -> list[str]:
    stages: list[tuple[str, Floats, Sequence[str], Sequence[str] | None]] = [
        ("Q", trace.q, queries, None),
        ("K", trace.k, keys, None),
        ("V", trace.v, keys, None),
        (say("Scores"), trace.scores, queries, keys),
        (say("Scaled and masked"), trace.logits, queries, keys),
        (say("Weights"), trace.weights, queries, keys),
        (say("Output"), trace.output, queries, None),
    ]
    return [f"### {title}\n\n{_table(values, rows, columns)}" for title, values, rows, columns in stages]


def escape(text: str) -> str:
    """Markdown that shows exactly this text, on one line."""
    escaped = re.sub(r"([\\`*_{}\[\]<>#+!|~$&=-])", r"\\\1", re.sub("[\r\n]", " ", text))
    return re.sub(r"^(\d+)([.)])(?!\d)", r"\1\\\2", escaped)  # or it would begin a numbered list


def _table(values: Floats, rows: Sequence[str], columns: Sequence[str] | None) -> str:
    headings = ["", *map(escape, columns or [str(j + 1) for j in range(values.shape[1])])]
    body = [[escape(name), *(f"{value:.3f}" for value in row)] for name, row in zip(rows, values, strict=True)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, ["---:"] * len(headings), *body])
