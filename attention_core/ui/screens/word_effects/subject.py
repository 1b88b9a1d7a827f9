"""The input to explain, and which answer to it."""

from dataclasses import dataclass, field
from typing import Any

from attention_core.analysis.words.integrals import MOST_STEPS
from attention_core.analysis.words.masked_prompt import MaskedPrompt
from attention_core.models.card import Card
from attention_core.models.catalogue import CATALOGUE, DRINK, SST2
from attention_core.models.prompt import Prompt
from attention_core.phrases import say
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.widgets import answer_picker, controls, model_inputs, prompt_input
from attention_core.ui.widgets.answer_picker import Picked
from attention_core.ui.widgets.prompt_input import Asked

ABOUT_THE_TEXT = ("word", "position")
_QUESTION = Prompt("Who repaired the lamp?", "After the storm, Mara repaired the lamp while Jonas cooked dinner.")
_SEARCH = Prompt("how do plants make food", "Leaves use sunlight to turn water and air into sugar.")
_NAMES = "Ada Lovelace left London to work for Siemens."


@dataclass
class Options:
    """What is chosen under More."""

    versus: str | None = None
    steps: int | None = None  # of integrated gradients


@dataclass(frozen=True)
class Subject:
    asked: Asked
    picked: Picked
    options: Options = field(default_factory=Options)
    position: int | None = None  # the token of a tagger

    @property
    def card(self) -> Card:
        return self.asked.card

    def call(self, function: Any, *arguments: Any, **more: Any) -> Call[Any]:
        about = {"target": self.picked.target, "versus": self.options.versus, "position": self.position}
        return call(function, self.asked.model, self.asked.argument, *arguments, **about, **more)

    def masked(self) -> MaskedPrompt:
        with prompt_input.offering_a_cut():
            return serving.answer(self.call(MaskedPrompt, score=None))


def ask(card: Card) -> tuple[Asked, Options]:
    """The text beside the model's menu, and the rest behind a button."""
    options = Options()

    def more() -> None:
        rival = say("the runner-up") if card.classes and card.readout == "softmax" else say("nothing")
        options.versus = controls.text("versus", say("Compared with"), placeholder=rival) or None
        if card.modality == "text":
            counts = {"auto": say("Automatic")} | {str(n): str(n) for n in (16, 32, 64, 128, MOST_STEPS)}
            chosen = controls.menu("steps", say("Steps of integrated gradients"), counts, "auto")
            options.steps = None if chosen == "auto" else int(chosen)

    if card.modality == "text":
        return prompt_input.ask(
            card, _example(card), ABOUT_THE_TEXT, label=say("Text"), joins_pair=True, more=more
        ), options
    picture = model_inputs.ask(card).prompt
    with controls.folded(say("More")):
        reply = prompt_input.answer_field("", ABOUT_THE_TEXT)
        more()
    return Asked(card, picture, reply, stale=ABOUT_THE_TEXT), options


def pick(asked: Asked, options: Options) -> Subject:
    asked.require_text(say("Type something above to see which words drive the prediction."))
    position = state.integer("position", -1, -1, 10**6) if asked.card.task == "tag_tokens" else -1
    picked = answer_picker.pick(asked, say("Pick a word, or drag over several, to explain just that."))
    return Subject(asked, picked, options, None if position < 0 else position)


def pick_token(masked: MaskedPrompt) -> None:
    """A tagger has a class for each token, so the visitor chooses one to explain."""
    labels, position = masked.case.encoded.tokens.labels, masked.case.place.position
    choices = {str(i): f"{labels[i]} ({i})" for i in sorted({*masked.movable.tolist(), position})}
    controls.menu("position", say("Token to explain"), choices, str(position), width=220)


def _example(card: Card) -> str | Prompt:
    """What asks this model something."""
    if card.task == "answer_span":
        return _QUESTION
    if card.readout == "raw" and card.takes_pairs:
        return _SEARCH
    texts = {
        "fill_mask": f"She poured the tea into a {card.mask_token} and drank it.",
        "next_token": DRINK,
        "tag_tokens": _NAMES,
    }
    return texts.get(card.task or "", CATALOGUE[SST2].text)
