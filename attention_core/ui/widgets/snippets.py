"""Scripts for "Show the code". Each leaves the page's numbers in `result`, and a test runs them all."""

from collections.abc import Mapping

import numpy as np

from attention_core.attention import AttentionTrace
from attention_core.settings import settings


def script(imports: str, *lines: str, result: str) -> str:
    return "\n".join([imports, "", *filter(None, lines), f"result = {result}", "print(result)"])


def array(name: str, values: np.ndarray) -> str:
    rows = ",\n    ".join(repr(row) for row in values.tolist())
    return f"{name} = np.array([\n    {rows},\n])"


def reading(function: str, file_name: str, options: Mapping[str, object]) -> str:
    """A call that reads a file. Unlike `call`, it keeps False and "": they overrule a guess."""
    written = [repr(file_name), *(f"{name}={value!r}" for name, value in options.items())]
    return f"analysis.{function}({', '.join(written)})"


def call(function: str, *arguments: object, **options: object) -> str:
    """A call whose values are written as Python literals. Options that are None, False or empty are left out."""
    named = [
        f"{name}={value!r}" for name, value in options.items() if not (value is None or value is False or value == "")
    ]
    return f"{function}({', '.join([*map(repr, arguments), *named])})"


MODEL_IMPORTS = "from attention_core import analysis, models"


def load(name: str, variable: str = "model") -> str:
    dtype = "" if settings().dtype == "float32" else f", dtype={settings().dtype!r}"
    return f"{variable} = models.load({name.removeprefix('local:')!r}{dtype})"


def attention(trace: AttentionTrace, mask: str = "") -> str:
    """`mask` is the source of an expression, such as `masks.causal()`."""
    is_self = trace.q is trace.k is trace.v
    inputs = [array("x", trace.q)] if is_self else [array(name, getattr(trace, name)) for name in "qkv"]
    options = f", mask={mask}" if mask else ""
    options += ", scale=1.0" if trace.scale == 1 else ""
    return script(
        "import numpy as np\nimport attention_core as ac" + ("\nfrom attention_core import masks" if mask else ""),
        *inputs,
        f"trace = ac.attend({'x, x, x' if is_self else 'q, k, v'}{options})",
        result="trace.weights",
    )
