"""Whether the heads that link two words in one sentence do so in others."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.public import public
from attention_core.analysis.weights.maps import query_rows
from attention_core.errors import InputError
from attention_core.jobs import Job
from attention_core.models.card import Card
from attention_core.models.run import head_table, real_heads
from attention_core.phrases import phrase
from attention_core.text.axes import resting_places
from attention_core.text.words import Span, require_spans, tokens_touching

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model

_MARKED = re.compile(r"[{｛](?P<query>[^{}｛｝\[\]]+)[}｝]|[\[［](?!MASK\])(?P<key>[^{}［］\[\]]+)[\]］]")


@dataclass(frozen=True)
class _Example:
    line: int
    text: str
    query: Span
    key: Span


class LinkJob(Job["pd.DataFrame"]):
    def __init__(self, card: Card, sentences: Iterable[str]) -> None:
        card.require_text(phrase("Checking a link"))
        lines = sentences.splitlines() if isinstance(sentences, str) else sentences
        self._examples = [_parse(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
        if not self._examples:
            raise InputError(
                phrase("There is no sentence to check. Write them like this: The [cat] left as {{it}} was tired.")
            )
        super().__init__(len(self._examples))
        self._tables: list[pd.DataFrame] = []
        self.tokens = sum(len(each.text) for each in self._examples) // 4

    def _step(self, model: Model) -> int:
        example = self._examples[self.done]
        try:
            self._tables.append(_measure(model, example))
        except InputError as problem:
            raise InputError(phrase("Line {line}: {problem}", line=example.line, problem=problem)) from None
        return 1

    def _result(self) -> pd.DataFrame:
        import pandas as pd

        return pd.concat(self._tables, ignore_index=True)


@public
def check_link(model: Model, sentences: Iterable[str]) -> Job[pd.DataFrame]:
    """A row for each sentence and head. Mark the query and the key: "The [cat] left as {it} was tired."

    `weight` goes from the query to the key. `looks_at` is the word with most weight, leaving out the query
    itself and special tokens, and `hit` says whether that word is the key.
    """
    return LinkJob(model.card, sentences)


def _parse(number: int, line: str) -> _Example:
    marks = list(_MARKED.finditer(line))
    if sorted(str(mark.lastgroup) for mark in marks) != ["key", "query"]:
        raise InputError(
            phrase(
                "Line {number} needs one {{query}} and one [key], as in: The [cat] left as {{it}} was tired.",
                number=number,
            )
        )
    # Each mark that is taken out moves the rest of the text two characters to the left.
    spans = {mark.lastgroup: (mark.start() - 2 * i, mark.end() - 2 * i - 2) for i, mark in enumerate(marks)}
    return _Example(number, _MARKED.sub(lambda mark: mark[0][1:-1], line), spans["query"], spans["key"])


def _measure(model: Model, example: _Example) -> pd.DataFrame:
    encoded, spans = model.text.tokenize(example.text)
    queries, keys = (_tokens_in(marked, require_spans(spans)) for marked in (example.query, example.key))
    run, tokens = model.record(encoded), encoded.tokens
    weights = np.mean([query_rows(run, int(query)) for query in np.flatnonzero(queries)], axis=0)  # (heads, keys)
    competes = keys | ~(queries | resting_places(tokens, model.card.causal))
    by_word = np.add.reduceat(weights * competes, tokens.word_starts, axis=1)
    favourite, has_any = by_word.argmax(axis=1), by_word.max(axis=1) > 0
    columns = {
        "weight": weights[:, keys].sum(axis=1),
        "looks_at": np.where(has_any, np.array(tokens.words)[favourite], ""),
        "hit": has_any & np.logical_or.reduceat(keys, tokens.word_starts)[favourite],
    }
    table = head_table({name: values.reshape(model.card.shape()) for name, values in columns.items()})
    table = real_heads(table, model.card)
    return table.assign(line=example.line, sentence=example.text)[["line", "sentence", *table.columns]]


def _tokens_in(marked: Span, spans: Sequence[Span]) -> np.ndarray:
    inside = np.isin(range(len(spans)), tokens_touching(marked, spans))
    if not inside.any():
        raise InputError(phrase("A marked word is blank, or the tokenizer drops it. Mark another."))
    return inside
