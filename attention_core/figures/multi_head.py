"""Multi-head attention as one connected picture: the split, the heads and the join."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from attention_core.arrays import Floats
from attention_core.figures import formula
from attention_core.figures.figure import Export, Figure, exports_of
from attention_core.figures.scale import UNIT
from attention_core.figures.table import Table
from attention_core.multihead import MultiHeadTrace, concatenate
from attention_core.phrases import listed, say, say_count, sentences


@dataclass(frozen=True)
class MultiHeadFigure(Figure):
    """The picture shows the first sequence of the batch. Its shapes are those of the whole batch."""

    view = "multi_head"
    id = "flow"

    trace: MultiHeadTrace
    queries: Sequence[str]
    keys: Sequence[str]
    lit: str = ""  # the path that is kept lit, such as "word-0" or "head-1"

    @property
    def heads(self) -> int:
        return self.trace.heads.q.shape[1]

    @property
    def group(self) -> int:
        """How many heads share one key/value head."""
        return self.heads // self.trace.shared_k.shape[1]

    def takeaway(self) -> str:
        width, d_k, shape = self.trace.x.shape[-1], self.trace.heads.q.shape[-1], self.trace.output.shape
        kv_heads = self.heads // self.group
        split = say_count(
            "One head takes all {width} numbers of each token, and the output keeps the input's shape, {shape}.",
            "Each token's {width} numbers are split among {count} heads, {d_k} each, and then joined into the "
            "input's shape, {shape}.",
            self.heads,
            width=width,
            d_k=d_k,
            shape=shape,
        )
        sharing = say_count(
            "The heads share {count} key/value head: multi-query attention.",
            "The heads share {count} key/value heads: grouped-query attention.",
            kv_heads,
        )
        return split if self.group == 1 else sentences(split, sharing)

    def head_tables(self) -> list[Table]:
        weights = np.where(self.trace.heads.allowed[0], self.trace.heads.weights[0], np.nan)
        return [
            Table(
                f"head{head}",
                say("Head {head}", head=head),
                weights[head],
                self.queries,
                self.keys,
                say("key/value head {head}", head=head // self.group) if self.group > 1 else say("weights"),
                UNIT,
                masked_text="0",
            )
            for head in range(self.heads)
        ]

    def output_tables(self) -> list[Table]:
        stages = [
            ("joined", say("Concatenated"), self.trace.concatenated, say("the heads' outputs, side by side")),
            ("output", say("Projected"), self.trace.output, "× Wo"),
            ("normalised", say("LayerNorm"), self.trace.normalised, say("of input + projected")),
        ]
        return [Table(id, title, array[0], self.queries, note=note, digits=2) for id, title, array, note in stages]

    def data(self) -> dict[str, Any]:
        trace, heads, group = self.trace, self.trace.heads, self.group
        source = "X" if trace.context is trace.x else "C"
        shared_v = heads.v[:, ::group]
        blocks = {
            "x": _block(say("Input"), "X", trace.x),
            "q": _block("Q", "= X Wq", heads.q),
            "k": _block("K", f"= {source} Wk", trace.shared_k),
            "v": _block("V", f"= {source} Wv", shared_v),
            "joined": _block(say("Concatenated"), "", trace.concatenated, slices=self.heads),
            "output": _block(say("Projected"), say("by Wo"), trace.output),
            "normalised": _block(say("Add, LayerNorm"), "", trace.normalised),
        }
        if trace.context is not trace.x:
            blocks["context"] = _block(say("Second sequence"), "C", trace.context)
        return {
            "queries": list(self.queries),
            "keys": list(self.keys),
            "group": group,
            "blocks": blocks,
            "heads": [
                {
                    "title": table.title,
                    "note": table.note if group > 1 else "",
                    "weights": table.described()["values"],
                    "mixed": _block(say("Mixed"), "", heads.output[:, head]),
                    "about": self._about_head(head),
                }
                for head, table in enumerate(self.head_tables())
            ],
            "about_words": [self._about_word(word) for word in range(len(self.queries))],
            "takeaway": self.takeaway(),
            "lit": self.lit,
            "formula": formula.words(),
            "words": {
                "heads": say("Weights"),
                "heads_shape": str(heads.weights.shape),
                "vectors": say("Vectors"),
                "hint": say("Point at a word or a head to light its path. Click to keep it lit."),
            },
        }

    def exports(self) -> list[Export]:
        return exports_of(*self.head_tables())

    def _about_head(self, head: int) -> str:
        d_k = self.trace.heads.q.shape[-1]
        return say(
            "Head {head} takes slice {head} of Q and slice {shared} of K and V, each of {d_k} numbers, and "
            "fills slice {head} of the concatenated output.",
            head=head,
            shared=head // self.group,
            d_k=d_k,
        )

    def _about_word(self, word: int) -> str:
        rows, query = self.trace.heads.weights[0, :, word], self.queries[word]
        favourites = [self.keys[key] for key in rows.argmax(axis=1)]
        if len(set(favourites)) == 1:
            return say("“{query}” looks most at “{key}” in every head.", query=query, key=favourites[0])
        keys = listed(say("“{label}”", label=key) for key in favourites)
        return say("The heads disagree. Head by head, “{query}” looks most at {keys}.", query=query, keys=keys)


def _block(title: str, note: str, array: Floats, slices: int = 1) -> dict[str, Any]:
    """A row for each word. An array with an axis of heads is laid side by side, a slice for each."""
    rows = concatenate(array)[0] if array.ndim == 4 else array[0]
    slices = array.shape[1] if array.ndim == 4 else slices
    return {"title": title, "note": note, "shape": str(array.shape), "rows": rows.round(3).tolist(), "slices": slices}
