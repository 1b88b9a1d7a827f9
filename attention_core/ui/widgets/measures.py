"""The choice between raw weights and the measures built on them, and how a map is trimmed and coloured."""

from collections.abc import Hashable
from dataclasses import dataclass

import streamlit as st

from attention_core.analysis import attribution
from attention_core.analysis.maps import head_map
from attention_core.models.card import Card
from attention_core.models.run import Run
from attention_core.text.maps import HeadMap
from attention_core.ui.visit import serving
from attention_core.ui.widgets import controls, snippets

TITLES = {"weights": "Weights", "norm": "Norm-weighted", "rollout": "Rollout", "contacts": "Contact map"}
NOUNS = {"weights": "weight", "norm": "share", "rollout": "flow", "contacts": "score"}
NOTES = {
    "weights": "Weights show what a head mixed, not what caused a prediction.",
    "norm": "Each weight times the size of what its value adds. It shows how much a key moves this head's "
    "output, but not whether later layers use it.",
    "rollout": "The mean of the heads, multiplied through every layer up to this one. It estimates how input "
    "tokens spread, but ignores values and feed-forward layers.",
    "contacts": "The weights made symmetric, less each residue's overall level. Marks far from the diagonal "
    "hint at residues that touch; they are not a prediction of the fold.",
}


@dataclass(frozen=True)
class View:
    measure: str = "weights"
    merge_words: bool = False
    hide_special: bool = False
    log: bool = False

    @property
    def noun(self) -> str:
        return NOUNS[self.measure]

    def of(self, run: Run, run_key: Hashable, layer: int, head: int | None, kind: str | None = None) -> HeadMap:
        values = None
        if self.measure == "rollout":
            values = serving.in_turn((run_key, "rollout", layer, kind), lambda: attribution.rollout(run, layer, kind))
        elif self.measure == "norm":
            values = attribution.norm_weighted(run, layer, head, kind)
        elif self.measure == "contacts":
            values = attribution.contact_map(run, layer, head)
        return head_map(
            run,
            layer,
            head,
            kind=kind,
            merge_words=self.merge_words,
            hide_special=self.hide_special,
            values=values,
        )

    def title(self, layer: int, head: int | None) -> str:
        if self.measure == "rollout":
            return f"Rollout to layer {layer}"
        name = f"Layer {layer}, mean of heads" if head is None else f"Head {layer}.{head}"
        return name if self.measure == "weights" else f"{name}, {TITLES[self.measure].lower()}"

    def source(self, run: str, layer: int, head: int | None, kind: str | None = None) -> str:
        """The expression that `of` evaluates, for a snippet."""
        by_kind = f", kind={kind!r}" if kind not in (None, "self") else ""
        values = {
            "weights": "",
            "norm": f", values=analysis.norm_weighted({run}, {layer}, {head}{by_kind})",
            "rollout": f", values=analysis.rollout({run}, {layer}{by_kind})",
            "contacts": f", values=analysis.contact_map({run}, {layer}, {head})",
        }[self.measure]
        trims = snippets.call("", merge_words=self.merge_words, hide_special=self.hide_special)[1:-1]
        return f"analysis.head_map({run}, {layer}, {head}{by_kind}{values}{', ' if trims else ''}{trims})"


def pick_view(card: Card, kind: str | None = None, is_aligned: bool = False) -> View:
    """`is_aligned`: the page has merged the tokens into words already, to line them up."""
    applies = {
        "norm": not card.limitation,
        "rollout": kind != "cross",
        "contacts": card.modality == "protein",
    }
    choices = {name: title for name, title in TITLES.items() if applies.get(name, True)}
    measure = controls.menu("measure", "Show", choices, "weights", width=150)
    merge_words, hide_special = is_aligned, card.modality == "speech" and kind != "decoder"
    with st.container(horizontal=True, width="content"):
        if card.modality in ("text", "translation") and not is_aligned:
            merge_words = controls.toggle("words", "Words", help="Merge subword pieces into words.")
        if card.modality != "image" and not hide_special:
            first = " and the first token" if card.causal else ""
            hide_special = controls.toggle("hide", "Hide special", help=f"Hide special tokens{first}.")
        return View(measure, merge_words, hide_special, controls.toggle("log", "Log colour"))
