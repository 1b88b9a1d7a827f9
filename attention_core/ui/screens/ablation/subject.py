"""The model and text under test on the ablation page, and its prediction before and after a change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from attention_core import analysis
from attention_core.analysis.predictions import Prediction
from attention_core.figures.grid import GridFigure, head_names
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.models.card import Card, Head
from attention_core.models.catalogue import DRINK, GPT2
from attention_core.models.hooks.interventions import Intervention
from attention_core.models.run import Run
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import model_picker, prediction, show

if TYPE_CHECKING:
    from attention_core.models.model import Model

T = TypeVar("T")
_SHOWN_ANSWERS = 6


@dataclass(frozen=True)
class Subject:
    """The model and text under test."""

    text: str
    max_tokens: int | None
    run: Run
    pair: str | None = None

    @property
    def card(self) -> Card:
        return self.run.card

    @property
    def is_example(self) -> bool:
        return (self.card.name, self.text) == (GPT2, DRINK)

    def key(self, *more: object) -> tuple[object, ...]:
        return (self.card.name, self.text, self.pair, self.max_tokens, *map(repr, more))

    def ask(self, function: Callable[..., T], changes: Sequence[Intervention] = ()) -> T:
        def work(model: "Model") -> T:
            found: Any = function(model, self.text, changes, pair=self.pair, max_tokens=self.max_tokens)
            return cast(T, found.without_vocabulary() if isinstance(found, Prediction) else found)

        return serving.with_model(self.key(function.__name__, changes), self.card.name, work)

    def source(self, function: str, *arguments: str) -> str:
        named = {"pair": self.pair, "max_tokens": self.max_tokens}
        options = [f"{name}={value!r}" for name, value in named.items() if value]
        return f"analysis.{function}({', '.join(['model', repr(self.text), *arguments, *options])})"


def example_text(card: Card) -> str:
    if card.task == "fill_mask" and card.modality == "text":
        return f"The cat sat on the {card.mask_token} because it was tired."
    return DRINK if card.task == "next_token" else model_picker.default_text(card.name)


def pick_heads(name: str, card: Card, default: list[str], figure: GridFigure, lead: bool = False) -> list[Head]:
    """A grid in which a click adds a head to the choice, or takes it out."""
    names = head_names(card.shape())
    chosen = state.several(name, names, default, say("heads of this model, such as 0.1,2.3"))

    def toggle(index: int) -> None:
        now = state.latest(name, ",".join(default)).split(",")
        state.update({name: ",".join(each for each in names if (each in now) != (each == names[index]))})

    indices = [names.index(each) for each in chosen]
    show.figure(replace(figure, off=indices), toggle, lead=lead)
    return [divmod(index, card.shape()[1]) for index in indices]


def before_and_after(
    subject: Subject, changes: Sequence[Intervention], lead: bool = False
) -> tuple[Prediction, Prediction]:
    before, after = subject.ask(analysis.predict), subject.ask(analysis.predict, changes)
    answers = list(dict.fromkeys([*before.top[:_SHOWN_ANSWERS], *after.top[: _SHOWN_ANSWERS // 2]]))
    shown = [before, after] if changes else [before]
    chances = np.array([[each.value(answer) for each in shown] for answer in answers])
    title, is_score = prediction.title_of(subject.card), subject.card.readout == "raw"
    if before.tags:
        title = say("Class of {token}", token=prose.quoted(subject.run.labels[before.position]))
    show.figure(
        Table(
            "prediction",
            title,
            chances,
            [answer.label for answer in answers],
            [say("before"), say("after")] if changes else [say("now")],
            say("score") if is_score else say("probability"),
            None if is_score else UNIT,
            row_role="",
            column_role="muted",
        ),
        lead=lead,
    )
    exports().add_array("logits", say("Logits after"), after.logits)
    return before, after
