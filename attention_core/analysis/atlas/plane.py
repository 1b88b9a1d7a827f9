"""One head's queries and keys over a corpus, in one plane: the two directions in which they vary most."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.atlas.corpus_job import CorpusJob, Item
from attention_core.analysis.public import public
from attention_core.arrays import Floats
from attention_core.io.corpus import Corpus, as_corpus
from attention_core.jobs import Job
from attention_core.models.card import Card, Head
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model

MOST_TOKENS = 600


@public
def query_key_plane(
    model: Model, layer: int, head: int, corpus: Corpus | str | Path | Iterable[str] | None = None
) -> Job[pd.DataFrame]:
    """Two rows for each token: side ("query" or "key"), x, y, label, position, sentence, and its start and end there.

    Sentences are drawn at random until there are 600 tokens or more. The first token and special tokens lie far from
    the rest, and are left out. `.attrs` counts the `sentences`, and `kept` is the share of the variance in the plane.
    """
    model.card.require_text(phrase("The atlas"))
    model.card.require_qkv()
    model.card.check_head(layer, head)
    return PlaneJob(model.card, as_corpus(corpus), (layer, head))


class PlaneJob(CorpusJob["pd.DataFrame"]):
    def __init__(self, card: Card, corpus: Corpus, head: Head) -> None:
        super().__init__(card, corpus, phrase("The atlas"), most_tokens=MOST_TOKENS)
        self._head = head
        self._rows: list[tuple[str, int, str, int, int]] = []
        self._vectors: list[Floats] = []  # of each row: (2, d_k)

    def _absorb(self, model: Model, batch: Sequence[Item]) -> None:
        from attention_core.models import batches

        for item, vectors in zip(
            batch, batches.queries_and_keys(model, [each.encoded for each in batch], self._head), strict=True
        ):
            tokens = item.encoded.tokens
            for position in range(1, len(tokens)):
                if not tokens.special[position]:
                    start, end = item.spans[position] if item.spans else (0, 0)
                    self._rows.append((tokens.labels[position], position, item.sentence.text, start, end))
                    self._vectors.append(vectors[position])

    def _summary(self) -> pd.DataFrame:
        import pandas as pd

        tokens = pd.DataFrame(self._rows, columns=["label", "position", "sentence", "start", "end"])
        table = pd.concat([tokens, tokens], ignore_index=True)
        points, kept = in_one_plane(*np.stack(self._vectors, axis=1)) if self._rows else (np.zeros((0, 2)), 0.0)
        table.insert(0, "side", np.repeat(["query", "key"], len(tokens)))
        table.insert(1, "x", points[:, 0])
        table.insert(2, "y", points[:, 1])
        table.attrs = {"kept": kept}
        return self.noted(table)


def in_one_plane(q: Floats, k: Floats) -> tuple[Floats, float]:
    """The queries, then the keys (2 n, 2), and the share of their variance that the plane keeps.

    Each cloud is centred, and the queries are stretched by as much as the keys are shrunk (Yeh et al. 2023). That
    changes no attention weight, except that centring the queries leaves out what they all prefer alike.
    """
    q, k = (each.astype(np.float64) - each.mean(0) for each in (q, k))
    stretch = np.sqrt(k.std() / q.std()) if q.std() and k.std() else 1.0
    both = np.concatenate([q * stretch, k / stretch])
    _, sizes, axes = np.linalg.svd(both, full_matrices=False)
    plane = axes[:2] * np.sign(axes[:2].sum(1, keepdims=True))  # an axis's sign is otherwise arbitrary
    return both @ plane.T, float((sizes[:2] ** 2).sum() / ((sizes**2).sum() or 1))
