"""Induction from the outside: a model's loss falls when a text repeats, unless the heads that copy are switched off."""

from typing import Any

import pandas as pd

from attention_core import analysis
from attention_core.analysis.atlas.roles import measure_roles
from attention_core.errors import InputError
from attention_core.figures.grid import head_names
from attention_core.figures.repeat_losses import RepeatLosses
from attention_core.models.card import Card, Head
from attention_core.models.prompt import Prompt
from attention_core.phrases import phrase, say, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.head_atlas.layout import Layout, offer_gpt2
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call, loaded
from attention_core.ui.widgets import controls, corpus_picker, show

WORDS = "Lamp river tiger paper cloud stone."
_LONGEST = 200  # characters
_OFFERED = {"induction": 5, "previous_token": 2}  # the strongest heads of each role


def draw(card: Card, layout: Layout) -> list[Call[Any]]:
    if card.task != "next_token" or card.limitation:
        with layout.picture:
            offer_gpt2(say("This needs a model that predicts the next token, and whose heads can be switched off."))
        raise prose.Halt
    with layout.choices:
        words = " ".join(controls.text("words", say("Words to repeat"), WORDS, lines=2).split())
        if not words:
            prose.halt(say("Type some random words, which the model cannot guess."))
        if len(words) > _LONGEST:
            raise InputError(phrase("Type at most {count} characters here.", count=_LONGEST))
        off = _pick_heads(card)
        has_start = controls.toggle("start", say("Begin with the start token"), True)
    prompt = Prompt(f" {words} {words}", start_token=has_start)
    calls = {say("all heads"): call(analysis.token_losses, loaded(card.name), prompt)}
    if off:
        name = say("without {heads}", heads=", ".join(f"{layer}.{head}" for layer, head in off))
        calls[name] = call(analysis.token_losses, loaded(card.name), prompt, [analysis.Ablate(off)])
    losses = {name: serving.answer(each) for name, each in calls.items()}
    with layout.summary:
        prose.takeaway(_reading(list(losses.values()), has_start))
    with layout.picture:
        begins = _repeat_begins(next(iter(losses.values())), has_start)
        show.figure(RepeatLosses("losses", say("Loss at each token"), losses, begins), lead=True)
    return list(calls.values())


def _pick_heads(card: Card) -> list[Head]:
    """Those with the two roles that induction needs, and any others that a link names."""
    roles = serving.answer(call(measure_roles, loaded(card.name), corpus_picker.built_in(), 0)).table
    names, titles = head_names(card.shape()), {"induction": say("induction"), "previous_token": say("previous token")}
    choices = {
        names[index]: f"{names[index]} {titles[role]}"
        for role, count in _OFFERED.items()
        for index in roles.nlargest(count, role).index
    }
    for name in state.several("off", names, [], say("heads of this model, such as 0.1,2.3")):
        choices.setdefault(name, name)
    chosen = controls.pills("off", say("Switch heads off"), choices, [], wrap=True)
    return sorted(divmod(names.index(name), card.shape()[1]) for name in chosen)


def _repeat_begins(losses: pd.DataFrame, has_start: bool) -> int:
    return has_start + (len(losses) + 1 - has_start) // 2


def _halves(losses: pd.DataFrame, has_start: bool) -> tuple[float, float]:
    """The mean loss of each. Nothing can foretell the first token of the repeat, so it counts with the first time."""
    is_repeat = losses["position"] > _repeat_begins(losses, has_start)
    return losses["loss"][~is_repeat].mean(), losses["loss"][is_repeat].mean()


def _reading(losses: list[pd.DataFrame], has_start: bool) -> str:
    first, second = _halves(losses[0], has_start)
    if pd.isna(second):
        return say("One token is too short to repeat. Type some more words.")
    whole = say(
        "The loss, which is the model's surprise at each token, averages {first} the first time and {second} on the "
        "repeat.",
        first=number(first, 2),
        second=number(second, 2),
    )
    if len(losses) == 1:
        return whole
    without = number(_halves(losses[1], has_start)[1], 2)
    return sentences(whole, say("With those heads switched off, the loss on the repeat is {loss}.", loss=without))
