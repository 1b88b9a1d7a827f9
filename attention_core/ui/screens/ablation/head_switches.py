"""Switching heads off, and the map of every head's effect."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.analysis import maps
from attention_core.analysis.cases import Case, cases_of
from attention_core.analysis.effects import EffectsJob
from attention_core.figures.grid import GridFigure, Values, head_names
from attention_core.figures.head_points import HeadPoints
from attention_core.figures.scale import Scale
from attention_core.io import prompts
from attention_core.models.card import Head
from attention_core.models.hooks.interventions import Ablate, Change
from attention_core.phrases import say, sentences
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.ablation.subject import Subject, before_and_after, pick_heads
from attention_core.ui.visit import serving, state
from attention_core.ui.widgets import controls, head_results, show

_TELLING_EFFECT = 0.05  # nats; a smaller change earns no verdict
# One-word changes that give each example text another of as many tokens.
_CONTRASTS = {"John gave a drink": "Mary gave a drink", "was wonderful.": "was terrible.", "The cat sat": "The man sat"}


@dataclass(frozen=True)
class _Test:
    """The arguments of `head_effects`."""

    target: str | None
    versus: str | None
    patch_from: str | None
    mode: Literal["zero", "mean"]


def switch_heads_off(subject: Subject) -> list[str]:
    summary = st.container()
    picture, outcome, points = st.columns([3, 2, 2], gap="medium")
    prediction = outcome.container()
    with outcome:
        test = _pick_test(subject)
    arguments = (test.target, test.versus, test.patch_from)
    key = subject.key("effects", *arguments, test.mode)
    with summary, prose.errors_in(summary):
        if test.patch_from == subject.text:
            prose.halt(say("Patching takes a head's output from another text. Change a word of the other text."))
        job = serving.job_with_model(
            key,
            subject.card.name,
            lambda model: EffectsJob(
                model,
                cases_of(model, subject.text, *arguments, max_tokens=subject.max_tokens, pair=subject.pair),
                Change(mode=test.mode),
            ),
        )
        effects = serving.run_job(key, job, subject.card.name, say("heads"))
    sweep = subject.source("head_effects", *map(repr, arguments), f"mode={test.mode!r}")
    if effects is None:
        return [sweep]

    case = job.answered[0]
    score = case.score(subject.card)
    with picture:
        off = _draw_map(subject, effects, test)
    with prediction:
        before, after = before_and_after(subject, [Ablate(off, test.mode)] if off else [])
        if off:
            controls.action(say("Switch all back on"), {"off": ""}, type="tertiary", icon=":material/restart_alt:")
    with points:
        keenest = _weight_against_effect(subject, case, effects, off, test)
    with summary:
        names = ", ".join(f"{layer}.{head}" for layer, head in off)
        scores = {"was": number(float(score(before.logits))), "now": number(float(score(after.logits)))}
        moved = say(
            "With {heads} off, the {score} goes from {was} to {now}.",
            heads=names,
            score=_score_name(subject, case),
            **scores,
        )
        prose.takeaway(moved if off else keenest)
    if off:
        with points:
            prose.small(keenest)
    with picture:
        _point_to_circuits(subject, test)
    return [*(_before_and_after_source(subject, case, Ablate(off, test.mode)) if off else []), sweep]


def _point_to_circuits(subject: Subject, test: _Test) -> None:
    values: dict[str, object] = {"model": subject.card.name}
    if test.patch_from is None:
        prose.small(
            say(
                "Switching a head off can mislead. Early heads look vital because later layers lose input that any "
                "text needs, and a head that writes the answer can look idle, or harmful, because others cover for it. "
                "Patching from another text asks a sharper question."
            )
        )
    elif not subject.is_example:
        row = {"text": subject.text, "target": test.target, "versus": test.versus, "patch_from": test.patch_from}
        values |= {"prompts": "typed", "rows": prompts.to_text([row])}
    label = say("Trace the circuit over many prompts")
    st.button(label, on_click=state.go, args=("circuits", values), type="tertiary", icon=":material/account_tree:")


def _pick_test(subject: Subject) -> _Test:
    answers = ("␣Mary", "␣John") if subject.is_example else ("", "")
    if subject.card.task == "classify" and len(top := subject.ask(analysis.predict).top) > 1:
        # A confident classifier's log-probability hardly moves, however much a head does.
        target = state.latest("target").strip().casefold() or top[0].label.casefold()
        answers = (top[0].label, next(each.label for each in top if each.label.casefold() != target))
    with st.container(horizontal=True, wrap=False):
        hint = say("A leading space matters to some models. Type it, or ␣.")
        target = controls.text(
            "target", say("Answer"), answers[0], placeholder=say("the model's own"), help=hint, resets=("word",)
        )
        versus = controls.text("versus", say("Versus"), answers[1], placeholder=say("nothing"))
    ways = {"zero": say("Zero"), "mean": say("Its mean"), "patch": say("Another text's")}
    how, patch_from = controls.segments("mode", say("Replace a head with"), ways, "zero"), None
    if how == "patch":
        contrasts = (subject.text.replace(old, new) for old, new in _CONTRASTS.items() if old in subject.text)
        patch_from = controls.text(
            "patch_from", say("The other text, of as many tokens"), next(contrasts, subject.text)
        )
    return _Test(target or None, versus or None, patch_from, "mean" if how == "mean" else "zero")


def _draw_map(subject: Subject, effects: pd.DataFrame, test: _Test) -> list[Head]:
    """Returns the heads that are switched off."""
    card, values = subject.card, effects["effect"].to_numpy()
    title, scale = say("Effect of each head"), Scale.fitting("removal", values)
    if test.patch_from is not None:
        hint = say("Click a head to inspect it.")
        figure = GridFigure.of_heads(
            "effect_map",
            title,
            card.shape(),
            hint=hint,
            note=say("Blue: the score falls, so the head helps. Red: it hinders."),
            values=Values(values, say("effect"), scale),
            without=card.empty_layers,
        )
        show.figure(
            figure, lambda index: head_results.open_head(card, subject.text, divmod(index, card.shape()[1])), lead=True
        )
        return []
    note = say("Blue: the score falls without the head, so it helps. Red: it hinders. Outlined: switched off.")
    hint = say("Click heads to switch them off.")
    figure = GridFigure.of_heads(
        "effect_map",
        title,
        card.shape(),
        hint=hint,
        note=note,
        values=Values(values, say("effect"), scale),
        without=card.empty_layers,
    )
    return pick_heads("off", card, _first_off(subject), figure, lead=True)


def _first_off(subject: Subject) -> list[str]:
    """The head that the visitor brought from another page, or else the example's."""
    if not (state.is_chosen("layer") and state.is_chosen("head")):
        return ["10.7"] * subject.is_example
    brought = f"{state.text('layer')}.{state.text('head')}"
    return [brought] if brought in head_names(subject.card.shape()) else []


