"""The input to explain, and which answer to it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import streamlit as st

from attention_core.analysis.integrals import MOST_STEPS
from attention_core.analysis.word_effects import Case, open_case
from attention_core.errors import TooLongError
from attention_core.models.card import Card
from attention_core.models.catalogue import CATALOGUE, DRINK, SST2
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.widgets import controls, model_inputs
from attention_core.ui.widgets.model_inputs import Input

if TYPE_CHECKING:
    from attention_core.models.model import Model

ABOUT_THE_TEXT = ("first", "word", "position")
_QUESTION = ("Who repaired the lamp?", "After the storm, Mara repaired the lamp while Jonas cooked dinner.")
_SEARCH = ("how do plants make food", "Leaves use sunlight to turn water and air into sugar.")
_NAMES = "Ada Lovelace left London to work for Siemens."


@dataclass(frozen=True)
class Subject:
    card: Card
    given: Input
    target: str | None = None
    versus: str | None = None
    position: int | None = None  # the token of a tagger
    steps: int | None = None  # of integrated gradients

    @property
    def key(self) -> Hashable:
        about = serving.run_key(self.card.name, self.given.source, **self.given.options)
        return ("word effects", about, self.target, self.versus, self.position)

    def case(self) -> Case:
        """Offers a way out if the text is too long."""

        def work(model: "Model") -> Case:
            return open_case(model, self.given.source, self.target, self.versus, position=self.position, **options)

        options = self.given.options
        try:
            return serving.with_model(self.key, self.card.name, work)
        except TooLongError as problem:
            st.error(prose.literal(str(problem)))
            offer_first(problem.limit)
            raise prose.Halt from problem

    @property
    def arguments(self) -> list[str]:
        """Those of `token_effects` after the model, the input and the method, as Python."""
        named = {"target": self.target, "versus": self.versus, "position": self.position, "steps": self.steps}
        return [f"{name}={value!r}" for name, value in (self.given.options | named).items() if value is not None]


def offer_first(count: int) -> None:
    controls.action(say("Use the first {count:,} tokens", count=count), {"first": count, "word": None})


def ask(card: Card) -> Subject:
    """The text beside the model's menu, and the rest behind a button."""
    text, pair = example(card)
    if card.modality == "image":
        given = model_inputs.ask(card)
    else:
        text = controls.text("text", say("Text"), text, lines=2, resets=ABOUT_THE_TEXT)
        given = model_inputs.of_text(text)
        if pair:  # the model is of no use without one, so it stays in sight
            given = replace(given, pair=_pick_pair(pair))
    steps = None
    with controls.folded(say("More")):
        if card.modality == "text":
            if not pair and (card.takes_pairs or state.is_chosen("pair")):
                given = replace(given, pair=_pick_pair(""))
            counts = {"auto": say("Until they add up")} | {str(n): str(n) for n in (16, 32, 64, 128, MOST_STEPS)}
            chosen = controls.menu("steps", say("Steps of integrated gradients"), counts, "auto")
            steps = None if chosen == "auto" else int(chosen)
        hint = say("A leading space matters to some models. Type it, or ␣.")
        target = controls.text("target", say("Answer to explain"), placeholder=say("the model's own"), help=hint)
        rival = say("the runner-up") if card.classes and card.readout == "softmax" else say("nothing")
        versus = controls.text("versus", say("Versus"), placeholder=rival)
    position = state.integer("position", -1, -1, 10**6) if card.task == "tag_tokens" else -1
    return Subject(card, given, target or None, versus or None, None if position < 0 else position, steps)


def pick_token(case: Case) -> None:
    """A tagger has a class for each token, so the visitor chooses one to explain."""
    labels = case.encoded.tokens.labels
    choices = {str(i): f"{labels[i]} ({i})" for i in sorted({*case.movable.tolist(), case.prediction.position})}
    controls.menu("position", say("Explain the class of"), choices, str(case.prediction.position), width=220)


def _pick_pair(default: str) -> str | None:
    return controls.text("pair", say("A second sentence"), default, lines=2, resets=ABOUT_THE_TEXT).strip() or None


def example(card: Card) -> tuple[str, str]:
    """A text that asks this model something, and its second sentence if it needs one."""
    if card.task == "answer_span":
        return _QUESTION
    if card.readout == "raw" and card.takes_pairs:
        return _SEARCH
    texts = {
        "fill_mask": f"She poured the tea into a {card.mask_token} and drank it.",
        "next_token": DRINK,
        "tag_tokens": _NAMES,
    }
    return texts.get(card.task or "", CATALOGUE[SST2].text), ""
