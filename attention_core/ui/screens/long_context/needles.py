"""Which heads fetch it? A needle in a haystack, each head's retrieval score, and the test of switching them off."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core import analysis
from attention_core.analysis.long.haystack import CODE, DEPTHS, Needle, sample_text
from attention_core.analysis.long.retrieval import LEAST_SCORE
from attention_core.figures.bars import Bar, BarsFigure
from attention_core.figures.grid import GridFigure, Values
from attention_core.figures.needles import NeedlesFigure
from attention_core.figures.scale import UNIT
from attention_core.models.card import Card
from attention_core.phrases import say, say_count, sentences
from attention_core.settings import settings
from attention_core.text.passages import opening_of, spans_of
from attention_core.ui import prose
from attention_core.ui.screens.long_context import subject
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Call, call, loaded
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, head_results, show

_LENGTHS = (100, 200, 400, 800, 1200, 1600, 1900, 4000, 8000)
_ROOM = 100  # tokens for the needle, the question and a chat's template
_MOST_CHARACTERS = 12  # for each token; no trial reads more


def pick_needle() -> dict[str, Any]:
    """The options that name the visitor's needle and text, for any of the calls that hide one."""
    usual = Needle()
    with controls.folded(say("Hidden fact"), "push_pin"):
        hint = say("{code} stands for five digits, which differ in each trial.", code=CODE)
        sentence = controls.text("needle", say("The sentence to hide"), usual.sentence, help=hint)
        question = controls.text("needle_question", say("The question that asks for it"), usual.question)
        answer = controls.text("needle_answer", say("The answer, copied from that sentence"), usual.answer)
        placeholder = say("Everyday sentences. A short text is repeated.")
        typed = subject.own_text("haystack", say("The text to hide it in"), "", (), placeholder=placeholder)
        seed = controls.seed(0)
    text = subject.from_file("haystack", typed, ()).strip()[: _MOST_CHARACTERS * settings().max_context]
    needle = Needle(sentence, question, answer)
    own = {"needle": needle != usual and needle, "haystack": text, "seed": seed}
    return {name: value for name, value in own.items() if value}


