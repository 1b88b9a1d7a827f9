"""The main picture: the prediction, and the input coloured by each method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.analysis.words.masked_prompt import MaskedPrompt
from attention_core.analysis.words.token_effects import (
    METHODS,
    SIGNED,
    WITH_GRADIENTS,
    Method,
    gradient_obstacle,
    obstacle,
)
from attention_core.arrays import Floats
from attention_core.errors import InputError, TooLongError
from attention_core.figures.predictions import PredictionFigure
from attention_core.figures.word_effects import PatchesFigure, Shading, WordsFigure
from attention_core.phrases import say, sentences
from attention_core.text.axes import Axis
from attention_core.text.typed_answers import ENDING, as_typed
from attention_core.ui import prose
from attention_core.ui.screens.word_effects import readings
from attention_core.ui.screens.word_effects.subject import Subject, pick_token
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import prediction, prompt_input, show

_Calls = dict[Method, Call[pd.DataFrame]]

_FOR_PICTURES: tuple[Method, ...] = ("relevance", "rollout", "attention")  # the others would take minutes


@dataclass(frozen=True)
class Explanation:
    masked: MaskedPrompt
    calls: _Calls  # settled, for the methods that have finished

    @property
    def effects(self) -> dict[Method, Floats]:
        return {method: serving.answer(each)["effect"].to_numpy() for method, each in self.calls.items()}

    @property
    def together(self) -> Call[pd.DataFrame]:
        return call(pd.DataFrame, {method: each["effect"] for method, each in self.calls.items()})


def explain(subject: Subject) -> Explanation:
    card, masked = subject.card, subject.masked()
    if len(subject.picked.labels) <= 1:
        with st.container(horizontal=card.task == "tag_tokens", vertical_alignment="bottom"):
            if card.task == "tag_tokens":
                pick_token(masked)
            found = serving.answer(
                call(analysis.predict, subject.asked.model, subject.asked.argument, position=subject.position)
            )
            on_pick = partial(_explain_instead, masked.case.encoded.text if card.task == "next_token" else "")
            prediction.draw(card, found, None if masked.case.answer.later else masked.case.answer, on_pick)
    picture, waiting = st.empty(), st.container(horizontal=True)

    def draft(ready: _Calls) -> None:
        with picture.container():
            _draw_words(Explanation(masked, ready), is_draft=True)

    with waiting:
        calls, obstacles = _measure(subject, METHODS if masked.case.encoded.picture is None else _FOR_PICTURES, draft)
    explanation = Explanation(masked, calls)
    with picture.container():
        exports().tables["token_effects"] = Offer(say("Effect of each token"), partial(_table, explanation))
        (_draw_words if masked.case.encoded.picture is None else _draw_patches)(explanation)
    if answers := exports().figures.pop(PredictionFigure.id, None):
        exports().figures[PredictionFigure.id] = answers  # last, so that Export opens on the explanation

    notes = [readings.score_of(masked, is_bare=len(card.classes) == 1), *masked.case.encoded.notes]
    if "integrated_gradients" in calls:
        notes.append(readings.completeness(serving.answer(calls["integrated_gradients"])))
    if card.modality == "text" and not card.mask_token:
        notes.append(say("This model has no mask token, so a masked token becomes the average of its vocabulary."))
    prose.small(sentences(*notes))
    _say_what_is_missing(obstacles)
    return explanation


def _explain_instead(text_before: str, label: str) -> None:
    """A token's label shows its leading space, or `…` before the end of a word."""
    is_ending = label.startswith("…") and label[1:].isalnum()
    state.choose({"reply": ENDING + label[1:] if is_ending else as_typed(text_before, label)}, ("word",))