def _weight_against_effect(subject: Subject, case: Case, effects: pd.DataFrame, off: list[Head], test: _Test) -> str:
    """Returns the sentence about the head that looks most at the chosen word."""
    card, tokens = subject.card, subject.run.stack().keys
    mentions = [i for i, token in enumerate(tokens.ids) if token == case.answer.id and card.task != "classify"]
    word = controls.index_menu(
        "word", say("Weight from the predicting token to"), tokens.labels, mentions[0] if mentions else 1
    )
    rows = serving.in_turn(subject.key("rows", case.position), lambda: maps.query_rows(subject.run, case.position))
    linked = head_results.with_links(effects.assign(weight=rows[:, word]), card, subject.text)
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
    return reading(linked, tokens.labels[word], _score_name(subject, case), is_patch=test.patch_from is not None)


def _score_name(subject: Subject, case: Case) -> str:
    if case.versus:
        return say("logit of {target} − {versus}", target=case.answer.label, versus=case.versus.label)
    if case.score(subject.card).measure == "logit":
        return say("logit of {target}", target=case.answer.label)
    return say("log-probability of {target}", target=case.answer.label)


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
        does = say("The sweep stopped before it reached that head.")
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


def _before_and_after_source(subject: Subject, case: Case, change: Ablate) -> list[str]:
    values = "log_probabilities" if case.score(subject.card).measure == "log_probability" else "logits"
    score = f"each.{values}[{case.answer.id}]" + (f" - each.logits[{case.versus.id}]" if case.versus else "")
    return [
        f"before = {subject.source('predict')}",
        f"after = {subject.source('predict', f'[analysis.{change!r}]')}",
        f"scores = [float({score}) for each in (before, after)]",
        "print(before, after, scores)",
    ]
