"""Answers that name heads. Every one of them can be opened in Inspect heads."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import ArrayLike

from attention_core.analysis.weights import maps
from attention_core.figures.grid import GridFigure, Layout, Thumbnails, Values
from attention_core.models.card import Card, Head
from attention_core.models.run import Run, real_heads
from attention_core.phrases import say, say_count, sentences
from attention_core.ui import prose
from attention_core.ui.visit import sitemap, state
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import show

_THUMBNAILS = 12


def with_links(table: pd.DataFrame, card: Card, text: str | Mapping[str, object]) -> pd.DataFrame:
    """Adds `link`. A text too long for one is left behind."""
    shared = _state(card, text)
    start = sitemap.address("inspect_heads", shared) or sitemap.address("inspect_heads", {"model": card.name})
    table = real_heads(table, card)
    heads = zip(table["layer"], table["head"], strict=True)
    return table.assign(link=[f"{start}&layer={layer}&head={head}" for layer, head in heads])


def table(
    id: str,
    title: str,
    linked: pd.DataFrame,
    columns: Mapping[str, Any],
    first: Mapping[str, Any] | None = None,
    **options: Any,
) -> None:
    link = st.column_config.LinkColumn(say("Open"), display_text=say("Inspect"))
    show.csv_table(
        id,
        title,
        linked,
        {**(first or {}), "layer": say("Layer"), "head": say("Head"), **columns, "link": link},
        **options,
    )


def ranking(
    title: str, ranked: pd.DataFrame, score: tuple[str, str], run: Run, on_pick: Callable[[Head], None]
) -> None:
    """The first few heads of a ranked table, as thumbnails. `score` is (column, title)."""
    top = ranked.head(_THUMBNAILS)
    heads = [(int(layer), int(head)) for layer, head in zip(top["layer"], top["head"], strict=True)]
    numbers = [f"{layer}.{head}" for layer, head in heads]
    figure = GridFigure(
        "ranking",
        title,
        Layout([say("Head {head}", head=each) for each in numbers], 6, captions=numbers, largest=104),
        Thumbnails(maps.thumbnails(run)[[layer * run.card.shape()[1] + head for layer, head in heads]]),
        Values(top[score[0]].to_numpy(), score[1]),
        hint=say("The best heads come first. Click one to see it above."),
        data_view="ranking",
    )
    show.figure(figure, lambda index: on_pick(heads[index]))


def folded_table(id: str, title: str, linked: pd.DataFrame, columns: Mapping[str, Any]) -> None:
    """The same behind an expander. A table is slow to draw, so a shut one is only offered under Export."""
    fold = prose.expander(say("Every head, as a table"), "table", f"table.{id}")
    if fold.open:
        with fold:
            table(id, title, linked, columns, height=320)
    else:
        exports().add_table(id, title, linked.drop(columns="link"))


def with_ties(sentence: str, scores: ArrayLike) -> str:
    """A sentence about the head with the highest score, and another if that place is shared."""
    values = np.asarray(scores, float)
    others = int(np.isclose(values, np.nanmax(values), rtol=1e-6, atol=0).sum()) - 1
    tie = say_count("{count} other head ties with it.", "{count} other heads tie with it.", others)
    return sentences(sentence, tie) if others else sentence


def name_of(row: pd.Series) -> str:
    return f"{int(row['layer'])}.{int(row['head'])}"


def is_among(table: pd.DataFrame, heads: Sequence[Head]) -> list[bool]:
    return [head in heads for head in zip(table["layer"], table["head"], strict=True)]


def open_button(card: Card, text: str | Mapping[str, object], head: Head, key: str = "open") -> None:
    label = say("Inspect head {layer}.{head}", layer=head[0], head=head[1])
    st.button(
        label,
        on_click=open_head,
        args=(card, text, head),
        key=key,
        type="tertiary",
        icon=":material/grid_view:",
    )


def open_head(card: Card, text: str | Mapping[str, object], head: Head) -> None:
    state.go("inspect_heads", _state(card, text) | {"layer": head[0], "head": head[1]})


def _state(card: Card, text: str | Mapping[str, object]) -> dict[str, object]:
    """A prompt that is more than a text comes from `prompt_input.in_a_link`."""
    prompt = {"sequence" if card.modality == "protein" else "text": text} if isinstance(text, str) else text
    return {"model": card.name, **prompt}
