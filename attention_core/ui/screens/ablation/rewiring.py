"""Changing what heads may see: blocking one link, or swapping the kernel."""

from typing import Any

import streamlit as st

from attention_core import analysis
from attention_core.analysis.weights import maps
from attention_core.figures.grid import GridFigure, Layout, Thumbnails
from attention_core.models.card import Head
from attention_core.models.catalogue import GPT2
from attention_core.models.hooks.changing.interventions import Block, Swap
from attention_core.phrases import say, say_as
from attention_core.settings import SAMPLES
from attention_core.ui import prose
from attention_core.ui.screens.ablation.subject import Outcome, Subject, before_and_after, pick_heads, what_it_writes
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.widgets import controls, mask_picker


def sink_presets() -> dict[str, dict[str, object]]:
    text = (SAMPLES / "lighthouse.txt").read_text(encoding="utf-8").strip()
    shared = {"model": GPT2, "text": text, "experiment": "kernel"}
    return {
        say("Try a sliding window"): shared | {"patterns": "window", "window": 32},
        say("Try a window plus the first token (sink)"): shared | {"patterns": "window,global", "window": 31},
    }


def block_a_link(subject: Subject) -> list[Call[Any]]:
    labels, position = subject.case.encoded.tokens.labels, subject.case.place.position
    outcome, choosing = st.columns([2, 3], gap="medium")
    with choosing:
        with st.container(horizontal=True):
            query = controls.index_or_all("query", say("Query that is blocked"), labels, position, say("Every token"))
            key = controls.index_menu("key", say("Key that it may not look at"), labels, 1)
        heads = pick_scope(subject)
    block = Block(key, query, heads)
    with outcome:
        summary = st.container()
        found = before_and_after(subject, [block], lead=True)
        with summary:
            prose.takeaway(found.moved)
        if subject.card.causal and query is not None and key > query:
            prose.small(say("That key comes later, so this model never looked at it anyway."))
    return [found.after]


def swap_the_kernel(subject: Subject) -> list[Call[Any]]:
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
        heads = pick_scope(subject)
        controls.presets(say("Attention sinks"), sink_presets(), label_visibility="collapsed")
    swap = [call(Swap, picked, temperature, is_scaled, heads).run_in("each time")]
    with outcome:
        found = show_the_change(subject, swap)
    return [found.after]


def show_the_change(subject: Subject, changes: list[Any]) -> Outcome:
    """The answer before and after. For a model that writes, also its perplexity and what it goes on to write."""
    summary = st.container()
    found = before_and_after(subject, changes, lead=True)
    with summary:
        if subject.card.task != "next_token" or len(subject.run.labels) < 2:
            prose.takeaway(found.moved)
            return found
        own, swapped = (serving.answer(subject.call(analysis.perplexity, each)) for each in ([], changes))
        prose.takeaway(
            say("Perplexity goes from {own:,.1f} to {swapped:,.1f}. Lower is better.", own=own, swapped=swapped)
        )
        what_it_writes(subject, changes)
    return found


def pick_scope(subject: Subject) -> list[Head] | None:
    if (
        controls.segments(
            "scope",
            say_as("in which heads to make the change", "Heads to change"),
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
