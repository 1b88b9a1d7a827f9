"""Step 1: does the model do the task?"""

from typing import Any

import pandas as pd

from attention_core import analysis
from attention_core.figures.bars import Bar, BarsFigure
from attention_core.phrases import say, say_count, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.circuits.task import Task
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import show


def scores(task: Task) -> Call[Any]:
    """Like every step, it draws its result and returns the call that computes it."""
    predicting = task.call(analysis.predict)
    with task.layout.summary:
        table = serving.follow(predicting, say("prompts")).result
        if table is not None:
            prose.takeaway(reading(table))
    if table is not None:
        exports().add_table("scores", say("Score of each prompt"), table)
        bars = [
            Bar(row["text"], row["score"], [row["contrast"]] if "contrast" in row else [], _answers(row))
            for row in table.to_dict("records")
        ]
        figure = BarsFigure("scores", say("Score of each prompt"), bars, say("score"), say("score on its contrast"))
        with task.layout.picture:
            show.figure(figure, lead=True)
    with task.layout.advice:
        prose.small(
            say(
                "This shows whether there is anything to explain, not how it is done. A contrast is the same text "
                "without what the task needs; the next steps ask which heads carry the difference."
            )
        )
    return predicting


def reading(table: pd.DataFrame) -> str:
    rival = "versus" if "versus" in table else None
    right = int((table["score"] > 0).sum() if rival else (table["top"] == table["target"]).sum())
    if rival:
        wins = say_count(
            "The answer beats its rival on {right} of {count} prompt.",
            "The answer beats its rival on {right} of {count} prompts.",
            len(table),
            right=right,
        )
    else:
        wins = say_count(
            "The answer comes first on {right} of {count} prompt.",
            "The answer comes first on {right} of {count} prompts.",
            len(table),
            right=right,
        )
    found = {"mean": number(table["score"].mean(), 2), "spread": number(table["score"].std(ddof=0), 2)}
    if "contrast" not in table:
        return sentences(wins, say("The score is {mean} ± {spread}.", **found))
    contrast = number(table["contrast"].mean(), 2)
    return sentences(
        wins, say("The score is {mean} ± {spread}, and {contrast} on the contrasts.", contrast=contrast, **found)
    )


def _answers(row: dict[object, object]) -> str:
    target, versus = (str(row.get(name, "")).removeprefix("␣") for name in ("target", "versus"))
    return say("{target}, not {versus}", target=target, versus=versus) if versus else target
