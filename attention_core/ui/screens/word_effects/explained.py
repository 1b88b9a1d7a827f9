"""The main picture: the prediction, and the input coloured by each method."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import streamlit as st

from attention_core.analysis.word_effects import METHODS, SIGNED, Case, Explanation, Method, WordsJob, obstacle
from attention_core.errors import InputError, TooLongError
from attention_core.figures.word_effects import PatchesFigure, Shading, WordsFigure
from attention_core.phrases import say, sentences
from attention_core.text.axes import Axis
from attention_core.ui import prose
from attention_core.ui.screens.word_effects import readings
from attention_core.ui.screens.word_effects.subject import Subject, offer_first, pick_token
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import prediction, show

if TYPE_CHECKING:
    from attention_core.models.model import Model

_FOR_PICTURES: tuple[Method, ...] = ("relevance", "rollout", "attention")  # the others would take minutes


def explain(subject: Subject) -> Explanation:
    if isinstance(subject.given.source, str) and not subject.given.source.strip():
        prose.halt(say("Type something above to see which words drive the prediction."))
    card, case = subject.card, subject.case()
    with st.container(horizontal=card.task == "tag_tokens", vertical_alignment="bottom"):
        if card.task == "tag_tokens":
            pick_token(case)
        prediction.draw(card, case.prediction, case.target)
    methods, obstacles = _possible_methods(subject, case)
    key = (subject.key, "methods", subject.steps)
    job = serving.with_model(key, card.name, lambda model: WordsJob(model, case, methods, subject.steps))
    found = serving.run_job(key, job, card.name, say("passes"))
    if found is None or not found.effects:
        raise prose.Halt
    exports().tables["token_effects"] = Offer(say("Effect of each token"), partial(_table, found))
    (_draw_words if case.encoded.picture is None else _draw_patches)(found)

    notes = [readings.score_of(case, is_bare=len(card.classes) == 1), *case.encoded.notes]
    if "integrated_gradients" in found.effects:
        notes.append(readings.completeness(found))
    if card.modality == "text" and not card.mask_token:
        notes.append(say("This model has no mask token, so a masked token becomes the average of its vocabulary."))
    if subject.given.max_tokens:
        notes.append(say("Only the first {count:,} tokens are used.", count=subject.given.max_tokens))
    prose.small(sentences(*notes))
    _say_what_is_missing(obstacles)
    return found


def source(subject: Subject, found: Explanation) -> tuple[list[str], str]:
    """The lines of Python that compute the picture, and the expression that holds its numbers."""
    call = ", ".join(["model", "given", "method", *subject.arguments])
    lines = [
        f"given = {subject.given.path or repr(subject.given.source)}",
        f"methods = {list(found.effects)!r}",
        f"effects = {{method: analysis.token_effects({call}) for method in methods}}",
    ]
    return lines, 'pd.DataFrame({method: table["effect"] for method, table in effects.items()})'


def _possible_methods(subject: Subject, case: Case) -> tuple[list[Method], list[InputError]]:
    wanted, length = METHODS if case.encoded.picture is None else _FOR_PICTURES, len(case.encoded.tokens)

    def work(model: "Model") -> dict[Method, InputError | None]:
        return {method: obstacle(model, method, length) for method in wanted}

    found = serving.with_model(("obstacles", subject.card.name, length), subject.card.name, work)
    return [method for method in wanted if not found[method]], [each for each in found.values() if each]


def _say_what_is_missing(obstacles: Sequence[InputError]) -> None:
    too_long = next((each for each in obstacles if isinstance(each, TooLongError)), None)
    for each in obstacles:
        if not isinstance(each, TooLongError):
            prose.small(str(each))
    if too_long:
        prose.small(
            say(
                "The methods that need gradients are left out. The input has {count:,} tokens, and with this model "
                "at most {limit:,} fit in the server's memory.",
                count=too_long.count,
                limit=too_long.limit,
            )
        )
        if state.is_chosen("text"):
            offer_first(too_long.limit)


def _shading(method: Method, values: np.ndarray) -> Shading:
    notes = {
        "attention": say("the last layer's weights"),
        "rollout": say("weights through every layer"),
        "relevance": say("weights times their gradients"),
        "integrated_gradients": say("its share of the score"),
        "occlusion": say("the fall when it is masked"),
    }
    return Shading(readings.titles()[method], notes[method], values, method in SIGNED)


def _draw_words(found: Explanation) -> None:
    """A word's effect is the sum over its tokens. Special tokens are left to the exported table."""
    case, tokens = found.case, found.case.encoded.tokens
    is_movable = np.isin(np.arange(len(tokens)), case.movable)
    is_hidden = ~is_movable
    is_hidden[case.prediction.position] &= case.prediction.position == 0  # a blank to fill stays in its sentence
    words = Axis.of(replace(tokens, special=tuple(is_hidden.tolist())), merge_words=True, hide=True)
    effects = {method: words.summed(values * is_movable, 0) for method, values in found.effects.items()}
    pinned = state.integer("word", -1, -1, len(words.labels) - 1)
    title = say("Which words drove {answer}", answer=prose.quoted(case.target.label))
    rows = [_shading(method, values) for method, values in effects.items()]
    show.figure(WordsFigure("word_effects", title, words, rows, None if pinned < 0 else pinned), lead=True)
    prose.takeaway(sentences(readings.agreement(words.labels, effects), readings.dissent(words.labels, effects)))


def _draw_patches(found: Explanation) -> None:
    case, picture = found.case, found.case.encoded.picture
    assert picture is not None
    effects = {method: values[picture.first_key :] for method, values in found.effects.items()}
    title = say("Which patches drove {answer}", answer=prose.quoted(case.target.label))
    show.figure(
        PatchesFigure("patch_effects", title, picture, [_shading(*each) for each in effects.items()]), lead=True
    )
    prose.takeaway(readings.agreement(case.encoded.tokens.labels[picture.first_key :], effects))


def _table(found: Explanation) -> pd.DataFrame:
    tokens = found.table(next(iter(found.effects))).drop(columns="effect")
    return tokens.assign(**{str(method): values for method, values in found.effects.items()})
