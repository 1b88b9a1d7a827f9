"""Changing what heads may see: blocking one link, or swapping the kernel."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core import analysis
from attention_core.analysis import maps
from attention_core.analysis.predictions import Prediction
from attention_core.figures.grid import GridFigure, Layout, Thumbnails
from attention_core.models.card import Head
from attention_core.models.catalogue import GPT2
from attention_core.models.hooks.interventions import Block, Swap
from attention_core.phrases import say, say_as, sentences
from attention_core.settings import SAMPLES
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.ablation.subject import Subject, before_and_after, pick_heads
from attention_core.ui.visit import state
from attention_core.ui.widgets import controls, mask_picker
from attention_core.ui.widgets.prediction import percent


def sink_presets() -> dict[str, dict[str, object]]:
    text = (SAMPLES / "lighthouse.txt").read_text(encoding="utf-8").strip()
    shared = {"model": GPT2, "text": text, "experiment": "kernel"}
    return {
        say("Sinks: a window alone"): shared | {"patterns": "window", "window": 32},
        say("Sinks: window and first token"): shared | {"patterns": "window,global", "window": 31},
    }


def block_a_link(subject: Subject) -> list[str]:
    labels = subject.run.labels
    position = subject.ask(analysis.predict).position
    outcome, choosing = st.columns([2, 3], gap="medium")
    with choosing:
        with st.container(horizontal=True):
            query = controls.index_or_all("query", say("Stop this query"), labels, position, say("Every token"))
            key = controls.index_menu("key", say("from looking at this key"), labels, 1)
        heads = _pick_scope(subject)
    block = Block(key, query, heads)
    with outcome:
        summary = st.container()
        _say_what_moved(*before_and_after(subject, [block], lead=True), summary)
        if subject.card.causal and block.query is not None and key > block.query:
            prose.small(say("That key comes later, so this model never looked at it anyway."))
    return [subject.source("predict", f"[analysis.{block!r}]") + ".logits"]


def swap_the_kernel(subject: Subject) -> list[str]:
    outcome, choosing = st.columns([2, 3], gap="medium")
    with choosing:
        picked = mask_picker.pick_mask(
            len(subject.run.labels), ["window"], ["causal"] * subject.card.causal, {"window": 4}
        )
        if subject.card.causal and "causal" not in state.current().shown["limits"]:
            prose.small(
                say("This model has a causal mask of its own, which stays. A mask here can only take keys away.")
            )
        with controls.row():
            temperature = controls.slider("temperature", say("Temperature"), 0.1, 5.0, 1.0, step=0.1, width=220)
            is_scaled = controls.toggle("scaled", say("Divide by √dₖ"), True)
        heads = _pick_scope(subject)
        controls.presets(say("Attention sinks"), sink_presets(), label_visibility="collapsed")
    swap = [Swap(picked.mask, temperature, is_scaled, heads)]
    with outcome:
        summary = st.container()
        if subject.card.task == "next_token" and len(subject.run.labels) > 1:
            own, swapped = (subject.ask(analysis.perplexity, changes) for changes in ([], swap))
            with summary:
                prose.takeaway(
                    say("Perplexity goes from {own:,.1f} to {swapped:,.1f}. Lower is better.", own=own, swapped=swapped)
                )
                written = [
                    (name, subject.ask(analysis.continuation, changes))
                    for name, changes in ((say("Before"), []), (say("After"), swap))
                ]
                prose.listing(
                    say("The model goes on"), [(name, "…" + text.replace("\n", "↵")) for name, text in written]
                )
            before_and_after(subject, swap, lead=True)
        else:
            _say_what_moved(*before_and_after(subject, swap, lead=True), summary)
    options = f"temperature={temperature!r}, heads={heads!r}"
    return [subject.source("predict", f"[analysis.Swap({picked.source}, scaled={is_scaled}, {options})]") + ".logits"]


def _pick_scope(subject: Subject) -> list[Head] | None:
    if (
        controls.segments(
            "scope",
            say_as("in which heads to make the change", "In"),
            {"all": say("Every head"), "some": say("Heads that I choose")},
            "all",
        )
        == "all"
    ):
        return None
    figure = GridFigure(
        "scope",
        say("Chosen heads"),
        Layout.of_heads(subject.card.shape(), largest=36, without=subject.card.empty_layers),
        Thumbnails(maps.thumbnails(subject.run)),
        hint=say("Click heads to choose them."),
        off_name=say("chosen"),
    )
    return pick_heads("heads", subject.card, [], figure)


def _say_what_moved(before: Prediction, after: Prediction, place: DeltaGenerator) -> None:
    favourite, new = before.top[0], after.top[0]
    written = number if before.readout == "raw" else percent
    chances = {"was": written(before.value(favourite)), "now": written(after.value(favourite))}
    parts = [say("{answer} goes from {was} to {now}.", answer=prose.quoted(favourite.label), **chances)]
    if new != favourite:
        parts.append(say("{answer} takes the lead.", answer=prose.quoted(new.label)))
    with place:
        prose.takeaway(sentences(*parts))
