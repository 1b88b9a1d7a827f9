"""The model, prompt and answer under test on the ablation page, and the answer before and after a change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from attention_core import analysis
from attention_core.analysis.scoring.cases import Case, case_of
from attention_core.figures.grid import GridFigure, head_names
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.lazy import cached_property
from attention_core.models.card import Card, Head
from attention_core.models.catalogue import DRINK, GPT2
from attention_core.models.hooks.changing.interventions import Ablate
from attention_core.models.prompt import Prompt
from attention_core.models.run import Run
from attention_core.phrases import say, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import model_inputs, model_picker, prediction, prompt_input, show
from attention_core.ui.widgets.answer_picker import Picked
from attention_core.ui.widgets.prompt_input import Asked

Draw = Callable[..., None]  # `show.figure`, or `show.draft`

_SHOWN_ANSWERS = 6
_WRITTEN = 16  # tokens that a changed model writes after a plain text


@dataclass(frozen=True)
class Subject:
    asked: Asked
    picked: Picked
    running: Call[Run]  # on the prompt, and on an answer of several tokens

    @property
    def card(self) -> Card:
        return self.asked.card

    @property
    def run(self) -> Run:
        return serving.answer(self.running)

    @property
    def is_example(self) -> bool:
        return (self.card.name, self.asked.prompt) == (GPT2, Prompt(DRINK))

    @cached_property
    def case(self) -> Case:
        with prompt_input.offering_a_cut():
            return serving.answer(self.call(case_of, self.picked.target))

    @property
    def has_long_answer(self) -> bool:
        return len(self.picked.labels) > 1 or bool(self.case.target and self.case.target.later)

    def call(self, function: Any, *arguments: Any, **options: Any) -> Call[Any]:
        return call(function, self.asked.model, self.asked.argument, *arguments, **options)


@dataclass(frozen=True)
class Outcome:
    after: Call[Any]  # the numbers after the change
    moved: str  # a sentence


def subject_of(asked: Asked, picked: Picked, leads_to_a_job: bool) -> Subject:
    answered = replace(asked, reply=picked.text if len(picked.labels) > 1 else "", generate=0)
    return Subject(asked, picked, model_inputs.run(answered, leads_to_a_job=leads_to_a_job))


def example_text(card: Card) -> str:
    if card.task == "fill_mask" and card.modality == "text":
        return f"The cat sat on the {card.mask_token} because it was tired."
    return DRINK if card.task == "next_token" else model_picker.default_text(card.name)


def pick_heads(
    name: str, card: Card, default: list[str], figure: GridFigure, lead: bool = False, draw: Draw = show.figure
) -> list[Head]:
    """A grid in which a click adds a head to the choice, or takes it out."""
    names = head_names(card.shape())
    chosen = state.several(name, names, default, say("heads of this model, such as 0.1,2.3"))

    def toggle(index: int) -> None:
        now = state.latest(name, ",".join(default)).split(",")
        state.update({name: ",".join(each for each in names if (each in now) != (each == names[index]))})

    indices = [names.index(each) for each in chosen]
    draw(replace(figure, off=indices), toggle, lead=lead)
    return [divmod(index, card.shape()[1]) for index in indices]


def before_and_after(subject: Subject, changes: list[Any], lead: bool = False) -> Outcome:
    """A table of the likeliest answers or, for an answer of several tokens, of each of those."""
    return (_each_token if subject.has_long_answer else _likeliest)(subject, changes, lead)


def what_it_writes(subject: Subject, changes: list[Any]) -> None:
    if any(isinstance(each, Ablate) and each.mode == "mean" for each in changes):
        return  # a mean over the text is not known while that is being written
    count = subject.asked.generate or _WRITTEN
    before, after = (subject.call(analysis.continuation, *each, count=count) for each in ((), (changes,)))
    written = (say("Before"), serving.answer(before)), (say("After"), serving.answer(after))
    prose.listing(say("How the model continues"), [(name, "…" + text.replace("\n", "↵")) for name, text in written])


def _likeliest(subject: Subject, changes: list[Any], lead: bool) -> Outcome:
    changed = subject.call(analysis.predict, changes)
    before, after = serving.answer(subject.call(analysis.predict, [])), serving.answer(changed)
    answers = list(dict.fromkeys([*before.top[:_SHOWN_ANSWERS], *after.top[: _SHOWN_ANSWERS // 2]]))
    values = [[each.value(answer) for answer in answers] for each in (before, after)]
    title, is_score = prediction.title_of(subject.card), subject.card.readout == "raw"
    if before.tags:
        title = say("Class of {token}", token=prose.quoted(subject.run.labels[before.position]))
    _draw(title, [each.label for each in answers], values[: 1 + bool(changes)], is_score, lead)
    exports().add_array("logits", say("Logits after"), after.logits)
    moved = _moved(answers[0].label, values[0][0], values[1][0], is_score)
    if after.top[0] != before.top[0]:
        moved = sentences(moved, say("{answer} is now the likeliest.", answer=prose.quoted(after.top[0].label)))
    return Outcome(changed.attribute("logits"), moved)


def _each_token(subject: Subject, changes: list[Any], lead: bool) -> Outcome:
    unchanged, changed = (
        subject.call(analysis.answer_probabilities, subject.picked.target, each) for each in ([], changes)
    )
    before, after = serving.answer(unchanged), serving.answer(changed)
    values = [before["probability"].tolist(), after["probability"].tolist()]
    _draw(say("Each token of the answer"), before["label"].tolist(), values[: 1 + bool(changes)], False, lead)
    exports().add_table("answer_after", say("The answer's tokens after the change"), after)
    return Outcome(
        changed, _moved(subject.case.answer.label, float(np.prod(values[0])), float(np.prod(values[1])), False)
    )


def _draw(title: str, labels: Sequence[str], columns: list[list[float]], is_score: bool, lead: bool) -> None:
    headings = [say("before"), say("after")] if len(columns) == 2 else [say("now")]
    note, scale = (say("score"), None) if is_score else (say("probability"), UNIT)
    values = np.array(columns).T
    table = Table(
        "prediction", title, values, labels, headings, note, scale, row_role="", column_role="muted", digits=3
    )
    show.figure(table, lead=lead)


def _moved(answer: str, was: float, now: float, is_score: bool) -> str:
    written = number if is_score else prediction.percent
    return say(
        "{answer} goes from {was} to {now}.", answer=prompt_input.brief(answer), was=written(was), now=written(now)
    )
