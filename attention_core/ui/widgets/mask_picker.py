"""Building a mask from its parts. The masks lab, the sparse kernel and the kernel swap share this."""

from collections.abc import Callable, Mapping
from functools import reduce
from operator import and_, or_

from attention_core import masks
from attention_core.masks import Mask
from attention_core.phrases import say
from attention_core.ui.visit.calls import Call, at_once
from attention_core.ui.widgets import controls


def pick_mask(
    n: int, patterns: list[str], limits: list[str], sizes: Mapping[str, int] | None = None
) -> Call[Mask] | None:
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
            "patterns",
            say("Patterns to allow"),
            pattern_names,
            patterns,
            help=say("A pair is allowed if any chosen pattern has it. With none chosen, every pair is."),
        )
        limits = controls.pills("limits", say("Limits on them"), limit_names, limits)

    def size(name: str, label: str, least: int = 1) -> int:
        return controls.number(name, label, least, max(n, 4096), max(defaults[name], least), width=140)

    def documents() -> Call[Mask]:
        length = size("document", say("Document length"))
        return at_once(masks.documents, [length] * -(-n // length))

    parts = {
        "window": lambda: at_once(masks.window, size("window", say("Window size")), centered="causal" not in limits),
        "strided": lambda: at_once(masks.strided, size("stride", say("Stride"))),
        "global": lambda: at_once(
            masks.global_tokens, *range(min(size("globals", say("Global tokens at the start")), n))
        ),
        "causal": lambda: at_once(masks.causal),
        "prefix": lambda: at_once(masks.prefix, size("prefix", say("Prefix length"), 0)),
        "padding": lambda: at_once(masks.padding, size("real", say("Tokens before padding"), 0)),
        "documents": documents,
    }
    with row:
        wanted, required = ([parts[name]() for name in chosen] for chosen in (patterns, limits))
    required = [_joined(or_, wanted), *required] if wanted else required
    return _joined(and_, required) if required else None


def _joined(join: Callable[[Mask, Mask], Mask], parts: list[Call[Mask]]) -> Call[Mask]:
    return reduce(lambda first, second: at_once(join, first, second), parts)
