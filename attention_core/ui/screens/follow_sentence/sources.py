"""Why the open head looks where it does from the followed token: the sources of one score."""

from typing import Any

from attention_core.analysis.stream.sentence import WINDOW
from attention_core.errors import InputError
from attention_core.phrases import said, say
from attention_core.ui import prose
from attention_core.ui.screens.follow_sentence.subject import Subject
from attention_core.ui.visit.calls import Call
from attention_core.ui.widgets import controls, score_sources
from attention_core.ui.widgets.prompt_input import plainly
from attention_core.ui.widgets.score_sources import Cell, Scene


def draw(subject: Subject) -> list[Call[Any]]:
    card, sentence, journey = subject.card, subject.sentence, subject.journey
    if card.sources_limitation:
        score_sources.explain_limitation(card)
        return []
    offered = sorted({*journey.window, subject.key})
    keys = {str(position): f"{said(subject.label(position))} ({position})" for position in offered}
    label = say("The key that {token} looks at", token=prose.quoted(subject.label(subject.token)))
    key = int(controls.menu("key", prose.literal(label), keys, str(subject.key), width=260))

    def bringing_into_view(position: int) -> dict[str, object]:
        return {} if position in journey.window else {"from": max(0, position - WINDOW // 2)}

    prompt, answer = plainly(sentence.prompt), sentence.answer
    if card.task == "fill_mask" or (sentence.unfinished and sentence.prompt.image is None):  # not quite as typed
        prompt, answer = list(journey.tokens.ids), ""
    cell = Cell(subject.layer, subject.head, subject.token, key)
    try:
        return score_sources.draw(
            Scene(card, prompt, journey.tokens.labels, cell, answer, sentence.off, bringing_into_view)
        )
    except InputError as problem:  # such as a masked cell; the rest of the page stands
        prose.small(said(problem))
        return []
