"""A signed number for each head, as a map in which a click changes the circuit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.arrays import Bools, Floats
from attention_core.figures.grid import GridFigure, Values
from attention_core.figures.scale import Scale, Scheme
from attention_core.models.card import Head
from attention_core.phrases import say
from attention_core.text.numbers import number
from attention_core.ui.screens.circuits.task import Task, heads_in
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import head_results, show

_STRONGEST, _TELLING_SHARE = 4, 0.2


@dataclass(frozen=True)
class Reading:
    effects: Floats
    note: str
    is_estimate: Bools | None = None
    scheme: Scheme = "removal"


class HeadMap:
    """It can be drawn again and again in one run, while a sweep fills it in."""

    def __init__(self, task: Task, title: str, outlined: Sequence[Head], on_click: Callable[[Head], None]) -> None:
        self._shape, self._title, self._outlined = task.card.shape(), title, outlined
        self._empty_layers = task.card.empty_layers
        per_layer = self._shape[1]
        self._on_click = lambda index: on_click(divmod(index, per_layer))
        self._slot, self._drafts = task.layout.picture.empty(), count()

    def draft(self, reading: Reading) -> None:
        figure = replace(self._figure(reading), id=f"draft{next(self._drafts)}")
        with self._slot.container():
            show.draft(figure, self._on_click, lead=True)

    def draw(self, reading: Reading) -> None:
        with self._slot.container():
            show.figure(self._figure(reading), self._on_click, lead=True)

    def _figure(self, reading: Reading) -> GridFigure:
        is_estimate = np.zeros(len(reading.effects), bool) if reading.is_estimate is None else reading.is_estimate
        title = say("estimated effect") if is_estimate.all() else say("effect")
        figure = GridFigure.of_heads(
            "effect_map",
            self._title,
            self._shape,
            Values(reading.effects, title, Scale.fitting(reading.scheme, reading.effects)),
            off=[layer * self._shape[1] + head for layer, head in self._outlined],
            note=reading.note,
            hint=say("Click a head to add it to the circuit, or to take it out."),
            without=self._empty_layers,
        )
        names = [
            say("{head} (estimate)", head=name) if rough else name
            for name, rough in zip(figure.layout.names, is_estimate, strict=True)
        ]
        return replace(figure, layout=replace(figure.layout, names=names), off_name=say("in the circuit"))


def means(by_prompt: Call[pd.DataFrame]) -> Call[pd.DataFrame]:
    return call(analysis.mean_over_prompts, by_prompt)


def on_the_grid(task: Task, table: pd.DataFrame) -> Floats:
    """Each head's effect, with NaN in a hybrid's layers that have none."""
    effects = np.full(task.card.shape(), np.nan)
    effects[table["layer"].to_numpy(int), table["head"].to_numpy(int)] = table["effect"]
    return effects.ravel()


def strongest(table: pd.DataFrame, besides: Sequence[Head] = ()) -> pd.DataFrame:
    """The few rows with the largest effects of either sign, and none that is 0 or slight beside the first."""
    table = table[[head not in besides for head in heads_in(table)]]
    sizes = table["effect"].abs().dropna().nlargest(_STRONGEST)
    return table.loc[sizes.index[(sizes > 0) & (sizes >= _TELLING_SHARE * sizes.max())]]


def listed(rows: pd.DataFrame) -> str:
    """`9.9 (−1.75), 10.7 (+0.95)`."""
    named = zip(heads_in(rows), rows["effect"], strict=True)
    return ", ".join(f"{layer}.{head} ({'+' * (effect > 0)}{number(effect)})" for (layer, head), effect in named)


def add_button(rows: pd.DataFrame, on_click: Callable[[list[Head]], None]) -> None:
    if heads := heads_in(rows):
        label = say("Add {heads}", heads=", ".join(f"{layer}.{head}" for layer, head in heads))
        st.button(label, key="add_strongest", on_click=on_click, args=(heads,), icon=":material/add:")


def tables(task: Task, table: pd.DataFrame, by_prompt: pd.DataFrame) -> None:
    """Every head's mean and spread, and under Export the prompts behind them."""
    linked = head_results.with_links(table, task.card, task.link())
    titles = {"effect": say("Mean effect"), "spread": say("Standard deviation")}
    columns = {name: show.decimals(title) for name, title in titles.items()} | {"prompts": say("Prompts")}
    with task.layout.below:
        head_results.folded_table(
            "effects", say("Effects"), linked.sort_values("effect", key=np.abs, ascending=False), columns
        )
    exports().add_table("by_prompt", say("Effects on each prompt"), by_prompt)
