"""A classifier over a labelled set: its accuracy, its confusion matrix and its surest errors."""

from collections import Counter
from typing import Any

import streamlit as st

from attention_core import analysis
from attention_core.analysis.labelled.evaluation import Evaluation, Mistake
from attention_core.figures.predictions import ErrorsFigure
from attention_core.figures.scale import Scale
from attention_core.figures.table import Table
from attention_core.phrases import say
from attention_core.ui import prose
from attention_core.ui.screens.word_effects.explained import Explanation
from attention_core.ui.screens.word_effects.subject import ABOUT_THE_TEXT, Subject
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import corpus_picker, prediction, set_picker, show

_MOST_DRAWN_CLASSES = 30
_SHOWN_CHARACTERS = 240


def over_a_labelled_set(subject: Subject, found: Explanation) -> Call[Any]:
    """Returns the call that it shows."""
    picked = set_picker.pick_set(subject.card)
    labels = set_picker.pick_meanings(subject.card, picked)
    marking = call(analysis.evaluate, subject.asked.model, picked.rows, labels=labels)
    marked = set_picker.follow(
        marking, say("rows"), lambda so_far: prose.small(reading(so_far)), say("Test the model on these rows")
    )
    if marked is None:
        return marking
    prose.takeaway(reading(marked))
    matrix, errors = st.columns([2, 3], gap="medium")
    with matrix:
        _draw_confusion(marked)
    with errors:
        _list_errors(subject, marked)
    corpus_picker.list_skipped(marked.skipped)
    return marking


def reading(marked: Evaluation) -> str:
    by_label: Counter[int] = Counter()
    for (label, _), count in marked.counts.items():
        by_label[label] += count
    return say(
        "The model is right on {right:,} of {rows:,}: {accuracy:.1%}. Always giving the commonest label would score "
        "{baseline:.1%}.",
        right=marked.right,
        rows=marked.rows,
        accuracy=marked.accuracy,
        baseline=max(by_label.values()) / marked.rows,
    )


def _draw_confusion(marked: Evaluation) -> None:
    confusion, title = marked.confusion, say("Confusion matrix")
    counts, names = confusion.to_numpy(float), list(confusion.index)
    if len(names) > _MOST_DRAWN_CLASSES:
        exports().add_matrix("confusion", title, counts, names, names)
        prose.small(
            say("With {count:,} classes the confusion matrix is too large to draw. Export it.", count=len(names))
        )
        return
    note, scale = say("labels down, predictions across"), Scale.fitting("weights", counts)
    table = Table("confusion", title, counts, names, names, note, scale, row_role="", column_role="", digits=0)
    show.figure(table)


def _list_errors(subject: Subject, marked: Evaluation) -> None:
    if not marked.mistakes:
        prose.small(say("It makes no error on these rows."))
        return

    def item(mistake: Mistake) -> dict[str, object]:
        text = " ‖ ".join(filter(None, (mistake.text, mistake.pair)))
        verdict = say(
            "Line {row:,} is labelled {label}. The model says {predicted}, at {probability}.",
            **vars(mistake) | {"probability": prediction.percent(mistake.probability)},
        )
        return {
            "text": text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…",
            "verdict": verdict,
            "state": dict.fromkeys([*ABOUT_THE_TEXT, "first", "reply", "target", "versus"])
            | {"text": mistake.text, "pair": mistake.pair},
            "is_open": (mistake.text, mistake.pair) == (subject.asked.prompt.source, subject.asked.prompt.pair),
        }

    title = say("The most confident errors")
    prose.small(
        say(
            "The most confident errors: {shown:,} of {count:,}. Choose one to explain it above.",
            shown=len(marked.mistakes),
            count=marked.rows - marked.right,
        )
    )
    show.figure(ErrorsFigure(title, [item(each) for each in marked.mistakes], lambda: marked.errors))
