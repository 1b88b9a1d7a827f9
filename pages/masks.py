"""Who may look at whom."""

import numpy as np
import streamlit as st

import attention_core as ac
from attention_core import masks
from attention_core.experiments import masking
from attention_core.figures.scale import Scale
from attention_core.figures.table import Table
from attention_core.text.labels import visible
from attention_core.ui import prose
from attention_core.ui.app import ensure_frame
from attention_core.ui.visit import state
from attention_core.ui.widgets import controls, mask_picker, show, snippets, stages
from attention_core.ui.widgets.editor import Editors, Matrix

ensure_frame(__file__)

MOST_WORDS = 16
inputs, results = st.columns([1, 3], gap="medium")
with inputs, prose.errors_in(inputs):
    sources = {"random": "Random", "typed": "I type them"}
    is_typed = controls.segments("scores_from", "Scores", sources, "random", resets=("flips", "changed")) == "typed"
    if is_typed:
        editors = Editors(
            [Matrix("scores", "Raw scores", masking.SCORES, "tokens", "tokens", "not scaled")],
            {"tokens": ("I", "love", "it")},
        )
        editors.draw("scores")
        editors.paste_box()
        tokens, scores = editors.tokens("tokens"), editors.values()["scores"]
        if scores.shape[0] != scores.shape[1]:
            prose.halt(
                f"These scores are {scores.shape[0]} × {scores.shape[1]}. Give each token a row and a column.",
                is_error=True,
            )
        q, k, v = masking.qkv_with_scores(scores)
    else:
        tokens = [
            visible(word)
            for word in controls.text("text", "Words", masking.SENTENCE, resets=("flips", "changed")).split()
        ]
        seed = controls.seed()
        if not 0 < len(tokens) <= MOST_WORDS:
            prose.halt(f"There are {len(tokens)} words. Type 1 to {MOST_WORDS}, with spaces between them.")
        q, k, v = masking.random_qkv(len(tokens), seed)

n, scale = len(tokens), 1.0 if is_typed else None
with results, prose.errors_in(results):
    picked = mask_picker.pick_mask(n, [], ["causal"])
    flips = state.several("flips", [f"{i}-{j}" for i, j in np.ndindex(n, n)], [], "cells of this mask, such as 0-1")
    cells = [(int(row), int(column)) for row, column in (flip.split("-") for flip in flips)]
    mask = masking.with_cells_flipped(picked.mask or masks.padding(n), n, n, cells)
    trace = ac.attend(q, k, v, mask, scale)

    empty = [prose.quoted(token) for token, row in zip(tokens, trace.allowed, strict=True) if not row.any()]
    blocked = f" {', '.join(empty)} may look at nothing, so the weights and output there are zero." if empty else ""
    prose.takeaway(f"Your mask allows {trace.allowed.sum()} of {n * n} cells. Click one to flip it.{blocked}")
    show.matrices(
        "mask",
        [
            Table("mask", "Your mask", mask.additive(n), tokens, tokens, "is added to the scores", marked=cells),
            Table("logits", "Masked scores", trace.logits, tokens, tokens, digits=2),
            stages.weights_table(trace, tokens, tokens, note="under your mask"),
        ],
        lambda _, row, column: state.update(flips=",".join(sorted({*flips} ^ {f"{row}-{column}"}))),
    )
    if flips:
        controls.action("Undo my flips", {"flips": None}, icon=":material/restart_alt:", type="tertiary")

sides, leaks = st.columns([4, 3], gap="medium")
with sides:
    st.subheader("Encoder and decoder", anchor=False)
    encoder, decoder = (ac.attend(q, k, v, rule, scale) for rule in (None, masks.causal()))
    show.matrices(
        "sides",
        [
            stages.weights_table(encoder, tokens, tokens, id="encoder", title="Encoder", note="sees everything"),
            stages.weights_table(decoder, tokens, tokens, id="decoder", title="Decoder", note="sees only the past"),
        ],
    )
with leaks:
    st.subheader("Leak test", anchor=False)
    changed = controls.index_menu("changed", "Replace this token with a random one", tokens, n - 1, width=280)
    moved = np.array([masking.leak(q, k, v, rule, changed, scale) for rule in (None, mask)])
    table = Table(
        "leak",
        "How far each output moves",
        moved,
        ["no mask", "your mask"],
        tokens,
        scale=Scale.fitting("weights", moved),
        row_role="muted",
        column_role="query",
    )
    show.matrices("leak", [table])
    without, within = (moved[:, :changed] > 0).sum(axis=1)
    verdict = ": the future leaks" if within else ""
    prose.small(f"Of the {changed} earlier tokens, {without} move with no mask and {within} with yours{verdict}.")

prose.in_depth("masks", "How a mask works")
show.code(
    lambda: snippets.attention(trace, f"np.array({trace.allowed.tolist()})" if flips else picked.source), ac.attend
)
