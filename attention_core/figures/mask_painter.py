"""A mask that can be painted, beside the weights that follow from it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from attention_core.arrays import Bools
from attention_core.attention import AttentionTrace
from attention_core.figures import formula
from attention_core.figures.figure import Export, Figure, exports_of
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Cell, Table, Tables
from attention_core.phrases import blanks, say


@dataclass(frozen=True)
class MaskFigure(Figure):
    view = "mask_painter"
    id = "mask"

    tokens: Sequence[str]
    trace: AttentionTrace  # under the mask as painted
    unpainted: Bools  # what the chosen rules allow
    painted: Mapping[Cell, bool]  # whether each is allowed. Some may lie beyond these tokens

    def tables(self) -> list[Table]:
        words, allowed = self.tokens, self.trace.allowed
        mask, weights = np.where(allowed, 0.0, -np.inf), np.where(allowed, self.trace.weights, np.nan)
        return [
            Table("mask", say("Your mask"), mask, words, words, say("added to the scores")),
            Table("logits", say("Masked scores"), self.trace.logits, words, words, digits=2),
            Table("softmax", say("Weights"), weights, words, words, say("softmax of each row"), UNIT, masked_text="0"),
        ]

    def inputs(self) -> Tables:
        """What a student needs to work the weights out."""
        scores = Table(
            "scores", say("Scores"), self.trace.scaled, self.tokens, self.tokens, say("before the mask"), digits=3
        )
        return Tables(scores, self.tables()[0])

    def data(self) -> dict[str, Any]:
        trace = self.trace
        return {
            "tokens": list(self.tokens),
            "names": numbered_if_repeated(self.tokens),
            "q": trace.q.tolist(),
            "k": trace.k.tolist(),
            "v": trace.v.tolist(),
            "scale": trace.scale,
            "unpainted": self.unpainted.tolist(),
            "painted": {f"{row}-{column}": is_allowed for (row, column), is_allowed in self.painted.items()},
            "allowed": trace.allowed.tolist(),
            "weights": trace.weights.tolist(),
            "captions": {table.id: [table.title, table.note] for table in self.tables()},
            "words": _words(),
            "formula": formula.words(),
        }

    def exports(self) -> list[Export]:
        return exports_of(*self.tables())


def _words() -> dict[str, str]:
    """The view fills these in as the mask is painted."""
    return {
        "allows": blanks("Your mask allows {count} of {total} cells."),
        "sealed": say("No word sees a later one."),
        "one_leak": blanks("The future leaks: {query} can see {key}, which comes later."),
        "leaks": blanks("The future leaks: {count} cells, ringed in red, let a word see a later one."),
        "one_empty": blanks("{query} may look at nothing, so its weights and output are zero."),
        "empty": blanks("{count} words may look at nothing, so their weights and outputs are zero."),
        "hint": say("Drag across the mask to paint it. Enter flips a cell, and Shift with the arrow keys paints."),
        "gives": blanks("{query} gives {key} a weight of {weight}."),
        "blocked": blanks("{query} may not look at {key}."),
        "axes": say("Rows are queries and columns are keys."),
        "undo": say("Undo"),
        "redo": say("Redo"),
        "clear": say("Clear my painting"),
    }


def numbered_if_repeated(tokens: Sequence[str]) -> list[str]:
    """Names for use in a sentence, where equal words need their positions to be told apart."""
    counts = Counter(tokens)
    return [f"{token} ({i})" if counts[token] > 1 else token for i, token in enumerate(tokens)]
