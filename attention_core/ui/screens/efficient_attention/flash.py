"""FlashAttention, tile by tile."""

import numpy as np
import streamlit as st

from attention_core import AttentionTrace, attend, kernels, masks
from attention_core.experiments import kernel_demos
from attention_core.experiments.kernel_demos import WORDS, FlashStep
from attention_core.figures.film import Cells, Film, Frame
from attention_core.figures.frames import Frames
from attention_core.figures.scale import Scale
from attention_core.figures.table import Table
from attention_core.kernels import plain
from attention_core.phrases import say, say_as, say_count, sentences
from attention_core.ui import prose
from attention_core.ui.screens.efficient_attention.explaining import explain, gap, random_qkv
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import at_once
from attention_core.ui.widgets import controls, show

_WIDTH = 4
_OUTPUTS = Scale("signed", -3, 3)


def draw() -> None:
    picture, n = st.container(), len(WORDS)
    with controls.row():
        tile = controls.slider("tile", say("Tile size"), 2, 6, 4, resets=("step",), width=140)
        is_causal = controls.toggle("causal", say("Causal mask"), True, resets=("step",))
        seed = controls.seed()
    inputs, rule = random_qkv(n, _WIDTH, seed), at_once(masks.causal) if is_causal else None
    (q, k, v), mask = map(serving.answer, inputs), serving.answer(rule) if rule else None
    steps, exact = kernel_demos.flash_steps(q, k, v, mask, tile), attend(q, k, v, mask)
    numbers, most_telling = range(1, len(steps) + 1), int(np.argmax([step.rises for step in steps])) + 1
    captions = [say("Tile {number} of {tiles}", number=number, tiles=len(steps)) for number in numbers]
    player = Frames(
        "step",
        say_as("one tile of FlashAttention", "Step"),
        numbers,
        captions,
        state.integer("step", most_telling, 1, len(steps)),
        1.3,
    )
    note, scale = say("only the outlined tile is in memory"), Scale.fitting("signed", 1.3 * exact.logits)
    scores = Table("scores", say("Scores"), exact.logits, WORDS, WORDS, note, scale, digits=1, masked_text="")
    frames = [_frame(step, scores, exact, tile) for step in steps]
    with picture:
        show.figure(Film("flash", player, frames, "masked" if is_causal else "plain"))
    output = serving.settled(at_once(kernels.flash, *inputs, rule, tile=tile))
    prose.small(
        say(
            "Tiles skipped because the mask blocks them: {skipped}. After the last tile, the output differs "
            "from ordinary attention by at most {gap}.",
            skipped=len(plain.runs(range(n), tile)) ** 2 - len(steps),
            gap=gap(serving.answer(output), exact.output),
        )
    )
    explain("flash", output, plain.flash, plain.RunningSoftmax)


def _frame(step: FlashStep, scores: Table, exact: AttentionTrace, tile: int) -> Frame:
    rows = [WORDS[row] for row in step.rows]
    elsewhere = np.ones(scores.values.shape, bool)
    elsewhere[np.ix_(step.rows, step.keys)] = False
    sums = np.concatenate([step.largest_before, step.largest, step.total], axis=1)
    columns, note = [say("max before"), say("max now"), say("sum")], say("the sum is of exp(score − max)")
    tables = [
        Table(
            "running",
            say_as("totals so far", "Running"),
            sums,
            rows,
            columns,
            note,
            Scale("signed", -8, 8),
            column_role="muted",
        ),
        Table("so_far", say("Output so far"), step.output, rows, scale=_OUTPUTS, role="value"),
        Table("exact", say("Exact output"), exact.output[step.rows], rows, scale=_OUTPUTS, role="value"),
    ]
    running, *outputs = (Cells(table, room=(tile, table.values.shape[1])) for table in tables)
    return Frame(_sentence(step), [Cells(scores, (step.rows, step.keys), elsewhere)], [running, *outputs])


def _sentence(step: FlashStep) -> str:
    queries, keys = (" ".join(WORDS[i] for i in span) for span in (step.rows, step.keys))
    meeting = say("The queries “{queries}” meet the keys “{keys}”.", queries=queries, keys=keys)
    if np.isneginf(step.largest_before).all():
        news = say("These are their first keys.")
    elif step.rises:
        news = say_count(
            "{count} row meets a new largest score, so its running totals are scaled down to match.",
            "{count} rows meet a new largest score, so their running totals are scaled down to match.",
            step.rises,
        )
    else:
        news = say("No row meets a larger score, so the new terms are simply added.")
    return sentences(meeting, news)
