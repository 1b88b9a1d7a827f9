"""What stands below each kernel's picture: its lesson, and its code in the plain form."""

from collections.abc import Callable

from attention_core.arrays import Floats
from attention_core.experiments.kernel_demos import largest_gap
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.widgets import show, snippets

_IMPORTS = "from attention_core import kernels, masks\nfrom attention_core.experiments import kernel_demos"


def explain(topic: str, inputs: tuple[float, ...], result: str, *functions: Callable[..., object]) -> None:
    """`inputs` are the arguments of `random_qkv`."""
    prose.lesson("efficient_attention", topic)
    line = f"q, k, v = {snippets.call('kernel_demos.random_qkv', *inputs)}"
    show.code(lambda: snippets.script(_IMPORTS, line, result=result), *functions)


def gap(output: Floats, exact: Floats) -> str:
    return number(largest_gap(output, exact))
