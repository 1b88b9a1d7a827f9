"""The projection lab's common mistakes."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from attention_core.attention import AttentionTrace
from attention_core.experiments import mistakes as made
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table, Tables
from attention_core.phrases import together
from attention_core.ui import prose
from attention_core.ui.widgets import controls, show


def mistakes(trace: AttentionTrace, tokens: Sequence[str], lead: bool) -> None:
    """For each mistake that is switched on, the wrong result beside the right one, and then the switches."""
    results = st.container()
    with st.container(horizontal=True, gap="medium"):
        titles = made.titles().items()
        chosen = [name for name, title in titles if controls.toggle(f"mistake_{name}", title, name == "axis")]
    for name in chosen:
        outcome = made.MISTAKES[name](trace)
        right = Table(f"{name}_right", together("✓ ", outcome.right_title), outcome.right, tokens, tokens, role="value")
        right = replace(right, scale=None if name == "shapes" else UNIT, masked_text="NaN")
        wrong = replace(
            right, id=f"{name}_wrong", title=together("✗ ", outcome.wrong_title), values=outcome.wrong, role="alert"
        )
        if name == "shapes":  # dimensions against dimensions
            wrong = replace(wrong, rows=[str(i + 1) for i in range(len(outcome.wrong))], columns=None)
        pictures, words = results.columns(2, vertical_alignment="center")
        with pictures:
            show.figure(Tables(wrong, right), lead=lead and name == chosen[0])
        with words:
            prose.takeaway(outcome.finding)
