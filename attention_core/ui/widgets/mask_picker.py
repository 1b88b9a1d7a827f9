"""Building a mask from its parts. The masks lab, the sparse kernel and the kernel swap share this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

from attention_core import masks
from attention_core.masks import Mask
from attention_core.phrases import say
from attention_core.ui.visit import scripts, serving
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.widgets import controls


@dataclass(frozen=True)
class Picked:
    making: Call[Mask] | None

    @property
    def mask(self) -> Mask | None:
        return serving.answer(self.making) if self.making else None

    @property
    def source(self) -> str:
        return scripts.script(self.making).rpartition("result = ")[2].partition("\n")[0] if self.making else "None"


def pick_mask(n: int, patterns: list[str], limits: list[str], sizes: Mapping[str, int] | None = None) -> Picked:
    """A cell is allowed if any chosen pattern has it and every chosen limit permits it.

    Inside a shut `controls.folded()` it gives the same mask, and draws only one empty row.
    """
    defaults = {
        "window": 2,
        "stride": 2,
        "globals": 1,
        "prefix": n // 2,
        "real": n - 1,
        "document": (n + 1) // 2,
        **(sizes or {}),
    }
    pattern_names = {"window": say("Sliding window"), "strided": say("Strided"), "global": say("Global tokens")}
    limit_names = {
        "causal": say("Causal"),
        "prefix": say("Prefix"),
        "padding": say("Padding"),
        "documents": say("Packed documents"),
    }
    row = controls.row()
    with row:
        patterns = controls.pills(
            "patterns", say("Look at any of"), pattern_names, patterns, help=say("With none chosen, at everything.")
        )
        limits = controls.pills("limits", say("Within all of"), limit_names, limits)

    def size(name: str, label: str, least: int = 1) -> int:
        return controls.number(name, label, least, max(n, 4096), max(defaults[name], least), width=140)

    def documents() -> Call[Mask]:
        length = size("document", say("Document length"))
        return call(masks.documents, [length] * -(-n // length))

    parts = {
        "window": lambda: call(masks.window, size("window", say("Window")), centered="causal" not in limits),
        "strided": lambda: call(masks.strided, size("stride", say("Stride"))),
        "global": lambda: call(masks.global_tokens, *range(min(size("globals", say("First tokens")), n))),
        "causal": lambda: call(masks.causal),
        "prefix": lambda: call(masks.prefix, size("prefix", say("Prefix length"), 0)),
        "padding": lambda: call(masks.padding, size("real", say("Real tokens"), 0)),
        "documents": documents,
    }
    with row:
        wanted, required = ([parts[name]().run_in("each time") for name in chosen] for chosen in (patterns, limits))
    required = [_joined(or_, wanted), *required] if wanted else required
    return Picked(_joined(and_, required) if required else None)


def _joined(join: Callable[[Mask, Mask], Mask], parts: list[Call[Mask]]) -> Call[Mask]:
    return reduce(lambda first, second: call(join, first, second).run_in("each time"), parts)
