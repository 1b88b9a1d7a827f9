"""The three experiments of the ablation page. Each returns the expression that computes its numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np
import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.analysis import maps
from attention_core.analysis.effects import EffectsJob
from attention_core.analysis.predictions import Prediction
from attention_core.models.catalogue import DRINK, GPT2, SAMPLES
from attention_core.models.interventions import Ablate, Block, Intervention, Swap
from attention_core.models.run import Card, Head, Run
from attention_core.ui import controls, head_results, mask_picker, model_picker, prose, serving, show, snippets, state
from attention_core.ui.figures import UNIT, GridFigure, Scale, Table

if TYPE_CHECKING:
    from attention_core.models.model import Model

T = TypeVar("T")
_NOUNS = {"next_token": "Next token", "fill_mask": "Filler of the blank", "classify": "Class"}
_SHOWN_ANSWERS = 6


@dataclass(frozen=True)
class Subject:
    """The model and text under test."""

    text: str
    max_tokens: int | None
    run: Run

    @property
    def card(self) -> Card:
        return self.run.card

    @property
    def is_example(self) -> bool:
        return (self.card.name, self.text) == (GPT2, DRINK)

    def key(self, *more: object) -> tuple[object, ...]:
        return (self.card.name, self.text, self.max_tokens, *map(repr, more))

    def ask(self, function: Callable[..., T], changes: Sequence[Intervention] = ()) -> T:
        def work(model: "Model") -> T:
            return function(model, self.text, changes, max_tokens=self.max_tokens)

        return serving.with_model(self.key(function.__name__, changes), self.card.name, work)

    def source(self, function: str, *arguments: str) -> str:
        cut = [f"max_tokens={self.max_tokens}"] if self.max_tokens else []
        return f"analysis.{function}({', '.join(['model', repr(self.text), *arguments, *cut])})"


def example_text(card: Card) -> str:
    if card.task == "fill_mask" and card.input_kind == "text":
        return f"The cat sat on the {card.mask_token} because it was tired."
    return DRINK if card.task == "next_token" else model_picker.default_text(card.name)


def sink_presets() -> dict[str, dict[str, object]]:
    text = (SAMPLES / "lighthouse.txt").read_text(encoding="utf-8").strip()
    shared = {"model": GPT2, "text": text, "experiment": "kernel"}
    return {
        "Sinks: a window alone": shared | {"patterns": "window", "window": 32},
        "Sinks: window and first token": shared | {"patterns": "window,global", "window": 31},
    }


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
        _draw_effects(subject, job, effects, how)
    return subject.source("head_effects", *map(repr, arguments), f"mode={mode!r}")


def _draw_effects(subject: Subject, job: EffectsJob, effects: pd.DataFrame, how: str) -> None:
    card, tokens, is_patch = subject.card, subject.run.stack().keys, how == "patch"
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
        note = "Blue: the score falls without the head, so it helps. Red: it hinders."
        if is_patch:
            off: list[Head] = []
            figure = GridFigure.of_heads(
                "Effect of each head", card.shape(), hint="Click a head to inspect it.", **options
            )
            show.grid(
                "effects",
                figure,
                lambda index: head_results.open_head(card, subject.text, divmod(index, card.shape()[1])),
            )
        else:
            off = _pick_heads(
                "off",
                card,
                ["10.7"] * subject.is_example,
                "Effect of each head",
                "Click heads to switch them off.",
                note=note,
                **options,
            )
    linked = head_results.with_links(effects, card, subject.text)
    with points:
        x = ("weight", f"weight on {tokens.labels[word]}")
        head_results.scatter(
            "Weight against effect", linked, x, ("effect", "effect"), head_results.is_among(linked, off), height=240
        )
    with outcome:
        before, after = _before_and_after(subject, [Ablate(off, "mean" if how == "mean" else "zero")] if off else [])
        if off:
            names = ", ".join(f"{layer}.{head}" for layer, head in off)
            prose.small(
                f"With {names} off, the {score} goes from {job.score(before.logits):.3f} to {job.score(after.logits):.3f}."
            )
            controls.action("Switch all back on", {"off": ""}, type="tertiary", icon=":material/restart_alt:")
    with summary:
        prose.takeaway(_reading(effects.dropna(), tokens.labels[word], f"the {score} ({job.before:.3f})", is_patch))
    ranked = linked.sort_values("effect", key=np.abs, ascending=False)
    head_results.table(
        "Effects",
        ranked,
        {"effect": show.figures("Effect"), "after": show.figures("Score after"), "weight": show.figures("Weight")},
        height=250,
    )


def _reading(effects: pd.DataFrame, word: str, score: str, is_patch: bool) -> str:
    keenest = effects.iloc[int(effects["weight"].to_numpy().argmax())]
    change = f"{'raises' if keenest['effect'] > 0 else 'lowers'} {score} by {abs(keenest['effect']):.3f}"
    verdict = ", so it works against the answer" if keenest["effect"] > 0 and not is_patch else ""
    return (
        f"Head {keenest['layer']:.0f}.{keenest['head']:.0f} looks at {prose.quoted(word)} most ({keenest['weight']:.3f}). "
        f"{'Patching it' if is_patch else 'Switching it off'} {change}{verdict}."
    )


def block_a_link(subject: Subject) -> str:
    labels = subject.run.labels
    position = subject.ask(analysis.predict).position
    choosing, outcome = st.columns([3, 2], gap="medium")
    with choosing:
        with st.container(horizontal=True):
            choices = {"all": "Every token"} | {str(i): f"{label} ({i})" for i, label in enumerate(labels)}
            query = controls.menu("query", "Stop this query", choices, str(position))
            key = controls.index_menu("key", "from looking at this key", labels, 1)
        heads = _pick_scope(subject)
    block = Block(key, None if query == "all" else int(query), heads)
    with outcome:
        summary = st.container()
        _say_what_moved(*_before_and_after(subject, [block]), summary)
        if subject.card.causal and block.query is not None and key > block.query:
            prose.small("That key comes later, so this model never looked at it anyway.")
    return subject.source("predict", f"[analysis.{block!r}]") + ".logits"


def swap_the_kernel(subject: Subject) -> str:
    choosing, outcome = st.columns([3, 2], gap="medium")
    with choosing:
        picked = mask_picker.pick_mask(
            len(subject.run.labels), ["window"], ["causal"] * subject.card.causal, {"window": 4}
        )
        with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
            temperature = controls.slider("temperature", "Temperature", 0.1, 5.0, 1.0, step=0.1, width=220)
            is_scaled = controls.toggle("scaled", "Divide by √dₖ", True)
        heads = _pick_scope(subject)
    swap = [Swap(picked.mask, temperature, is_scaled, heads)]
    with outcome:
        summary = st.container()
        if subject.card.task == "next_token" and len(subject.run.labels) > 1:
            own, swapped = (subject.ask(analysis.perplexity, changes) for changes in ([], swap))
            with summary:
                prose.takeaway(f"Perplexity goes from {own:,.1f} to {swapped:,.1f}. Lower is better.")
                written = [
                    (name, subject.ask(analysis.continuation, changes))
                    for name, changes in (("Before", []), ("After", swap))
                ]
                prose.listing("The model goes on", [(name, "…" + text.replace("\n", "↵")) for name, text in written])
            _before_and_after(subject, swap)
        else:
            _say_what_moved(*_before_and_after(subject, swap), summary)
    options = snippets.call("", temperature=temperature, heads=heads)[1:-1]
    return subject.source("predict", f"[analysis.Swap({picked.source}, scaled={is_scaled}, {options})]") + ".logits"


def _pick_scope(subject: Subject) -> list[Head] | None:
    if controls.segments("scope", "In", {"all": "Every head", "some": "Heads that I choose"}, "all") == "all":
        return None
    return _pick_heads(
        "heads",
        subject.card,
        [],
        "Chosen heads",
        "Click heads to choose them.",
        thumbnails=maps.thumbnails(subject.run),
        largest=36,
    )


def _pick_heads(name: str, card: Card, default: list[str], title: str, hint: str, **options: Any) -> list[Head]:
    heads = list(np.ndindex(*card.shape()))
    names = [f"{layer}.{head}" for layer, head in heads]
    chosen = state.several(name, names, default, "heads of this model, such as 0.1,2.3")

    def toggle(index: int) -> None:
        state.update({name: ",".join(each for each in names if (each in chosen) != (each == names[index]))})

    indices = [names.index(each) for each in chosen]
    show.grid(name, GridFigure.of_heads(title, card.shape(), off=indices, hint=hint, **options), toggle)
    return [(int(heads[index][0]), int(heads[index][1])) for index in indices]


def _before_and_after(subject: Subject, changes: Sequence[Intervention]) -> tuple[Prediction, Prediction]:
    before, after = subject.ask(analysis.predict), subject.ask(analysis.predict, changes)
    answers = list(dict.fromkeys([*before.top[:_SHOWN_ANSWERS], *after.top[: _SHOWN_ANSWERS // 2]]))
    shown = {"before": before, "after": after} if changes else {"now": before}
    chances = np.array([[each.probability(answer) for each in shown.values()] for answer in answers])
    title = _NOUNS[subject.card.task or ""]
    show.matrices(
        "prediction",
        [
            Table(
                "prediction",
                title,
                chances,
                [answer.label for answer in answers],
                list(shown),
                "probability",
                UNIT,
                row_role="",
                column_role="muted",
            )
        ],
    )
    show.exports().arrays["Logits after"] = after.logits
    return before, after


def _say_what_moved(before: Prediction, after: Prediction, place: Any) -> None:
    favourite, new = before.top[0], after.top[0]
    lead = "" if new == favourite else f", and {prose.quoted(new.label)} takes the lead"
    with place:
        prose.takeaway(
            f"{prose.quoted(favourite.label)} goes from {before.probability(favourite):.1%} to {after.probability(favourite):.1%}{lead}."
        )


EXPERIMENTS = {
    "heads": ("Switch heads off", switch_heads_off),
    "block": ("Block a link", block_a_link),
    "kernel": ("Swap the kernel", swap_the_kernel),
}
