"""Switching heads off, and the map of every head's effect."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.analysis.scoring.cases import Case, case_of
from attention_core.analysis.weights import maps
from attention_core.errors import InputError
from attention_core.figures.grid import GridFigure, Values, head_names
from attention_core.figures.head_points import HeadPoints
from attention_core.figures.scale import Scale
from attention_core.models.card import Head
from attention_core.models.hooks.changing.interventions import Ablate
from attention_core.models.prompt import as_text
from attention_core.phrases import say, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.ablation.subject import Subject, before_and_after, pick_heads, what_it_writes
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, head_results, prompt_input, prompt_rows, show

if TYPE_CHECKING:
    from attention_core.models.model import Model

_MOST_ESTIMATED_TOKENS = 128
_TELLING_EFFECT = 0.05  # nats; a smaller change earns no verdict
# One-word changes that give each example text another of as many tokens.
_CONTRASTS = {
    "John gave a drink": "Mary gave a drink",
    "was wonderful.": "was terrible.",
    "The cat sat": "The man sat",
    "is 7342": "is 5816",
}


@dataclass(frozen=True)
class _Test:
    """The arguments of `head_effects`."""

    target: Any
    versus: str | None
    patch_from: str | None
    mode: Literal["zero", "mean"]


def switch_heads_off(subject: Subject) -> list[Call[Any]]:
    summary = st.container()
    picture, outcome, points = st.columns([3, 2, 2], gap="medium")
    prediction = outcome.container()
    with outcome:
        test = _pick_test(subject)
    answers = {"target": test.target, "versus": test.versus}
    sweep = subject.call(analysis.head_effects, **answers, patch_from=test.patch_from, mode=test.mode)
    estimating, map_slot = sweep.but(estimate=True), picture.empty()

    def draw_the_estimate() -> None:
        if (rough := _estimated(subject, estimating)) is not None:
            with map_slot.container():
                _draw_map(subject, rough, test, is_estimate=True, is_draft=True)

    with summary, prose.errors_in(summary):
        if test.patch_from == as_text(subject.asked.prompt):
            prose.halt(say("Patching takes a head's output from another text. Change a word of the other text."))
        start = say("Test each of the {count} heads", count=len(subject.card.heads()))
        so_far = serving.follow(sweep, say("heads"), ask_first=start, meanwhile=draw_the_estimate)
        effects, estimates = so_far.result, _estimated(subject, estimating) if so_far.awaits_click else None
        case = serving.answer(subject.call(_answered, **answers))
    with map_slot.container():
        off = _draw_map(subject, effects if estimates is None else estimates, test, is_estimate=estimates is not None)
    changes = [Ablate(off, test.mode)] if off else []
    with prediction:
        before_and_after(subject, changes)
        if off:
            controls.action(say("Switch all back on"), {"off": ""}, type="tertiary", icon=":material/restart_alt:")
    with points:
        keenest = "" if effects is None else _weight_against_effect(subject, case, effects, off, test)
    scores = [subject.call(analysis.score, **answers, interventions=each) for each in ((), changes)] if off else []
    with summary:
        if off:
            was, now = (number(serving.answer(each)) for each in scores)
            names, score = ", ".join(f"{layer}.{head}" for layer, head in off), _score_name(case)
            prose.takeaway(
                say(
                    "With {heads} off, the {score} goes from {was} to {now}.",
                    heads=names,
                    score=score,
                    was=was,
                    now=now,
                )
            )
        elif keenest:
            prose.takeaway(keenest)
    if off:
        with points:
            if keenest:
                prose.small(keenest)
            if subject.asked.generate:
                what_it_writes(subject, changes)
    with picture:
        _point_to_circuits(subject, test)
    if estimates is None:
        return [*scores, sweep]
    exports().add_table("estimates", say("Estimated effects"), estimates)
    return [*scores, estimating]


def _estimated(subject: Subject, estimating: Call[pd.DataFrame]) -> pd.DataFrame | None:
    """Every head at once, from one gradient, where that fits in memory."""
    if len(subject.run.labels) <= _MOST_ESTIMATED_TOKENS:
        with suppress(InputError):
            return serving.answer(estimating, leads_to_a_job=True)
    return None


def _answered(model: "Model", prompt: Any, target: Any, versus: str | None) -> Case:
    return case_of(model, prompt, target, versus).answered(model)


def _point_to_circuits(subject: Subject, test: _Test) -> None:
    values: dict[str, object] = {"model": subject.card.name}
    if test.patch_from is None:
        prose.small(
            say(
                "Switching a head off can mislead. Early heads can look vital just because later layers lose "
                "input that every text needs. A head that writes the answer can look useless, or harmful, "
                "because other heads make up for it. Patching from another text is a more precise test."
            )
        )
    if not subject.is_example and subject.asked.prompt.image is None:
        is_part = isinstance(test.target, analysis.Stretch)
        part = f"{test.target.start}-{test.target.stop}" if is_part else None
        link = prompt_input.in_a_link(subject.asked) | {"part": part}
        row = {"text": as_text(subject.asked.prompt), "target": test.target.answer if is_part else test.target}
        values |= prompt_rows.as_a_row(link, row | {"versus": test.versus, "patch_from": test.patch_from})
    values = {name: value for name, value in values.items() if value is not None}
    label = say("Trace the circuit over many prompts")
    st.button(label, on_click=state.go, args=("circuits", values), type="tertiary", icon=":material/account_tree:")


def _pick_test(subject: Subject) -> _Test:
    text, answers = (
        as_text(subject.asked.prompt),
        (subject.asked.reply, "␣John" if subject.asked.reply == "␣Mary" and subject.is_example else ""),
    )
    if subject.card.task == "classify" and len(top := serving.answer(subject.call(analysis.predict, [])).top) > 1:
        # A confident classifier's log-probability hardly moves, however much a head does.
        named = subject.asked.reply or top[0].label
        answers = (named, next(each.label for each in top if each.label.casefold() != named.strip().casefold()))
    with st.container(horizontal=True, wrap=False):
        typed = prompt_input.answer_field(answers[0], subject.asked.stale)
        versus = controls.text("versus", say("Compared with"), answers[1], placeholder=say("nothing"))
    target = subject.picked.target or typed
    ways = {"zero": say("Zeros"), "mean": say("Its mean"), "patch": say("Patching")}
    how, patch_from = controls.segments("mode", say("What replaces a head's output"), ways, "zero"), None
    if how == "patch":
        contrasts = (text.replace(old, new) for old, new in _CONTRASTS.items() if old in text)
        patch_from = controls.text(
            "patch_from", say("The other text (with the same number of tokens)"), next(contrasts, text)
        )
    return _Test(target or None, versus or None, patch_from, "mean" if how == "mean" else "zero")


def _draw_map(
    subject: Subject, effects: pd.DataFrame | None, test: _Test, is_estimate: bool = False, is_draft: bool = False
) -> list[Head]:
    """Returns the heads that are switched off."""
    card, link = subject.card, prompt_input.in_a_link(subject.asked)
    values = np.full(np.prod(card.shape()), np.nan)
    if effects is not None:
        values[effects["layer"] * card.shape()[1] + effects["head"]] = effects["effect"]
    hint = say("Click heads to switch them off.")
    note = say(
        "Blue: the score falls without the head, so it helps the answer. Red: it works against it. "
        "Outlined: switched off."
    )
    if test.patch_from is not None:
        hint = say("Click a head to inspect it.")
        note = say("Blue: the score falls, so the head helps the answer. Red: it works against it.")
    title, unit = say("Effect of each head"), say("effect")
    if is_estimate:
        title, unit = say("Estimated effect of each head"), say("estimated effect")
        note = sentences(say("A quick estimate from the gradient. The exact test can differ a lot."), note)
    figure = GridFigure.of_heads(
        "effect_draft" if is_draft else "effect_map",
        title,
        card.shape(),
        hint=hint,
        note=note,
        values=Values(values, unit, Scale.fitting("removal", values)),
        without=card.empty_layers,
    )
    draw = show.draft if is_draft else show.figure
    if test.patch_from is not None:
        draw(figure, lambda index: head_results.open_head(card, link, divmod(index, card.shape()[1])), lead=True)
        return []
    return pick_heads("off", card, _first_off(subject), figure, lead=True, draw=draw)


def _first_off(subject: Subject) -> list[str]:
    """The head that the visitor brought from another page, or else the example's."""
    if not (state.is_chosen("layer") and state.is_chosen("head")):
        return ["10.7"] * subject.is_example
    brought = f"{state.text('layer')}.{state.text('head')}"
    return [brought] if brought in head_names(subject.card.shape()) else []


