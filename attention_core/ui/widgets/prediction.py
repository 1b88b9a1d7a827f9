"""What a model predicts, whichever kind of prediction that is."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from attention_core import analysis
from attention_core.analysis.scoring.answers import Answer
from attention_core.analysis.scoring.places import OUTSIDE
from attention_core.analysis.scoring.predictions import Prediction
from attention_core.errors import InputError
from attention_core.figures.predictions import Chip, PredictionFigure
from attention_core.models.card import Card
from attention_core.models.prompt import Prompt
from attention_core.phrases import say
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import call, loaded
from attention_core.ui.widgets import show
from attention_core.ui.widgets.prompt_input import plainly

if TYPE_CHECKING:
    import pandas as pd


_SHOWN_ANSWERS, _SHOWN_TAGS = 4, 24


def of_prompt(card: Card, prompt: Prompt) -> None:
    """For a page that is about something else. It draws nothing if the prompt asks the model no question."""
    if card.task is None or (card.task == "fill_mask" and card.mask_token not in f"{prompt.source} {prompt.pair}"):
        return
    try:
        draw(card, serving.answer(call(analysis.predict, loaded(card.name), plainly(prompt))))
    except InputError as problem:
        prose.small(str(problem))


def draw(
    card: Card, found: Prediction, main: Answer | None = None, on_pick: Callable[[str], None] | None = None
) -> None:
    """`main` is outlined. Left out, it is the likeliest answer. `on_pick` hears the label of one that is pressed."""
    main = main or found.top[0]
    if card.task == "tag_tokens":
        title, chips = _tags(found)
    else:
        answers, has_bars = dict.fromkeys([*found.top[:_SHOWN_ANSWERS], main]), card.readout != "raw"
        title = title_of(card)
        chips = [
            Chip(
                each.label if has_bars or len(card.classes) > 1 else "",
                percent(found.value(each)) if has_bars else number(found.value(each)),
                found.value(each) if has_bars else None,
                each == main,
            )
            for each in answers
        ]
    show.figure(PredictionFigure(title, chips, lambda: _table(found)), None if card.task == "tag_tokens" else on_pick)


def title_of(card: Card) -> str:
    if card.readout != "softmax":
        return say("Probability of each label") if card.readout == "sigmoid" else say("Score")
    titles = {"next_token": say("Next token"), "fill_mask": say("Word for the blank"), "answer_span": say("Answer")}
    return titles.get(card.task or "", say("Class"))


def percent(chance: float) -> str:
    """Nearly none and nearly all keep their digits."""
    return f"{100 * chance:.1f}%" if 0.001 < chance < 0.999 else f"{number(100 * chance)}%"


def _tags(found: Prediction) -> tuple[str, list[Chip]]:
    marked = [tag for tag in found.tags if tag.label != OUTSIDE]
    chips = [
        Chip(tag.token, f"{tag.label} {tag.probability:.0%}", tag.probability, tag.position == found.position)
        for tag in marked[:_SHOWN_TAGS]
    ]
    if len(marked) > len(chips):
        return say("The first {shown} of {count} tagged tokens", shown=len(chips), count=len(marked)), chips
    return say("Tagged tokens") if chips else say("No token is tagged: all are “{outside}”.", outside=OUTSIDE), chips


def _table(found: Prediction) -> "pd.DataFrame":
    import pandas as pd

    if found.tags:
        return pd.DataFrame(map(vars, found.tags))
    column = "score" if found.readout == "raw" else "probability"
    return pd.DataFrame([{"answer": each.label, column: found.value(each)} for each in found.top])
