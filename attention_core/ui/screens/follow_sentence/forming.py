"""Watching the answer form: the logit lens."""

from __future__ import annotations

import numpy as np

from attention_core.analysis.stream.journey import Lens, lens_of
from attention_core.figures.lens import LensFigure
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.follow_sentence.subject import Subject
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import call
from attention_core.ui.widgets import show


def draw(subject: Subject) -> None:
    lens = serving.answer(call(lens_of, subject.model, subject.following))
    column = lens.positions.index(subject.token) if subject.token in lens.positions else 0
    tokens = [subject.label(position) for position in lens.positions]
    is_final, selected = lens.ids == lens.ids[-1], (subject.layer, column)
    figure = LensFigure(say("Logit lens"), tokens, lens.positions, lens.labels, lens.probabilities, is_final, selected)
    prose.takeaway(_reading(lens, column, tokens[column]))
    show.figure(figure)
    prose.small(
        say(
            "Each cell is what the model would answer at that token if it stopped after that layer. "
            "Stronger colour is a higher probability, and the final answer is outlined."
        )
    )


def _reading(lens: Lens, column: int, token: str) -> str:
    ids, values = lens.ids[:, column], {"token": prose.quoted(token), "answer": prose.quoted(lens.labels[-1][column])}
    others = np.flatnonzero(ids != ids[-1])
    if not others.size:
        return say("At {token}, {answer} leads after every layer.", **values)
    if others[-1] == len(ids) - 2:
        return say("At {token}, {answer} takes the lead in the very last layer.", **values)
    return say("At {token}, {answer} takes the lead in layer {layer} and keeps it.", layer=others[-1] + 1, **values)