def _weight_against_effect(subject: Subject, case: Case, effects: pd.DataFrame, off: list[Head], test: _Test) -> str:
    """Returns the sentence about the head that looks most at the chosen word."""
    card, tokens, position = subject.card, case.encoded.tokens, case.place.position
    first = next(
        (
            each
            for each, label in zip(case.answer.ids, subject.picked.labels[subject.picked.part.start :], strict=False)
            if label.strip("␣")
        ),
        case.answer.id,
    )
    mentions = [i for i, token in enumerate(tokens.ids) if token == first and card.task != "classify"]
    word = controls.index_menu(
        "word", say("Word that the heads look at"), tokens.labels, mentions[0] if mentions else 1
    )
    rows = serving.answer(call(maps.query_rows, subject.running, position))
    linked = head_results.with_links(
        effects.assign(weight=rows[effects["layer"] * card.shape()[1] + effects["head"], word]),
        card,
        prompt_input.in_a_link(subject.asked),
    )
    x, y = ("weight", say("weight on {word}", word=tokens.labels[word])), ("effect", say("effect"))
    show.figure(
        HeadPoints(
            "weight_against_effect",
            say("Weight against effect"),
            linked,
            x,
            y,
            head_results.is_among(linked, off),
            height=240,
        )
    )
    digits = {"effect": say("Effect"), "after": say("Score after"), "weight": say("Weight")}
    columns = {name: st.column_config.NumberColumn(title, format="%.4g") for name, title in digits.items()}
    head_results.folded_table(
        "effects", say("Effects"), linked.sort_values("effect", key=np.abs, ascending=False), columns
    )
    return reading(linked, tokens.labels[word], _score_name(case), is_patch=test.patch_from is not None)


