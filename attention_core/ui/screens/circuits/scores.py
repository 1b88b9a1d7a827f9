"""Step 1: does the model do the task?"""

from typing import Any

import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.figures.bars import Bar, BarsFigure
from attention_core.phrases import say, say_count, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.circuits.task import Task
from attention_core.ui.visit import state
from attention_core.ui.visit.calls import Call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, prompt_input, show

_ENOUGH = 2 / 3  # of the prompts, for a task that the model can do


def scores(task: Task) -> Call[Any]:
    """Like every step, it draws its result and returns the call that computes it."""
    table = task.scores.result
    if table is not None:
        with task.layout.summary:
            prose.takeaway(reading(table, task.has_answer))
        exports().add_table("scores", say("Score of each prompt"), table)
        bars = [_bar(row) for row in table.to_dict("records")]
        figure = BarsFigure(
            "scores", say("Score of each prompt"), bars, say("score"), say("score on the corrupted prompt")
        )
        with task.layout.picture:
            show.figure(figure, lead=True)
    with task.layout.advice:
        prose.small(
            say(
                "First check that the model can do the task. Each prompt has a corrupted prompt: the same text "
                "without the clue that the task needs. The next steps ask which heads carry the difference."
            )
        )
    return task.call(analysis.predict)


def can_go_on(task: Task) -> bool:
    """Says so if the model fails the task. Only a visitor who insists, or has a circuit already, goes on."""
    table = task.scores.result
    if table is None or not task.scores.is_finished or not (reason := failure(table.loc[task.has_answer[table.index]])):
        return True
    insists = state.is_chosen("circuit")
    with task.layout.summary:
        advice = say("So there is no circuit to find. Try another model, other prompts, or the start token under More.")
        (st.info if insists else st.warning)(prose.literal(sentences(reason, advice)))
        if not insists:
            controls.action(say("Go on anyway"), {"circuit": ""}, type="tertiary")
    return insists


def failure(table: pd.DataFrame) -> str:
    """Why these prompts, which all name their answer, leave nothing to explain. Empty if they do not."""
    least, counts = _ENOUGH * len(table), {"all": len(table)}
    if ("versus" in table or "contrast" not in table) and (right := _right(table)) < least:
        return say("This model cannot do this task: it is right on only {right} of {all}.", right=right, **counts)
    if "contrast" in table and (ahead := int((table["score"] > table["contrast"]).sum())) < least:
        return say(
            "The model does not tell these prompts from the corrupted ones: it scores higher on only {ahead} of {all}.",
            ahead=ahead,
            **counts,
        )
    return ""


def reading(table: pd.DataFrame, has_answer: pd.Series) -> str:
    named, parts = table.loc[has_answer[table.index]], []
    if len(named) and "versus" in table:
        parts.append(
            say_count(
                "The right answer beats the wrong one on {right} of {count} prompt.",
                "The right answer beats the wrong one on {right} of {count} prompts.",
                len(named),
                right=_right(named),
            )
        )
    elif len(named):
        parts.append(
            say_count(
                "The answer comes first on {right} of {count} prompt.",
                "The answer comes first on {right} of {count} prompts.",
                len(named),
                right=_right(named),
            )
        )
    if own := len(table) - len(named):
        parts.append(
            say_count(
                "{count} prompt has no answer, so the model's own is scored.",
                "{count} prompts have no answer, so the model's own are scored.",
                own,
            )
        )
    found = {"mean": number(table["score"].mean(), 2), "spread": number(table["score"].std(ddof=0), 2)}
    if "contrast" not in table:
        return sentences(*parts, say("The score is {mean} ± {spread}.", **found))
    contrast = number(table["contrast"].mean(), 2)
    return sentences(
        *parts,
        say("The score is {mean} ± {spread}, and {contrast} on the corrupted prompts.", contrast=contrast, **found),
    )


def what_it_reads(task: Task) -> None:
    if state.flag("reads"):
        with task.layout.choices:
            index = controls.number("read_prompt", say("Prompt number"), 1, len(task.cases), 1, width=130) - 1
            case = task.cases.cases[index]
            prompt_input.show_tokens("reads", case.encoded.tokens)
            if case.donor:
                prose.small(say("Its corrupted prompt:"))
                prompt_input.show_tokens("reads_contrast", case.donor.tokens)


def _right(table: pd.DataFrame) -> int:
    return int((table["score"] > 0).sum() if "versus" in table else (table["top"] == table["target"]).sum())


def _bar(row: dict[Any, Any]) -> Bar:
    target, versus = (str(row.get(name, "")).removeprefix("␣") for name in ("target", "versus"))
    answers = (say("answer: {text}", text=target), say("wrong answer: {text}", text=versus) if versus else "")
    return Bar(row["text"], row["score"], [row["contrast"]] if "contrast" in row else [], answers[0], versus=answers[1])
