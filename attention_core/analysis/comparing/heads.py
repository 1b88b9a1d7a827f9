"""Questions about heads on one or two sentences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.weights.maps import axes, head_map, query_rows
from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.jobs import give_way
from attention_core.models.run import Run, head_table, real_heads
from attention_core.phrases import phrase
from attention_core.text.alignment import Comparison, align, aligned, jensen_shannon, spread_out
from attention_core.text.axes import Axis
from attention_core.text.maps import HeadMap, regroup
from attention_core.text.tokens import Tokens
from attention_core.text.words import Span, tokens_touching

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model


def compare_heads(*heads: tuple[Run, int, int] | HeadMap, hide_special: bool = False) -> Comparison:
    """Heads lined up by word. Give each as (run, layer, head), or as a `head_map` with its words merged."""
    if len(heads) < 2:
        raise InputError(phrase("Give two or more heads, each as (run, layer, head)."))
    maps = [
        each if isinstance(each, HeadMap) else head_map(*each, merge_words=True, hide_special=hide_special)
        for each in heads
    ]
    if any(each.rows is not each.columns for each in maps):
        raise InputError(
            phrase("Cross-attention has two texts on its axes, so it cannot be lined up. Compare other heads.")
        )
    return aligned(maps)


def linking_heads(run: Run, source: str | int, target: str | int) -> pd.DataFrame:
    """Every head, ranked by the weight from one word to another. Give each as itself or as its index."""
    run.card.require_text(phrase("Linking words"))
    tokens = run.stack().keys
    queries, keys = (tokens.word_positions[tokens.find_word(word)] for word in (source, target))
    # Weight to a word is summed over its tokens, and weight from a word is averaged.
    to_target = [query_rows(run, query)[:, keys].sum(axis=-1) for query in queries]  # (queries, layers * heads)
    weights = np.mean(to_target, axis=0).reshape(run.card.shape())  # (layers, heads)
    return _ranked(real_heads(head_table({"weight": weights}), run.card), "weight")


def changed_heads(first: Run, second: Run, word: str | int | None = None) -> pd.DataFrame:
    """Every head, ranked by how much it differs between two runs: two sentences, or two models of one shape.

    `divergence` is the Jensen-Shannon divergence of `word`'s row, or its mean over the rows with a partner.
    `word` names the row that changed most, and `before` and `after` the key that lost and gained most there.
    """
    import pandas as pd

    for run in (first, second):
        run.card.require_text(phrase("Comparing"))
    if first.card.heads() != second.card.heads():
        raise InputError(
            phrase(
                "{first} and {second} have different numbers of layers or heads, so a head has no counterpart. Use "
                "one model, or ask which heads are alike.",
                first=first.card.name,
                second=second.card.name,
            )
        )
    first_words, second_words = _word_axis(first), _word_axis(second)
    slots = align([first_words, second_words])  # a slot holds a word's index in each text, or None
    in_first, in_second = zip(*slots, strict=True)
    rows = [row for row, slot in enumerate(slots) if None not in slot]
    if word is not None:
        rows = [row for row in rows if in_first[row] == first.stack().keys.find_word(word)]
    if not rows:
        raise InputError(phrase("The two texts do not share that word. Choose one that is in both."))

    changes = []
    for layer, head in first.card.heads():
        give_way()
        before = _in_slots(first.weights(layer, head), first_words, in_first)
        after = _in_slots(second.weights(layer, head), second_words, in_second)
        changes.append({"layer": layer, "head": head, **_change(before, after, rows)})
    return _ranked(pd.DataFrame(changes), "divergence")


def _word_axis(run: Run) -> Axis:
    queries, _ = axes(run, None, merge_words=True, hide_special=False)
    return queries


def _in_slots(weights: Floats, words: Axis, word_of_slot: Sequence[int | None]) -> HeadMap:
    """Weights between tokens, as a map between slots that two texts share."""
    return spread_out(HeadMap(regroup(weights, words, words), words, words), word_of_slot)


def _change(before: HeadMap, after: HeadMap, rows: list[int]) -> dict[str, float | str]:
    """One head's row of the table."""
    divergences = jensen_shannon(before.values[rows], after.values[rows])  # one for each of `rows`
    most_changed = rows[int(np.nan_to_num(divergences).argmax())]
    gains = after.values[most_changed] - before.values[most_changed]  # one for each key
    return {
        "divergence": float(np.nanmean(divergences)),
        "word": before.rows.labels[most_changed],
        "before": before.columns.labels[gains.argmin()],
        "after": after.columns.labels[gains.argmax()],
    }


def word_in_context(model: Model, word: str, sentences: Sequence[str]) -> pd.DataFrame:
    """The cosine between a word's vector in the first sentence and in each other one, after each layer.

    `depth` counts the layers passed, so 0 is the embeddings. A word's first occurrence is used.
    """
    import pandas as pd

    model.card.require_text(phrase("Following a word"))
    if isinstance(sentences, str) or len(sentences) < 2:
        raise InputError(phrase("Give at least two sentences that contain “{word}”.", word=word))
    vectors = []
    for number, sentence in enumerate(sentences, 1):
        encoded, spans = model.text.tokenize(sentence)
        positions = _positions_of(word.strip(), sentence, encoded.tokens, spans)
        if not positions:
            raise InputError(
                phrase(
                    "Sentence {number} does not contain the word “{word}”. Add it, or remove the sentence.",
                    number=number,
                    word=word,
                )
            )
        states = model.hidden_states(encoded)  # (depths, tokens, width)
        vectors.append(states[:, positions].mean(axis=1))  # (depths, width)
    directions = np.array(vectors) / np.linalg.norm(vectors, axis=-1, keepdims=True)  # (sentences, depths, width)
    cosines = (directions * directions[0]).sum(axis=-1)  # (sentences, depths), each with the first sentence
    rows = [
        (index + 1, sentences[index], depth, cosine)
        for index in range(1, len(sentences))
        for depth, cosine in enumerate(cosines[index])
    ]
    return pd.DataFrame(rows, columns=["number", "sentence", "depth", "cosine"])


def _positions_of(word: str, sentence: str, tokens: Tokens, spans: Sequence[Span] | None) -> Sequence[int]:
    """The tokens of the word's first occurrence; none if it does not occur."""
    for other, positions in zip(tokens.words, tokens.word_positions, strict=True):
        if other.casefold() == word.casefold():
            return positions
    start = sentence.find(word)
    if not word.isascii() and start >= 0 and spans:  # part of a phrase, in a script with no spaces
        inside = tokens_touching((start, start + len(word)), spans)
        return range(inside[0], inside[-1] + 1) if inside else []
    return []


def _ranked(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.sort_values(column, ascending=False, kind="stable", ignore_index=True)