def _score_name(case: Case) -> str:
    target = prompt_input.brief(case.answer.label) if case.answer.later else case.answer.label
    if case.versus and (case.versus.later or case.answer.later):
        return say("log-probability of {target} − {versus}", target=target, versus=case.versus.label)
    if case.versus:
        return say("logit of {target} − {versus}", target=target, versus=case.versus.label)
    if case.measure == "logit":
        return say("logit of {target}", target=target)
    return say("log-probability of {target}", target=target)


def reading(effects: pd.DataFrame, word: str, score: str, is_patch: bool) -> str:
    """Every head's weight is known from the start, but a stopped sweep lacks some effects."""
    keenest = effects.iloc[int(effects["weight"].to_numpy().argmax())]
    head, effect = head_results.name_of(keenest), float(keenest["effect"])
    looks = say(
        "Head {head} looks at {word} most ({weight}).",
        head=head,
        word=prose.quoted(word),
        weight=number(keenest["weight"]),
    )
    amount = f"{'+' * (effect > 0)}{number(effect)}"
    if np.isnan(effect):
        does = say("The test stopped before it reached that head.")
    elif is_patch:
        does = say("Patching it moves the {score} by {amount}.", score=score, amount=amount)
    elif effect >= _TELLING_EFFECT:
        does = say(
            "Switching it off raises the {score} by {amount}, so it works against the answer.",
            score=score,
            amount=number(effect),
        )
    else:
        does = say("Switching it off moves the {score} by {amount}.", score=score, amount=amount)
    return sentences(head_results.with_ties(looks, effects["weight"]), does)
