"""Switching heads off, and the map of every head's effect."""

from typing import Literal

import numpy as np
import pandas as pd
import streamlit as st

from attention_core.analysis import maps
from attention_core.analysis.effects import EffectsJob
from attention_core.figures.grid import GridFigure, head_names
from attention_core.figures.scale import Scale
from attention_core.models.card import Head
from attention_core.models.catalogue import DRINK
from attention_core.models.hooks.interventions import Ablate
from attention_core.ui import prose
from attention_core.ui.screens.ablation.subject import Subject, before_and_after, pick_heads
from attention_core.ui.visit import serving, state
from attention_core.ui.widgets import controls, head_results, show

_TELLING_EFFECT = 0.05  # nats; a smaller change earns no verdict


def switch_heads_off(subject: Subject) -> str:
    card, is_example = subject.card, subject.is_example
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "A leading space matters to some models. Type it, or ␣."
        target = controls.text(
            "target",
            "Answer",
            "␣Mary" * is_example,
            placeholder="the model's own",
            help=hint,
            width=150,
            resets=("word",),
        )
        versus = controls.text("versus", "Versus", "␣John" * is_example, placeholder="nothing", width=150)
        how = controls.segments(
            "mode", "Replace a head with", {"zero": "Zero", "mean": "Its mean", "patch": "Another text's"}, "zero"
        )
        patch = (
            controls.text(
                "patch_from",
                "The other text, of as many tokens",
                DRINK.replace("John gave", "Mary gave") if is_example else subject.text,
            )
            if how == "patch"
            else None
        )
    mode: Literal["zero", "mean"] = "mean" if how == "mean" else "zero"
    arguments = (target or None, versus or None, patch)
    key = subject.key("effects", *arguments, mode)
    job = serving.with_model(
        key, card.name, lambda model: EffectsJob(model, subject.text, *arguments, mode, subject.max_tokens)
    )
    effects = serving.run_job(key, job, card.name, "heads")
    if effects is not None:
        _draw_effects(subject, job, effects, mode, is_patch=how == "patch")
    return subject.source("head_effects", *map(repr, arguments), f"mode={mode!r}")


def _first_off(subject: Subject) -> list[str]:
    """The head that the visitor brought from another page, or else the example's."""
    if not (state.is_chosen("layer") and state.is_chosen("head")):
        return ["10.7"] * subject.is_example
    brought = f"{state.text('layer')}.{state.text('head')}"
    return [brought] if brought in head_names(subject.card.shape()) else []


def _draw_effects(
    subject: Subject, job: EffectsJob, effects: pd.DataFrame, mode: Literal["zero", "mean"], is_patch: bool
) -> None:
    card, tokens = subject.card, subject.run.stack().keys
    score = (
        f"logit of {job.target.label} − {job.versus.label}" if job.versus else f"log-probability of {job.target.label}"
    )
    summary = st.container()
    picture, points, outcome = st.columns([5, 4, 4], gap="medium")
    with points:
        mentions = [i for i, token in enumerate(tokens.ids) if token == job.target.id and card.task != "classify"]
        word = controls.index_menu(
            "word", "Weight from the predicting token to", tokens.labels, mentions[0] if mentions else 1
        )
        rows = serving.in_turn(subject.key("rows", job.position), lambda: maps.query_rows(subject.run, job.position))
        effects = effects.assign(weight=rows[:, word])
    with picture:
        values = effects["effect"].to_numpy()
        options = {"values": values, "value_title": "effect", "scale": Scale.fitting("signed", values)}
        note = "Blue: the score falls without the head, so it helps. Red: it hinders. Outlined: switched off."
        if is_patch:
            off: list[Head] = []
            figure = GridFigure.of_heads(
                "effect_map", "Effect of each head", card.shape(), hint="Click a head to inspect it.", **options
            )
            show.grid(
                figure,
                lambda index: head_results.open_head(card, subject.text, divmod(index, card.shape()[1])),
            )
        else:
            off = pick_heads(
                "effect_map",
                "off",
                card,
                _first_off(subject),
                "Effect of each head",
                "Click heads to switch them off.",
                note=note,
                **options,
            )
    linked = head_results.with_links(effects, card, subject.text)
    with points:
        x = ("weight", f"weight on {tokens.labels[word]}")
        head_results.scatter(
            "weight_against_effect",
            "Weight against effect",
            linked,
            x,
            ("effect", "effect"),
            head_results.is_among(linked, off),
            height=240,
        )
    with outcome:
        before, after = before_and_after(subject, [Ablate(off, mode)] if off else [])
        if off:
            names = ", ".join(f"{layer}.{head}" for layer, head in off)
            was, now = job.score(before.logits), job.score(after.logits)
            prose.small(f"With {names} off, the {score} goes from {was:.3f} to {now:.3f}.")
            controls.action("Switch all back on", {"off": ""}, type="tertiary", icon=":material/restart_alt:")
    with summary:
        prose.takeaway(_reading(effects.dropna(), tokens.labels[word], f"the {score} ({job.before:.3f})", is_patch))
    ranked = linked.sort_values("effect", key=np.abs, ascending=False)
    head_results.table(
        "effects",
        "Effects",
        ranked,
        {"effect": show.decimals("Effect"), "after": show.decimals("Score after"), "weight": show.decimals("Weight")},
        height=250,
    )


def _reading(effects: pd.DataFrame, word: str, score: str, is_patch: bool) -> str:
    keenest = effects.iloc[int(effects["weight"].to_numpy().argmax())]
    change = f"{'raises' if keenest['effect'] > 0 else 'lowers'} {score} by {abs(keenest['effect']):.3f}"
    verdict = ", so it works against the answer" if keenest["effect"] >= _TELLING_EFFECT and not is_patch else ""
    return (
        f"Head {head_results.name_of(keenest)} looks at {prose.quoted(word)} most ({keenest['weight']:.3f}). "
        f"{'Patching it' if is_patch else 'Switching it off'} {change}{verdict}."
    )
