"""Questions about heads on one or two sentences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.maps import axes, head_map, query_rows
from attention_core.errors import InputError
from attention_core.models.run import Run, head_table
from attention_core.text.alignment import Comparison, align, aligned, jensen_shannon, spread_out
from attention_core.text.maps import HeadMap, regroup
from attention_core.text.words import tokens_touching

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model


def compare_heads(*heads: tuple[Run, int, int] | HeadMap, hide_special: bool = False) -> Comparison:
    """Heads lined up by word. Give each as (run, layer, head), or as a `head_map` with its words merged."""
    if len(heads) < 2:
        raise InputError("Give two or more heads, each as (run, layer, head).")
    maps = [
        each if isinstance(each, HeadMap) else head_map(*each, merge_words=True, hide_special=hide_special)
        for each in heads
    ]
    if any(each.rows is not each.columns for each in maps):
        raise InputError("Cross-attention has two texts on its axes, so it cannot be lined up. Compare other heads.")
    return aligned(maps)


def linking_heads(run: Run, source: str | int, target: str | int) -> pd.DataFrame:
    """Every head, ranked by the weight from one word to another. Give each as itself or as its index."""
    run.card.require_text("Linking words")
    tokens = run.stack().keys
    queries, keys = (tokens.word_positions[tokens.find_word(word)] for word in (source, target))
    weights = np.mean([query_rows(run, query)[:, keys].sum(axis=1) for query in queries], axis=0)
    return _ranked(head_table({"weight": weights.reshape(run.card.shape())}), "weight")


def changed_heads(first: Run, second: Run, word: str | int | None = None) -> pd.DataFrame:
    """Every head, ranked by how much it differs between two runs: two sentences, or two models of one shape.

    `divergence` is the Jensen-Shannon divergence of `word`'s row, or its mean over the rows with a partner.
    `word` names the row that changed most, and `before` and `after` the key that lost and gained most there.
    """
    for run in (first, second):
        run.card.require_text("Comparing")
    if first.card.shape() != second.card.shape():
        raise InputError(
            f"{first.card.name} and {second.card.name} have different numbers of layers or heads, so a head "
            "has no counterpart. Use one model, or ask which heads are alike."
        )
    words = [axes(run, None, merge_words=True, hide_special=False)[0] for run in (first, second)]
    slots = align(words)
    rows = [i for i, slot in enumerate(slots) if None not in slot]
    if word is not None:
        rows = [i for i in rows if slots[i][0] == first.stack().keys.find_word(word)]
    if not rows:
        raise InputError("There is no such word in both texts to compare. Choose one that has a partner.")

    found = []
    for head in np.ndindex(*first.card.shape()):
        a, b = (
            spread_out(HeadMap(regroup(run.weights(*head), axis, axis), axis, axis), indices)
            for run, axis, indices in zip((first, second), words, zip(*slots, strict=True), strict=True)
        )
        divergence = jensen_shannon(a.values[rows], b.values[rows])
        row = rows[int(np.nan_to_num(divergence).argmax())]
        change = b.values[row] - a.values[row]
        found.append(
            (np.nanmean(divergence), a.rows.labels[row], a.rows.labels[change.argmin()], b.rows.labels[change.argmax()])
        )
    columns = zip(("divergence", "word", "before", "after"), zip(*found, strict=True), strict=True)
    return _ranked(head_table({name: np.reshape(values, first.card.shape()) for name, values in columns}), "divergence")


def word_in_context(model: Model, word: str, sentences: Sequence[str]) -> pd.DataFrame:
    """The cosine between a word's vector in the first sentence and in each other one, after each layer.

    `depth` counts the layers passed, so 0 is the embeddings. A word's first occurrence is used.
    """
    import pandas as pd

    model.card.require_text("Following a word")
    if isinstance(sentences, str) or len(sentences) < 2:
        raise InputError(f"Give at least two sentences that contain “{word}”.")
    vectors = []
    for number, sentence in enumerate(sentences, 1):
        encoded, spans = model.text.tokenize(sentence)
        tokens = encoded.tokens
        matches = [
            span
            for span, other in zip(tokens.word_positions, tokens.words, strict=True)
            if other.casefold() == word.strip().casefold()
        ]
        start = sentence.find(word.strip())
        if not matches and not word.isascii() and start >= 0 and spans:  # part of a phrase, in a script with no spaces
            inside = tokens_touching((start, start + len(word.strip())), spans)
            matches = [range(inside[0], inside[-1] + 1)] if inside else []
        if not matches:
            raise InputError(f"Sentence {number} does not contain the word “{word}”. Add it, or remove the sentence.")
        vectors.append(model.hidden_states(encoded)[:, matches[0]].mean(axis=1))
    directions = np.array(vectors) / np.linalg.norm(vectors, axis=-1, keepdims=True)
    cosines = (directions[1:] * directions[0]).sum(axis=-1)
    rows = [(i + 2, sentences[i + 1], depth, cosine) for (i, depth), cosine in np.ndenumerate(cosines)]
    return pd.DataFrame(rows, columns=["number", "sentence", "depth", "cosine"])


def _ranked(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.sort_values(column, ascending=False, kind="stable", ignore_index=True)
