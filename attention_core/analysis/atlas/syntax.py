"""Which heads follow grammatical relations, by the method of Clark et al. (2019).

Tokens are merged into words, special tokens and the diagonal are dropped, and a head is right about a
dependency when one of its two words gives the other its largest weight.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.atlas.corpus_job import CorpusJob, Item, spans_when_joined
from attention_core.analysis.public import public
from attention_core.arrays import Floats, Ints
from attention_core.errors import InputError
from attention_core.io.conllu import Parse, Sentence
from attention_core.io.corpus import Corpus, as_corpus, sample_corpus
from attention_core.jobs import Job
from attention_core.models.card import Card, Head
from attention_core.phrases import listed, phrase
from attention_core.text.words import Arc

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model

DIRECTIONS = ("dependent_to_head", "head_to_dependent")
COLUMNS = ["relation", "count", "layer", "head", "direction", "accuracy", "baseline", "offset"]
_EXAMPLE_WORDS = 16  # longer sentences do not fit a screen as arcs


class SyntaxJob(CorpusJob["pd.DataFrame"]):
    def __init__(self, card: Card, corpus: Corpus, direction: str = "either") -> None:
        super().__init__(card, corpus, phrase("The search for syntax heads"))
        if direction not in ("either", *DIRECTIONS):
            raise InputError(
                phrase(
                    "The direction is {direction!r}. Choose from either, {directions}.",
                    direction=direction,
                    directions=listed(DIRECTIONS),
                )
            )
        self._counts_direction = np.array([direction in ("either", each) for each in DIRECTIONS])[:, None, None]
        if not any(head is not None for each in corpus.sentences if each.parse for head in each.parse.heads):
            raise InputError(phrase("Syntax heads need a .conllu file with its HEAD and DEPREL columns filled in."))
        self._empty_layers = list(card.empty_layers)
        self._correct: dict[str, Ints] = {}  # (directions, layers, heads)
        self._offsets: defaultdict[str, Counter[int]] = defaultdict(Counter)

    def _text_of(self, sentence: Sentence) -> str:
        return " ".join(_parse(sentence).words)

    def _absorb(self, model: Model, batch: Sequence[Item]) -> None:
        for item, looks_at in zip(batch, _strongest_words(model, batch), strict=True):
            parse = _parse(item.sentence)
            for dependent, (head, relation) in enumerate(zip(parse.heads, parse.relations, strict=True)):
                if head is not None:
                    is_right = np.stack([looks_at[..., dependent] == head, looks_at[..., head] == dependent])
                    self._correct[relation] = self._correct.get(relation, 0) + is_right.astype(int)
                    self._offsets[relation][head - dependent] += 1

    def _summary(self) -> pd.DataFrame:
        import pandas as pd

        rows, ties = [], {}
        for relation, in_both_directions in self._correct.items():
            correct = np.where(self._counts_direction, in_both_directions, -1)
            correct[:, self._empty_layers] = -1
            direction, layer, head = map(int, np.unravel_index(correct.argmax(), correct.shape))
            offsets = self._offsets[relation]
            (offset, hits), count = offsets.most_common(1)[0], offsets.total()
            rows.append(
                (relation, count, layer, head, DIRECTIONS[direction], correct.max() / count, hits / count, offset)
            )
            best = np.argwhere((correct == correct.max()).any(axis=0)).tolist()
            ties[relation] = [tuple(each) for each in best if each != [layer, head]]
        table = pd.DataFrame(rows, columns=COLUMNS)
        table = table.sort_values(["count", "relation"], ascending=[False, True], ignore_index=True)
        table.attrs["ties"] = ties
        return self.noted(table)


@public
def syntax_heads(
    model: Model,
    treebank: Corpus | str | Path | None = None,
    *,
    direction: str = "either",
) -> Job[pd.DataFrame]:
    """A row for each dependency relation: its best head, in either direction, beside the best fixed offset.

    `treebank` is a CoNLL-U file; left out, a small model-labelled sample. `direction` can be narrowed to
    "dependent_to_head" or "head_to_dependent". `.attrs["ties"]` gives, for each relation, the heads that do as well.

    The model reads the treebank's words joined by spaces, not the sentence as it was written: "I do n't know ."
    for "I don't know." A tokenizer that marks spaces, such as GPT-2's, gives other tokens for that.
    """
    return SyntaxJob(model.card, sample_corpus("treebank") if treebank is None else as_corpus(treebank), direction)


def examples(
    model: Model, corpus: Corpus, relation: str, head: Head, direction: str, count: int = 3
) -> list[tuple[Sequence[str], list[Arc]]]:
    """The first short sentences that have the relation, whether the head gets them right or not."""
    having = [sentence for sentence in corpus.sentences if relation in _parse(sentence).relations]
    found: list[tuple[Sequence[str], list[Arc]]] = []
    for sentence in sorted(having, key=lambda each: max(len(_parse(each).words), _EXAMPLE_WORDS))[:count]:
        parse = _parse(sentence)
        try:
            item = Item(0, sentence, *model.text.tokenize(" ".join(parse.words)))
        except InputError:
            continue  # the job has listed it as skipped
        looks_at = _strongest_words(model, [item])[0][head]
        pairs = [(i, j) for i, j in enumerate(parse.heads) if j is not None and parse.relations[i] == relation]
        pairs = pairs if direction == DIRECTIONS[0] else [pair[::-1] for pair in pairs]
        found.append((parse.words, [Arc(source, wanted, int(looks_at[source])) for source, wanted in pairs]))
    return found


def _strongest_words(model: Model, batch: Sequence[Item]) -> Ints:
    """(sentences, layers, heads, words): the other word that each word gives most weight to."""
    from attention_core.models import batches

    layers = []

    def choose(_: int, weights: Floats) -> None:
        weights *= 1 - np.eye(weights.shape[-1], dtype=weights.dtype)
        layers.append(np.where(weights.max(axis=-1) > 0, weights.argmax(axis=-1), -1))

    members = [item.members(spans_when_joined(_parse(item.sentence).words)) for item in batch]
    batches.watch_words(model, [item.encoded for item in batch], members, choose)
    return np.stack(layers, axis=1)


def _parse(sentence: Sentence) -> Parse:
    assert sentence.parse is not None
    return sentence.parse
