"""The model and prompts under study, and the circuit that has been found so far."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core import analysis
from attention_core.analysis.scoring.case_sets import CaseSet, cases_of
from attention_core.errors import InputError
from attention_core.io import circuits
from attention_core.io.circuits import MAX_EDGES, MAX_HEADS, Circuit
from attention_core.jobs import SoFar
from attention_core.lazy import cached_property
from attention_core.models.card import Card, Head
from attention_core.phrases import phrase, said, say, say_count
from attention_core.ui.screens.circuits.prompt_sets import MAX_PROMPTS
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call, loaded
from attention_core.ui.widgets import prompt_input, show

MAX_TOKENS = 128
_FIRST_HEADS = 3


@dataclass(frozen=True)
class Layout:
    """The picture first, with the circuit beside it."""

    summary: DeltaGenerator
    picture: DeltaGenerator
    choices: DeltaGenerator
    question: DeltaGenerator  # the controls of a sweep, which stand beside its map
    side: DeltaGenerator
    advice: DeltaGenerator
    below: DeltaGenerator

    @classmethod
    def make(cls) -> Layout:
        summary = st.container()
        main, side = st.columns([6, 5], gap="medium")
        return cls(
            summary,
            main.container(),
            main.container(),
            side.container(),
            side.container(),
            side.container(),
            st.container(),
        )


class Task:
    def __init__(self, card: Card, prompts: Call[pd.DataFrame], layout: Layout) -> None:
        if len(serving.answer(prompts)) > MAX_PROMPTS:
            counts = {"count": len(serving.answer(prompts)), "limit": MAX_PROMPTS}
            raise InputError(
                phrase("There are {count:,} prompts, and this page takes {limit}. Use fewer, or use Python.", **counts)
            )
        self.card, self.layout, self._prompts = card, layout, prompts
        self.cases: CaseSet = serving.answer(self.call(cases_of))
        self.lengths = [len(case.encoded.tokens) for case in self.cases.cases]
        if (longest := max(self.lengths)) > MAX_TOKENS:
            counts = {"count": longest, "limit": MAX_TOKENS}
            raise InputError(
                phrase(
                    "A prompt has {count:,} tokens, and this page takes {limit}. Shorten it, or use Python.", **counts
                )
            )

    @property
    def has_contrasts(self) -> bool:
        return self.cases.cases[0].donor is not None

    @property
    def has_answer(self) -> pd.Series:
        """For each row: whether it names its answer. If not, the model's own is scored, and cannot be wrong."""
        columns = ["target", "label"] if self.card.classes else ["target"]
        return self.table.reindex(columns=columns).notna().any(axis=1)

    @property
    def table(self) -> pd.DataFrame:
        return serving.answer(self._prompts)

    def call(self, function: Any, *arguments: Any, **options: Any) -> Call[Any]:
        return call(function, loaded(self.card.name), self._prompts, *arguments, **options)

    def paths(self, receivers: Sequence[Head], site: circuits.Input) -> Call[pd.DataFrame]:
        return self.call(analysis.path_effects, list(receivers) or None, site, by_prompt=True).named("paths")

    def link(self, index: int = 0) -> dict[str, object]:
        """One prompt, as another page's state."""
        return prompt_input.in_a_link(prompt_input.Asked(self.card, self.cases.cases[index].prompt))

    @cached_property
    def scores(self) -> SoFar[pd.DataFrame]:
        with self.layout.summary:
            return serving.follow(self.call(analysis.predict), say("prompts"))

    @cached_property
    def circuit(self) -> Circuit:
        """Until the visitor changes it, the few heads that help the answer most by their direct path."""
        first: tuple[Head, ...] = ()
        if not state.is_chosen("circuit"):
            start = say("Find the first heads of the circuit")
            with self.layout.side:
                paths = serving.follow(self.paths((), "query"), phrase("paths"), ask_first=start).result
            if paths is not None:
                paths = analysis.mean_over_prompts(paths)
                helpers = paths[paths["effect"] < 0].nsmallest(_FIRST_HEADS, "effect")
                first = tuple(sorted(heads_in(helpers)))
        shape, limits = self.card.shape(), {"heads": MAX_HEADS, "edges": MAX_EDGES}
        expected = phrase("at most {heads} heads of this model, such as 0.1,2.3", **limits)
        listed = state.read(
            "circuit",
            circuits.heads_text(first),
            lambda text: circuits.heads_text(circuits.parse_heads(text, shape)),
            expected,
        )
        heads = circuits.parse_heads(listed, shape)
        expected = phrase(
            "at most {edges} paths up from one head of the circuit to another, such as 0.1-2.3q", **limits
        )
        edges = _read("edges", lambda text: circuits.parse_edges(text, heads), expected)
        return Circuit(
            heads, edges, _read("names", lambda text: circuits.parse_names(text, heads), phrase("names for heads"))
        )

    def editor(self) -> Editor:
        return Editor(self.card.shape(), self.circuit)

    def list_skipped(self) -> None:
        if skipped := self.cases.skipped:
            title = say_count(
                "{count} row cannot be used: see why", "{count} rows cannot be used: see why", len(skipped)
            )
            with st.expander(title, icon=":material/warning:"):
                rows = pd.DataFrame(
                    [(each.line, said(each.reason), each.text) for each in skipped], columns=["row", "reason", "text"]
                )
                show.csv_table(
                    "skipped", say("Skipped"), rows, {"row": say("Row"), "reason": say("Why"), "text": say("Text")}
                )


@dataclass(frozen=True)
class Editor:
    """Changes the circuit from a callback. It is small, because the session keeps callbacks."""

    shape: tuple[int, int]
    shown: Circuit

    def apply(self, edit: Callable[[Circuit], Circuit], **more: str) -> None:
        """Builds on any earlier act that the screen has yet to show."""
        values = {name: state.latest(name, text) for name, text in self.shown.to_values().items()}
        try:
            heads = circuits.parse_heads(values["circuit"], self.shape)
            latest = Circuit(
                heads, circuits.parse_edges(values["edges"], heads), circuits.parse_names(values["names"], heads)
            )
        except ValueError:  # it was another model's
            latest = self.shown
        edited = edit(latest)
        if len(edited.heads) > MAX_HEADS or len(edited.edges) > MAX_EDGES:
            st.toast(
                say("A circuit here holds {heads} heads and {edges} paths at most.", heads=MAX_HEADS, edges=MAX_EDGES)
            )
        else:
            values = edited.to_values() | more
            left = {circuits.head_name(head) for head in set(latest.heads) - set(edited.heads)}
            stale = [
                name for name in ("receivers", "node") if left & set(values.get(name, state.latest(name)).split(","))
            ]
            state.update({**values, **dict.fromkeys(stale)})


def heads_in(table: pd.DataFrame) -> list[Head]:
    return [(int(layer), int(head)) for layer, head in zip(table["layer"], table["head"], strict=True)]


def _read(name: str, parse: Callable[[str], Any], expected: str) -> Any:
    """A part of the circuit that is empty by default."""

    def checked(text: str) -> str:
        parse(text)
        return text

    return parse(state.read(name, "", checked, expected))