def _measure(
    subject: Subject, methods: Sequence[Method], draft: Callable[[_Calls], None]
) -> tuple[_Calls, list[InputError]]:
    """The methods that have finished, and why some cannot run.

    One that would take long waits for its button. While one runs, `draft` draws those that are ready.
    """
    found: _Calls = {}
    obstacles = [problem for method in methods if (problem := obstacle(subject.card, method))]

    def ready() -> _Calls:
        return {method: found[method] for method in methods if method in found}

    too_long = serving.answer(call(gradient_obstacle, subject.asked.model, subject.call(MaskedPrompt, score=None)))
    for method in sorted(methods, key=lambda each: each == "integrated_gradients"):  # the slowest last
        if obstacle(subject.card, method) or (too_long and method in WITH_GRADIENTS):
            continue
        steps = subject.options.steps if method == "integrated_gradients" else None
        effects = subject.call(analysis.token_effects, method, steps=steps).named(method)
        if method not in SIGNED:  # one pass
            found[method] = serving.settled(effects)
            continue
        add = say("Add {method}", method=readings.titles()[method])
        so_far = serving.follow(effects, say("passes"), ask_first=add, meanwhile=lambda: draft(ready()))
        if so_far.is_finished:
            found[method] = replace(effects, result=so_far.result)
    return ready(), [*obstacles, *too_long]


def _say_what_is_missing(obstacles: Sequence[InputError]) -> None:
    for each in obstacles:
        if not isinstance(each, TooLongError):
            prose.small(str(each))
            continue
        prose.small(
            say(
                "The methods that need gradients are left out. The input has {count:,} tokens, and with this model "
                "at most {limit:,} fit in the server's memory.",
                count=each.count,
                limit=each.limit,
            )
        )
        if state.is_chosen("text") and each.limit:
            prompt_input.offer_first(each.limit)


def _shading(method: Method, values: np.ndarray) -> Shading:
    notes = {
        "attention": say("the last layer's weights"),
        "rollout": say("weights through every layer"),
        "relevance": say("weights times their gradients"),
        "integrated_gradients": say("each word's share of the score"),
        "occlusion": say("score lost if it is masked"),
    }
    return Shading(readings.titles()[method], notes[method], values, method in SIGNED)


def _draw_words(found: Explanation, is_draft: bool = False) -> None:
    """A word's effect is the sum over its tokens. Special tokens are left to the exported table."""
    case, tokens = found.masked.case, found.masked.case.encoded.tokens
    is_movable = np.isin(np.arange(len(tokens)), found.masked.movable)
    is_hidden = ~is_movable
    is_hidden[case.place.position] &= case.blank_id is None  # a blank to fill stays in its sentence
    words = Axis.of(replace(tokens, special=tuple(is_hidden.tolist())), merge_words=True, hide=True)
    effects = {method: words.summed(values * is_movable, 0) for method, values in found.effects.items()}
    pinned = state.integer("word", -1, -1, len(words.labels) - 1)
    title = say("Which words drove {answer}", answer=prompt_input.brief(case.answer.label))
    rows = [_shading(method, values) for method, values in effects.items()]
    figure = WordsFigure("word_effects", title, words, rows, None if pinned < 0 else pinned)
    if is_draft:
        show.draft(replace(figure, id=f"draft{len(rows)}"), lead=True)
        return
    show.figure(figure, lead=True)
    prose.takeaway(sentences(readings.agreement(words.labels, effects), readings.dissent(words.labels, effects)))


def _draw_patches(found: Explanation) -> None:
    case, picture = found.masked.case, found.masked.case.encoded.picture
    assert picture is not None
    effects = {method: values[picture.first_key :] for method, values in found.effects.items()}
    title = say("Which patches drove {answer}", answer=prompt_input.brief(case.answer.label))
    show.figure(
        PatchesFigure("patch_effects", title, picture, [_shading(*each) for each in effects.items()]), lead=True
    )
    prose.takeaway(readings.agreement(case.encoded.tokens.labels[picture.first_key :], effects))


def _table(found: Explanation) -> pd.DataFrame:
    tokens = serving.answer(next(iter(found.calls.values()))).drop(columns="effect")
    return tokens.assign(**{str(method): values for method, values in found.effects.items()})
