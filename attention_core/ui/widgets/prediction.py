"""What a model predicts, whichever kind of prediction that is."""

from typing import TYPE_CHECKING

from attention_core import analysis
from attention_core.analysis.answers import Answer
from attention_core.analysis.predictions import Prediction
from attention_core.analysis.questions import OUTSIDE
from attention_core.errors import InputError
from attention_core.figures.predictions import Chip, PredictionFigure
from attention_core.models.card import Card
from attention_core.phrases import say
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.visit import serving
from attention_core.ui.widgets import show
from attention_core.ui.widgets.model_inputs import Input

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model

_SHOWN_ANSWERS, _SHOWN_TAGS = 4, 24


def of_input(card: Card, given: Input) -> None:
    """For a page that is about something else. It draws nothing if the input asks the model no question."""
    texts = f"{given.source} {given.pair}" if isinstance(given.source, str) else ""
    if card.task is None or given.generate or given.chat or (card.task == "fill_mask" and card.mask_token not in texts):
        return

    def work(model: "Model") -> Prediction:
        return analysis.predict(model, given.source, pair=given.pair, max_tokens=given.max_tokens).without_vocabulary()

    try:
        key = ("prediction", serving.run_key(card.name, given.source, **given.options))
        draw(card, serving.with_model(key, card.name, work))
    except InputError as problem:
        prose.small(str(problem))


def draw(card: Card, found: Prediction, main: Answer | None = None) -> None:
    """`main` is outlined. Left out, it is the likeliest answer."""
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
    show.figure(PredictionFigure(title, chips, lambda: _table(found)))


def title_of(card: Card) -> str:
    if card.readout != "softmax":
        return say("Labels, each on its own") if card.readout == "sigmoid" else say("Score")
    titles = {"next_token": say("Next token"), "fill_mask": say("Filler of the blank"), "answer_span": say("Answer")}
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
