"""The choice between raw weights and the measures built on them, and how a map is trimmed and coloured."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from attention_core.analysis import attribution
from attention_core.analysis.maps import head_map
from attention_core.arrays import Floats
from attention_core.figures import switches
from attention_core.models.card import Card
from attention_core.models.run import Run
from attention_core.models.viewing import Offered, opening_switches
from attention_core.phrases import say
from attention_core.text.maps import HeadMap
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls

_QUEUED_FROM = 256  # tokens from which all the heads of a layer are heavy work


@dataclass(frozen=True)
class _Step:
    """A call of `analysis` on a run. The page makes it, and "Show the code" writes it, so the two agree."""

    function: Callable[..., Any]
    arguments: tuple[int | None, ...]
    options: dict[str, object]

    def source(self, run: str, **expressions: str) -> str:
        named = {name: repr(value) for name, value in self.options.items() if value} | expressions
        written = [run, *map(repr, self.arguments), *(f"{name}={value}" for name, value in named.items())]
        return f"analysis.{self.function.__name__}({', '.join(written)})"


@dataclass(frozen=True)
class View(switches.Switches):
    def values(self, run: Run, run_key: Hashable, layer: int, head: int | None, kind: str | None = None) -> Floats:
        """The measure, token by token."""
        step = self._measuring(layer, head, kind)

        def work() -> Floats:
            return step.function(run, *step.arguments, **step.options) if step else run.weights(layer, head, kind)

        if self.measure == "rollout":
            return serving.in_turn((run_key, "rollout", layer, kind), work)
        if head is None and len(run.stack(kind).keys) >= _QUEUED_FROM:
            return serving.in_turn((run_key, "mean", self.measure, layer, kind), work)
        return work()

    def trim(self, run: Run, layer: int, values: Floats, kind: str | None = None) -> HeadMap:
        return head_map(
            run, layer, kind=kind, merge_words=self.merge_words, hide_special=self.hide_special, values=values
        )

    def of(self, run: Run, run_key: Hashable, layer: int, head: int | None, kind: str | None = None) -> HeadMap:
        return self.trim(run, layer, self.values(run, run_key, layer, head, kind), kind)

    def source(self, run: str, layer: int, head: int | None, kind: str | None = None) -> str:
        """An expression that gives what `of` gives, for a snippet."""
        kind = None if kind == "self" else kind
        trims = {"kind": kind, "merge_words": self.merge_words, "hide_special": self.hide_special}
        mapping, measuring = _Step(head_map, (layer, head), dict(trims)), self._measuring(layer, head, kind)
        return mapping.source(run, values=measuring.source(run)) if measuring else mapping.source(run)

    def _measuring(self, layer: int, head: int | None, kind: str | None) -> _Step | None:
        return {
            "norm": _Step(attribution.norm_weighted, (layer, head), {"kind": kind}),
            "rollout": _Step(attribution.rollout, (layer,), {"kind": kind}),
            "contacts": _Step(attribution.contact_map, (layer, head), {}),
        }.get(self.measure)


def pick_view(card: Card, kind: str | None = None, is_aligned: bool = False) -> View:
    """`is_aligned`: the page has merged the tokens into words already, to line them up."""
    offered, start, labels = Offered.by(card, kind), opening_switches(card, kind), switches.labels()
    choices = {name: measure.label for name, measure in switches.measures().items() if name in offered.measures}
    measure = controls.menu("measure", labels["measure"], choices, start.measure, width=170)
    merge_words, hide_special = is_aligned, start.hide_special
    with st.container(horizontal=True, width="content"):
        if offered.words and not is_aligned:
            merge_words = controls.toggle("words", labels["words"], help=say("Merge subword pieces into words."))
        if offered.hide:
            hides = say("Hide special tokens and the first token.") if card.causal else say("Hide special tokens.")
            hide_special = controls.toggle("hide", labels["hide"], help=hides)
        return View(measure, merge_words, hide_special, controls.toggle("log", labels["log"], start.log))
