"""The projection lab's common mistakes."""

from collections.abc import Sequence

import streamlit as st

from attention_core.attention import AttentionTrace
from attention_core.experiments.mistakes import MISTAKES
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.ui import prose
from attention_core.ui.widgets import controls, show


def mistakes(trace: AttentionTrace, tokens: Sequence[str]) -> None:
    """A switch for each common mistake, and for those that are on, the wrong result beside the right one."""
    with st.container(horizontal=True, gap="medium"):
        chosen = [
            name for name, (title, _) in MISTAKES.items() if controls.toggle(f"mistake_{name}", title, name == "axis")
        ]
    for name in chosen:
        outcome = MISTAKES[name][1](trace)
        is_scores = name == "shapes"
        dimensions = [str(i + 1) for i in range(len(outcome.wrong))]
        options: dict = {"scale": None if is_scores else UNIT, "masked_text": "NaN"}
        tables = [
            Table(
                f"{name}_wrong",
                f"✗ {outcome.wrong_title}",
                outcome.wrong,
                dimensions if is_scores else tokens,
                None if is_scores else tokens,
                role="alert",
                **options,
            ),
            Table(f"{name}_right", f"✓ {outcome.right_title}", outcome.right, tokens, tokens, role="value", **options),
        ]
        pictures, words = st.columns(2, vertical_alignment="center")
        with pictures:
            show.matrices(f"mistake.{name}", tables)
        with words:
            prose.takeaway(outcome.finding)
