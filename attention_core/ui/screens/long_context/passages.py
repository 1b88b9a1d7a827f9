"""Which passage did the answer use? Its effect when blocked, with attention beside it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core import analysis
from attention_core.analysis.long.passages import PassageUse, without
from attention_core.figures.grid import GridFigure, Layout, Values
from attention_core.figures.passages import Column, PassagesFigure
from attention_core.figures.scale import Scale
from attention_core.figures.tokens import TokensFigure
from attention_core.models.card import Card, Head
from attention_core.models.catalogue import SMOL, title_of
from attention_core.phrases import said, say, sentences
from attention_core.ui import prose
from attention_core.ui.screens.long_context import arranging, subject
from attention_core.ui.screens.long_context.arranging import Arranged
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import answer_picker, controls, head_results, prompt_input, show

_HEADS_SHOWN = 6
_SHORT = 1000  # characters
_LEAST_EFFECT = 0.5  # in log-probability: the answer becomes 1.6 times less likely
_EXAMPLE_PART = range(14)  # "The code of the boathouse is 7342,"


def draw(card: Card, top: DeltaGenerator) -> None:
    chosen: dict[str, str] = {}
    with top:
        given = subject.ask(
            card,
            more=lambda: chosen.update(reply=_own_answer()),
            beside=lambda: chosen.update(cut=arranging.pick_cut()),
        )
    arranged, model = arranging.arrange(given, chosen["cut"]), given.asked.model
    with st.container(key="passages_layout"):
        answer, picture, findings = st.columns(3)  # the view's CSS places them
    texts, prompt = [each.text for each in arranged.used], prompt_input.plainly(arranged.prompt)
    using = call(analysis.passage_use, model, prompt, texts, chosen["reply"] or None, count=given.count).named("use")

    slot = picture.empty()
    with answer, subject.offering_a_cut(given):
        # Partial results would take the focus from someone who is moving short passages about.
        growing = partial(_show_so_far, slot, arranged) if sum(map(len, texts)) > _SHORT else None
        so_far = serving.follow(using, say("steps"), growing, ask_first=say("Test the passages"))
    if (use := so_far.result) is None:
        with slot:
            show.draft(_figure(arranged), lead=True)
        subject.tell(given, arranged.prompt)
        return
    with answer:
        is_example = card.name == SMOL and given.text == arranged.prompt.source and _is_the_example()
        part = _pick_part(use, bool(chosen["reply"]), given.count, _EXAMPLE_PART if is_example else None)
    with findings:
        waiting = subject.drafts(slot, lambda _: _unfinished(arranged, use, part))
        scoring = call(analysis.retrieval_heads, model)
        scores = serving.follow(scoring, say("steps"), waiting, ask_first=say("Find the retrieval heads")).result
    fetchers = [] if scores is None else analysis.best_heads(scores)
    figure, numbers = _figure(arranged, use, part, fetchers), [each.number for each in arranged.used]
    strongest = numbers[int(np.nan_to_num(figure.columns[0].values, nan=-np.inf).argmax())]
    selected = int(state.option("passage", list(map(str, numbers)), str(strongest)))
    with slot:
        show.figure(replace(figure, selected=selected), lead=True)
    if so_far.is_finished:
        with picture:
            prose.takeaway(_reading(figure, numbers))
    if any(0 in positions for positions in use.positions):
        with picture:
            prose.small(
                say(
                    "The first passage holds the prompt's first token, an attention sink, so its numbers are too "
                    "high. Add the start token under More."
                )
            )
    using = replace(using, result=use)
    with findings:
        ranking = call(PassageUse.heads, using, numbers.index(selected), part.start, part.stop).run_in("each time")
        _heads_on(card, selected, serving.answer(ranking), arranged, use, part)
        if state.latest("order") or state.latest("off"):
            back = dict.fromkeys(["order", "off", *subject.ABOUT_THE_ANSWER])
            controls.action(say("Put the passages back"), back, icon=":material/undo:", type="tertiary")
    subject.tell(given, arranged.prompt)
    prose.in_depth("long_context", "How is a passage tested?")
    table = call(PassageUse.effects, using, part.start, part.stop)
    exports().add_table("effects", say("Effect if blocked"), use.effects(part.start, part.stop))
    by_fetchers: list[Call[pd.DataFrame]] = [table.but(heads=call(analysis.best_heads, scoring))] if fetchers else []
    show.code(table, without, printed=[*by_fetchers, ranking])


def _own_answer() -> str:
    return controls.text("reply", say("Answer"), resets=subject.ABOUT_THE_ANSWER, placeholder=say("the model's own"))


def _is_the_example() -> bool:
    names = ("documents", "upload.documents", "text", "reply", "count", "turns", "characters", "start_token")
    return state.latest("chat") != "0" and not any(map(state.is_chosen, names))


def _pick_part(use: PassageUse, is_typed: bool, count: int, default: range | None) -> range:
    title = say("Answer") if is_typed else say("{model} wrote", model=said(title_of(use.card.name)))
    if not is_typed and len(use.ids) >= count:
        title = say("The model's first {count} tokens", count=count)
    part = answer_picker.part_of(len(use.ids), default)
    hint = say("Pick words of the answer to see which passage they rely on.")
    figure = TokensFigure("answer_tokens", title, use.labels, use.ids, picked=part, hint=hint)
    show.figure(figure, partial(answer_picker.store, ("layer", "head")))
    return part


def _figure(
    arranged: Arranged, use: PassageUse | None = None, part: range = range(0), fetchers: Sequence[Head] = ()
) -> PassagesFigure:
    unknown = np.full(len(arranged.used), np.nan)
    table = use.effects(part.start, part.stop) if use else pd.DataFrame({"effect": unknown, "attention": unknown})
    falls = say("How far the answer's log-probability falls when the passage is blocked")
    looks = say("The weight on the passage as the answer is written, averaged over all heads")
    columns = [
        Column(say("Effect if blocked"), falls, table["effect"].to_numpy(), is_effect=True),
        Column(say("Attention: all heads"), looks, table["attention"].to_numpy()),
    ]
    if use and fetchers:
        note = say(
            "The weight on the passage, averaged over the {count} heads that are best at copying from a long text",
            count=len(fetchers),
        )
        weights = use.effects(part.start, part.stop, fetchers)["attention"].to_numpy()
        columns.append(Column(say("Retrieval heads"), note, weights))
    return PassagesFigure("passages", say("The prompt"), arranged.passages, arranged.question, columns)


def _show_so_far(slot: DeltaGenerator, arranged: Arranged, use: PassageUse) -> None:
    prose.listing("", [(say("Answer"), use.answer)])
    subject.drafts(slot, partial(_unfinished, arranged))(use)


def _unfinished(arranged: Arranged, use: PassageUse, part: range | None = None) -> PassagesFigure:
    return replace(_figure(arranged, use, part or range(len(use.ids))), is_editable=False)


def _reading(figure: PassagesFigure, numbers: Sequence[int]) -> str:
    used, by_all, *by_fetchers = (numbers[int(column.values.argmax())] for column in figure.columns)
    if (effect := figure.columns[0].values.max()) < _LEAST_EFFECT:
        return say(
            "No single passage matters much here: hiding any one from the model lowers the answer's "
            "log-probability by less than 0.5."
        )
    found = [
        say(
            "The answer relies on passage {number}: blocking attention to it lowers the answer's "
            "log-probability by {effect:.1f}.",
            number=used,
            effect=effect,
        ),
        say("The mean attention of all heads agrees.")
        if by_all == used
        else say("The mean attention of all heads disagrees, and points to passage {number}.", number=by_all),
    ]
    for number in by_fetchers:
        wrong = say("The retrieval heads disagree, and point to passage {number}.", number=number)
        found.append(say("The retrieval heads point to passage {number}.", number=used) if number == used else wrong)
    return sentences(*found)


def _heads_on(card: Card, number: int, ranked: pd.DataFrame, arranged: Arranged, use: PassageUse, part: range) -> None:
    title = say("The heads that look most at passage {number}", number=number)
    exports().add_table("heads", title, ranked)
    best = ranked.head(_HEADS_SHOWN)
    heads = list(zip(best["layer"].tolist(), best["head"].tolist(), strict=True))
    shape = card.shape()
    chosen = tuple(state.integer(name, heads[0][i], 0, shape[i] - 1) for i, name in enumerate(("layer", "head")))
    captions, weights = [f"{layer}.{head}" for layer, head in heads], best["weight"].to_numpy()
    layout = Layout([say("Head {head}", head=each) for each in captions], _HEADS_SHOWN, captions=captions, largest=52)
    values = Values(weights, say("weight"), Scale.fitting("weights", weights))
    at = heads.index(chosen) if chosen in heads else None
    prose.small(title)
    figure = GridFigure("ranking", title, layout, values=values, selected=at, data_view="ranking")
    show.figure(figure, lambda index: state.update(layer=heads[index][0], head=heads[index][1]))
    if use.length + len(use.ids) > card.max_tokens:
        prose.small(say("Inspect heads shows at most {limit:,} tokens.", limit=card.max_tokens))
        return
    there = prompt_input.in_a_link(prompt_input.Asked(card, arranged.prompt))
    there |= {"reply": use.answer, "part": f"{part.start}-{part.stop}", "merge": "passages"}
    head_results.open_button(card, there, (chosen[0], chosen[1]))
