"""What can the KV cache forget? A policy at work, what each budget costs, and what one sink token does."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core import analysis
from attention_core.analysis import Evict
from attention_core.analysis.long.budgets import FULL, CacheHistory
from attention_core.figures.curves import Curves, Line, Panels, Ruler
from attention_core.figures.frames import Frames
from attention_core.figures.kept_tokens import KeptTokens
from attention_core.figures.palette import GREY
from attention_core.kernels.eviction import POLICIES, survivors
from attention_core.models.card import Card
from attention_core.models.prompt import Prompt
from attention_core.phrases import listed, say, say_as, sentences
from attention_core.settings import MB, SAMPLES
from attention_core.ui import prose
from attention_core.ui.screens.long_context import needles, subject
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, prompt_input, show

_WINDOW = 64  # tokens, in the example of a sink


def _policies() -> dict[str, tuple[str, str]]:
    return {
        "window": (say_as("a cache's policy", "Window"), say("A window keeps the latest tokens.")),
        "streaming": (say("StreamingLLM"), say("StreamingLLM keeps the first 4 tokens and the latest.")),
        "h2o": ("H2O", say("H2O gives half of the budget to the latest tokens, and half to those most looked at.")),
        "snapkv": (say("SnapKV"), say("SnapKV keeps the last 32 tokens, and what those 32 look at most.")),
        "random": (
            say_as("a cache's policy", "Random"),
            say("The random policy drops tokens by chance, in each head."),
        ),
    }


def draw(card: Card, top: DeltaGenerator) -> None:
    with top:
        given = subject.ask(card)
    model, prompt = given.asked.model, prompt_input.plainly(given.prompt())
    with subject.offering_a_cut(given):
        length = serving.answer(call(_length_of, model, given.prompt()))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium", key="policy"):
        names = {name: title for name, (title, _) in _policies().items()}
        policy = controls.segments("policy", say("Eviction policy"), names, "streaming", label_visibility="collapsed")
        label = say("Tokens that the KV cache keeps (budget)")
        budget = controls.slider("budget", label, 1, length + given.count, max(1, 2 * length // 3))
    writing = call(analysis.cache_history, model, prompt, Evict(policy, budget), given.count).named("history")
    history = serving.follow(writing, say("steps"), ask_first=say("Write the answer")).result
    if history is not None:
        show.figure(_figure(history), lead=True)
        prose.takeaway(sentences(_policies()[policy][1], _saving(history)))
    subject.tell(given, given.prompt())

    st.subheader(say("What is lost with a smaller cache?"), anchor=False)
    printed = _curves(model)
    st.subheader(say("Why keep the first token?"), anchor=False)
    printed += _sink(model)
    prose.in_depth("long_context", "What is eviction?")
    show.code(writing.attribute("kept"), *POLICIES.values(), survivors, printed=[writing.attribute("answer"), *printed])


def _length_of(model: Any, prompt: Prompt) -> int:
    return len(model.for_long_texts.text.tokenize(prompt, room=1)[0].tokens)


def _figure(history: CacheHistory) -> KeptTokens:
    steps = range(1, len(history.labels) + 1)
    captions = [say("Token {step} of {count}", step=step, count=len(steps)) for step in steps]
    step = state.integer("step", len(steps), 1, len(steps))
    frames = Frames("step", say("Token of the answer"), steps, captions, step, seconds=0.35)
    return KeptTokens("kept", say("What the cache keeps"), history.prompt, history.labels, history.kept, frames)


def _saving(history: CacheHistory) -> str:
    full = history.kept.shape[1] - 1  # the last token is never read
    if history.budget >= full:
        return say("The budget holds all {count:,} tokens, so nothing is dropped.", count=full)
    return say(
        "Holding {budget:,} of {count:,} tokens takes {kept:.1f} MB in place of {full:.1f} MB.",
        budget=history.budget,
        count=full,
        kept=history.budget * history.bytes_for_each_token / MB,
        full=full * history.bytes_for_each_token / MB,
    )


def _curves(model: Call[Any]) -> list[Call[Any]]:
    with st.container(horizontal=True, vertical_alignment="center"):
        own = needles.pick_needle()
        prose.small(
            say(
                "This tries every policy at four budgets. The model must find 12 facts (needles), each hidden in "
                "400 tokens of other text."
            )
        )
    measuring = call(analysis.budget_curve, model, **own)
    growing = subject.drafts(slot := st.empty(), _panels, lead=False)
    so_far = serving.follow(measuring, say("steps"), growing, ask_first=say("Measure the budgets"))
    if (table := so_far.result) is None:
        return []
    with slot:
        show.figure(_panels(table))
    exports().add_table("budgets", say("What is lost with a smaller cache?"), table)
    if so_far.is_finished:
        rows = table[table["budget"] == 200]
        best = rows[rows["recall"] == rows["recall"].max()]
        prose.takeaway(
            say(
                "A budget of 200 tokens saves {saved:.0%} of the memory. At that budget the best result, by "
                "{policies}, is {recall:.0%} of the needles found. The full cache finds {full:.0%}.",
                saved=rows["saved"].iloc[0],
                recall=rows["recall"].max(),
                policies=listed(_policies()[each][0] for each in best["policy"]),
                full=table["recall"].iloc[0],
            )
        )
    sizes = table.drop_duplicates("budget").sort_values("budget").to_dict("records")
    prose.listing(
        say("Memory of the cache"),
        [
            (
                say("{count:,} tokens", count=each["budget"]),
                say("{size:.1f} MB, saving {saved:.0%}", size=each["megabytes"], saved=each["saved"]),
            )
            for each in sizes
        ],
    )
    return [measuring]


def _panels(table: pd.DataFrame) -> Panels:
    budgets = table.loc[table["policy"] != FULL, "budget"].unique()

    def curves(column: str, title: str, ruler: Ruler) -> Curves:
        own = {name: table[table["policy"] == name] for name in POLICIES}
        lines = [Line(_policies()[name][0], rows["budget"], rows[column]) for name, rows in own.items()]
        lines.append(Line(say("Full cache"), budgets, [table[column].iloc[0]] * len(budgets), colour=GREY))
        return Curves(column, title, title, Ruler(say("budget in tokens"), ticks=budgets.tolist()), ruler, lines)

    return Panels(
        curves("recall", say("Needles found"), Ruler(say("recall"), span=(0, 1), percent=True)),
        curves("perplexity", say("Perplexity: lower is better"), Ruler(say("perplexity"), log=True)),
    )


def _sink(model: Call[Any]) -> list[Call[Any]]:
    text, lines, calls = (SAMPLES / "lighthouse.txt").read_text(encoding="utf-8").strip(), [], []
    ways = {
        say("A window of {count}", count=_WINDOW): [Evict("window", _WINDOW)],
        say("The first token and a window of {count}", count=_WINDOW - 1): [Evict("streaming", _WINDOW, sinks=1)],
        say("Full cache"): [],
    }
    for name, changes in ways.items():
        calls.append(call(analysis.token_losses, model, text, changes))
        later = serving.answer(calls[-1]).query(f"position > {_WINDOW}")
        lines.append(Line(name, later["position"], np.exp(later["loss"].expanding(8).mean())))
    title = say("Perplexity of a paragraph, once the window is full")
    x, y = Ruler(say("tokens read")), Ruler(say("perplexity so far"), log=True)
    show.figure(Curves("sink", title, title, x, y, [*lines[:2], replace(lines[2], colour=GREY)], points=False))
    window, sink, full = (np.asarray(line.y)[-1] for line in lines)
    prose.takeaway(
        say(
            "With only a window of recent tokens, the perplexity is {window:.0f}. Also keeping the first "
            "token, the attention sink, makes it {sink:.0f}. With the full cache it is {full:.0f}.",
            window=window,
            sink=sink,
            full=full,
        )
    )
    return calls
