"""What stands below each kernel's picture: its lesson, and its code in the plain form."""

from collections.abc import Callable

from attention_core.arrays import Floats
from attention_core.experiments import kernel_demos
from attention_core.experiments.kernel_demos import largest_gap
from attention_core.phrases import say
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call, at_once
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import show


def random_qkv(n: int, width: int, seed: int, spread: float = 1.0) -> list[Call[Floats]]:
    return serving.settled(at_once(kernel_demos.random_qkv, n, width, seed, spread)).unpacked("q", "k", "v")


def explain(topic: str, output: Call[Floats], *functions: Callable[..., object]) -> None:
    exports().add_array("output", say("Output"), serving.answer(output))
    prose.lesson("efficient_attention", topic)
    show.code(output, *functions)


def gap(output: Floats, exact: Floats) -> str:
    return number(largest_gap(output, exact))
