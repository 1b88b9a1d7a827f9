"""What attention costs, counted at each length."""

from functools import partial
from typing import Any

import streamlit as st

from attention_core.experiments import cost as costs
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.figures.film import Facts, Film, Frame
from attention_core.figures.frames import Frames
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import at_once
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import controls, show

_LENGTHS = [2**power for power in range(7, 21)]


def draw() -> None:
    picture, model = st.container(), _pick_model()
    length = int(state.option("length", [str(each) for each in _LENGTHS], "8192"))
    found = [costs.cost(each, **model) for each in _LENGTHS]
    lines = [
        Line(say("all heads' weights"), _LENGTHS, [each.all_matrices_bytes / 2**20 for each in found]),
        Line(say("KV cache"), _LENGTHS, [each.cache_bytes / 2**20 for each in found]),
    ]
    description = say("The matrices grow with the square of the length, the cache with the length")
    across = Ruler(say("tokens"), log=True, ticks=_LENGTHS[::2])
    memory = Curves("memory", say("Memory"), description, across, Ruler("MiB", log=True), lines, height=270)
    frames = [_frame(each, cost, memory) for each, cost in zip(_LENGTHS, found, strict=True)]
    captions = [say("{length} tokens", length=f"{each:,}") for each in _LENGTHS]
    with picture:
        show.figure(Film("cost", Frames("length", say("Length, n"), _LENGTHS, captions, length), frames, "plain"))
    prose.lesson("efficient_attention", "cost")
    table = at_once(costs.by_length, _LENGTHS, **model)
    exports().tables["cost"] = Offer(say("Cost by length"), partial(serving.answer, table))
    show.code(table, costs.cost)


def _pick_model() -> dict[str, Any]:
    """The keyword arguments of `cost`."""
    dtypes = {name: name for name in costs.BYTES_PER_NUMBER}
    with controls.row():
        return {
            "width": controls.number("width", say("Width"), 1, 65536, 768, width=110),
            "heads": (heads := controls.number("heads", say("Heads"), 1, 1024, 12, resets=("kv_heads",), width=100)),
            "kv_heads": controls.number("kv_heads", say("Key/value heads"), 1, 1024, heads, width=120),
            "layers": controls.number("layers", say("Layers"), 1, 1024, 12, width=100),
            "batch": controls.number("batch", say("Batch"), 1, 65536, 1, width=100),
            "dtype": controls.menu("dtype", say("Precision"), dtypes, "float32", width=120),
        }


def _frame(length: int, found: costs.Cost, memory: Curves) -> Frame:
    sentence = say(
        "{length} tokens make {pairs} pairs of query and key. Their weights take {size} of memory in one head.",
        length=f"{length:,}",
        pairs=f"{found.pairs:,}",
        size=costs.in_bytes(found.head_matrix_bytes),
    )
    rows = [
        (say("Pairs in one head"), f"{found.pairs:,}"),
        (say("Arithmetic operations"), costs.in_flops(found.flops)),
        (say("One head's weights"), costs.in_bytes(found.head_matrix_bytes)),
        (say("All heads' weights"), costs.in_bytes(found.all_matrices_bytes)),
        (say("KV cache"), costs.in_bytes(found.cache_bytes)),
    ]
    return Frame(sentence, [memory], [Facts(say("To read the text once"), rows)], length)
