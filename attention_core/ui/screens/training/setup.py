"""What the three experiments share: their controls, their measures and their code."""

from typing import Any

from attention_core.experiments.learners import Learner
from attention_core.figures.curves import Ruler
from attention_core.phrases import say, say_as
from attention_core.ui import prose
from attention_core.ui.visit.calls import Call
from attention_core.ui.widgets import controls, show


def pick_task() -> str:
    tasks = {
        "lookup": say("Look-up"),
        "copy": say_as("the task of copying a sequence", "Copy"),
        "reverse": say("Reverse"),
    }
    return controls.segments("task", say("Task"), tasks, "reverse")


def pick_width(default: int) -> int:
    return controls.steps("d_k", "dₖ", (4, 16, 64, 256, 1024), default, width=170)


def measures() -> dict[str, Ruler]:
    """By the column of a training run that holds each."""
    return {
        "accuracy": Ruler(say("Test accuracy"), span=(0, 1.04), ticks=(0, 0.5, 1), percent=True),
        "loss": Ruler(say("Loss"), log=True),
        "gradient": Ruler(say("Size of the gradient"), log=True),
    }


def explain(result: Call[Any], *learners: type[Learner]) -> None:
    prose.in_depth("training", "What is being trained?")
    show.code(result, *learners)
