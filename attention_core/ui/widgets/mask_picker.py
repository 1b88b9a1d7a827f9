"""Building a mask from its parts. The masks lab, the sparse kernel and the kernel swap share this."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from typing import Any

from attention_core import masks
from attention_core.masks import Mask
from attention_core.phrases import say
from attention_core.ui.widgets import controls, snippets


@dataclass(frozen=True)
class Picked:
    mask: Mask | None
    source: str  # the same as Python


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

    def part(function: str, *arguments: Any, **options: Any) -> tuple[Mask, str]:
        return getattr(masks, function)(*arguments, **options), snippets.call(
            f"masks.{function}", *arguments, **options
        )

    def documents() -> tuple[Mask, str]:
        length = size("document", say("Document length"))
        return part("documents", [length] * -(-n // length))

    parts = {
        "window": lambda: part("window", size("window", say("Window")), centered="causal" not in limits),
        "strided": lambda: part("strided", size("stride", say("Stride"))),
        "global": lambda: part("global_tokens", *range(min(size("globals", say("First tokens")), n))),
        "causal": lambda: part("causal"),
        "prefix": lambda: part("prefix", size("prefix", say("Prefix length"), 0)),
        "padding": lambda: part("padding", size("real", say("Real tokens"), 0)),
        "documents": documents,
    }
    with row:
        wanted, required = ([parts[name]() for name in chosen] for chosen in (patterns, limits))
    if wanted:
        source = " | ".join(source for _, source in wanted)
        required.insert(0, (reduce(or_, [mask for mask, _ in wanted]), f"({source})" if len(wanted) > 1 else source))
    if not required:
        return Picked(None, "None")
    return Picked(reduce(and_, [mask for mask, _ in required]), " & ".join(source for _, source in required))
