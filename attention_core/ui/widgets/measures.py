"""The choice between raw weights and the measures built on them, and how a map is trimmed and coloured."""

from dataclasses import dataclass

import streamlit as st

from attention_core import analysis
from attention_core.arrays import Floats
from attention_core.figures import switches
from attention_core.models.card import Card
from attention_core.models.run import Run
from attention_core.models.viewing import Offered, opening_switches
from attention_core.phrases import say
from attention_core.text.maps import HeadMap
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.widgets import controls

_QUEUED_FROM = 256  # tokens from which all the heads of a layer are heavy work


@dataclass(frozen=True)
class View(switches.Switches):
    def measured(self, run: Call[Run], layer: int, head: int | None, kind: str | None = None) -> Call[Floats]:
        """The measure, token by token. `run` is settled."""
        assert run.result is not None
        is_heavy = head is None and len(run.result.stack(kind).keys) >= _QUEUED_FROM
        kind = None if kind == "self" else kind
        if self.measure == "rollout":
            return call(analysis.rollout, run, layer, kind=kind)
        found = {
            "norm": call(analysis.norm_weighted, run, layer, head, kind=kind),
            "contacts": call(analysis.contact_map, run, layer, head),
        }.get(self.measure, call(Run.weights, run, layer, head, kind=kind))
        return found if is_heavy else found.run_in("each time")

    def trimmed(self, run: Call[Run], layer: int, values: Call[Floats], kind: str | None = None) -> Call[HeadMap]:
        trims = {"merge_words": self.merge_words, "hide_special": self.hide_special}
        kind = None if kind == "self" else kind
        if values.function is Run.weights and values.where == "each time":
            return call(analysis.head_map, *values.arguments, kind=kind, **trims).run_in("each time")
        return call(analysis.head_map, run, layer, kind=kind, values=values, **trims).run_in("each time")

    def of(self, run: Call[Run], layer: int, head: int | None, kind: str | None = None) -> Call[HeadMap]:
        return self.trimmed(run, layer, self.measured(run, layer, head, kind), kind)


def pick_view(card: Card, kind: str | None = None, is_aligned: bool = False) -> View:
    """`is_aligned`: the page has merged the tokens into words already, to line them up."""
    offered, start, labels = Offered.by(card, kind), opening_switches(card, kind), switches.labels()
    choices = {name: measure.label for name, measure in switches.measures().items() if name in offered.measures}
    measure = controls.menu("measure", labels["measure"], choices, start.measure, width=170)
    merge_words, hide_special = is_aligned, start.hide_special
    with st.container(horizontal=True, width="content"):
        if offered.words and not is_aligned:
            merge_words = controls.toggle(
                "words", labels["words"], help=say("Merge tokens that are parts of one word.")
            )
        if offered.hide:
            hides = say("Hide special tokens and the first token.") if card.causal else say("Hide special tokens.")
            hide_special = controls.toggle("hide", labels["hide"], help=hides)
        return View(measure, merge_words, hide_special, controls.toggle("log", labels["log"], start.log))
