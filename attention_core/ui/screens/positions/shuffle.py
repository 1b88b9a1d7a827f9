"""The same words in one order after another."""

import numpy as np
import streamlit as st

from attention_core.experiments import order
from attention_core.figures.film import Cells, Film, Frame, Ribbons, Word
from attention_core.figures.frames import Frames
from attention_core.figures.scale import Scale
from attention_core.figures.table import Table
from attention_core.phrases import say
from attention_core.text.numbers import number
from attention_core.ui import prose
from attention_core.ui.screens.positions.signals import EQUATIONS
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import at_once
from attention_core.ui.widgets import controls, show


def draw() -> None:
    picture = st.container()
    signals = {"none": say("None"), "sinusoids": say("Sinusoids"), "rope": "RoPE", "alibi": "ALiBi"}
    with controls.row():
        signal, seed = controls.segments("signal", say("Position encoding"), signals, "none"), controls.seed()
    shuffling = at_once(order.shuffles, signal, seed)
    found = serving.answer(shuffling)
    turns = range(len(found))
    # It opens on “a man bit the dog”. Links that name a seed and no order have always meant that seed's shuffle.
    turn = state.integer("order", 1 if state.is_chosen("seed") else 2, 0, turns[-1])
    scale = Scale.fitting("signed", *(1.5 * each.shuffled.output for each in found))
    captions = [say("Shuffle {number}", number=each) if each else say("As written") for each in turns]
    player = Frames("order", say("Word order"), turns, captions, turn, seconds=1.4)
    frames, equation = [_frame(each, scale) for each in found], EQUATIONS.get(signal, "")
    with picture:
        show.figure(Film("shuffle", player, frames, None if equation else "plain", equation))
    prose.lesson("positions", "shuffle")
    show.code(shuffling[turn].attribute("difference"), order.with_positions)


def _frame(found: order.Shuffle, scale: Scale) -> Frame:
    words, shuffled = order.TOKENS, [order.TOKENS[i] for i in found.order]
    above = [Word(word, place) for place, word in enumerate(words)]
    below = [Word(word, int(place)) for word, place in zip(words, np.argsort(found.order), strict=True)]
    moves = Ribbons("moves", say("Where each word goes"), above, below, np.eye(len(words)), len(words))
    difference = Table("difference", say("Difference"), found.difference, words, note=say("word by word"), scale=scale)
    outputs = [
        Table("original", say("Output"), found.original.output, words, note=say("in order"), scale=scale),
        Table("shuffled", say("Shuffled output"), found.shuffled.output, shuffled, scale=scale),
    ]
    sentence = _sentence(" ".join(words), " ".join(shuffled), np.abs(found.difference).max())
    return Frame(sentence, [moves, Cells(difference)], [Cells(table) for table in outputs])


def _sentence(before: str, after: str, moved: float) -> str:
    if before == after:
        return say("This is “{before}” as written. Play to shuffle it.", before=before)
    if not moved:
        return say(
            "“{before}” becomes “{after}”, yet every word gets exactly the same output. Attention alone cannot "
            "tell the order.",
            before=before,
            after=after,
        )
    return say(
        "From “{before}” to “{after}”, outputs move by up to {moved}: order now matters.",
        before=before,
        after=after,
        moved=number(moved),
    )