def draw(card: Card, top: DeltaGenerator) -> None:
    model = loaded(card.name)
    with top:
        own = pick_needle()
        most = serving.answer(call(_most_tokens, model))
        offered = [each for each in _LENGTHS if each <= max(most - _ROOM, _LENGTHS[0])]
        titles = {str(each): say("Up to {count:,} tokens", count=each) for each in offered}
        longest = controls.menu(
            "longest", say("Length"), titles, str(min(400, offered[-1])), label_visibility="collapsed", width=200
        )
    lengths = [each for each in offered if each <= int(longest)]
    left, right = st.columns([3, 2], gap="medium")
    recalling, draw_grid = call(analysis.needle_recall, model, lengths, **own), partial(_grid, own, lengths)
    with left:
        progress, slot = st.container(), st.empty()
        with progress:
            growing = subject.drafts(slot, draw_grid)
            so_far = serving.follow(
                recalling, say("steps"), growing, ask_first=say("Run the needle-in-a-haystack test")
            )
        with slot:
            (show.draft if so_far.result is None else show.figure)(draw_grid(so_far.result), lead=True)
        if so_far.result is not None:
            exports().add_table("trials", say("Every trial"), so_far.result)
            prose.takeaway(_reading(so_far.result))
    scoring, printed = call(analysis.retrieval_heads, model, **own).named("scores"), []
    with right:
        scores = serving.follow(scoring, say("steps"), ask_first=say("Find the retrieval heads")).result
    if scores is not None:
        with left:
            st.subheader(say("Put it to the test"), anchor=False)
            count = controls.slider("best", say("Heads to switch off"), 1, min(20, len(scores) // 2), 5)
        with right:
            _scores(card, scores, count)
        with left:
            best = call(analysis.best_heads, scoring, count).run_in("here")
            printed = [scoring, *_test(call(analysis.retrieval_test, model, best, **own), count)]
    prose.in_depth("long_context", "What is a retrieval head?")
    show.code(recalling, printed=printed)


def _most_tokens(model: Any) -> int:
    return model.for_long_texts.card.max_tokens


def _grid(own: dict[str, Any], lengths: list[int], trials: pd.DataFrame | None) -> NeedlesFigure:
    needle, text = own.get("needle", Needle()), " ".join((own.get("haystack") or sample_text())[:2000].split())
    chances, recalled = np.full((len(lengths), len(DEPTHS)), np.nan), np.zeros((len(lengths), len(DEPTHS)), bool)
    sentence = needle.sentence
    if trials is not None:
        chances.flat[: len(trials)], recalled.flat[: len(trials)] = trials["probability"], trials["recalled"]
        sentence = sentence.replace(needle.answer.strip(), trials["answer"].iloc[0])
    before, after = (opening_of(text[start:end], 60) for start, end in (spans_of(text, "sentences") * 2)[:2])
    story = (f"{before} ", sentence, f" {after.removesuffix('…')} …", needle.question)
    return NeedlesFigure("recall", say("Needles found"), story, lengths, DEPTHS, chances, recalled)


def _reading(trials: pd.DataFrame) -> str:
    counts = {"found": int(trials["recalled"].sum()), "count": len(trials)}
    found = say("The model finds {found} of the {count} hidden facts (needles).", **counts)
    if trials["recalled"].all():
        return sentences(found, say("Try a longer text."))
    worst = trials.nsmallest(1, "probability").iloc[0]
    where = {"length": worst["length"], "depth": worst["depth"]}
    return sentences(
        found, say("It does worst when the needle is {depth:.0%} of the way into {length:,} tokens.", **where)
    )


def _scores(card: Card, scores: pd.DataFrame, count: int) -> None:
    best, title = scores.nlargest(1, "score").iloc[0], say("Retrieval score")
    found = say(
        "{count} of {heads} heads score over {least}: they look straight at the answer as they copy it. "
        "Head {head} leads with {score:.2f}.",
        count=len(analysis.best_heads(scores)),
        heads=len(scores),
        least=LEAST_SCORE,
        head=head_results.name_of(best),
        score=best["score"],
    )
    prose.small(
        head_results.with_ties(found, scores["score"]) if best["score"] else say("No head looks at the answer.")
    )
    off = [layer * card.shape()[1] + head for layer, head in analysis.best_heads(scores, count)]
    figure = GridFigure.of_heads(
        "retrieval", title, card.shape(), Values(scores["score"].to_numpy(), title, UNIT), off=off
    )
    show.figure(replace(figure, off_name=say("switched off in the test")))
    exports().add_table("retrieval_scores", title, scores)


def _test(testing: Call[pd.DataFrame], count: int) -> list[Call[pd.DataFrame]]:
    names = {
        "none": say("No head off"),
        "chosen": say_count("The best head off", "The best {count} heads off", count),
        "random": say_count("{count} random head off", "{count} random heads off", count),
    }

    def bars(trials: pd.DataFrame) -> BarsFigure:
        shares = trials.groupby("off", sort=False)["recalled"].mean()
        each = [Bar(names[str(off)], share, is_muted=off != "chosen") for off, share in shares.items()]
        return BarsFigure("test", say("Switching heads off"), each, say("share of the needles found"))

    growing = subject.drafts(slot := st.empty(), bars, lead=False)
    so_far = serving.follow(testing, say("steps"), growing, ask_first=say("Switch them off"))
    if (trials := so_far.result) is None:
        return []
    with slot:
        show.figure(bars(trials))
    exports().add_table("test_trials", say("Switching heads off"), trials)
    if so_far.is_finished:
        found = {off: int(trials.loc[trials["off"] == off, "recalled"].sum()) for off in names}
        prose.takeaway(
            say(
                "Of {count} needles, the model finds {none} with every head on, {chosen} with the best retrieval "
                "heads off, and {random} with as many random heads off.",
                count=len(trials) // len(names),
                **found,
            )
        )
    return [testing]
