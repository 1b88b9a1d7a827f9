"""What does this head do? Its strongest pairs of query and key over a corpus."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from attention_core.analysis.atlas.roles import Roles, RolesJob
from attention_core.analysis.public import public
from attention_core.arrays import as_count
from attention_core.io.corpus import Corpus, as_corpus, sample_corpus
from attention_core.jobs import Job
from attention_core.models.card import Head
from attention_core.phrases import phrase

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model


@public
def head_examples(
    model: Model,
    layer: int,
    head: int,
    corpus: Corpus | str | Path | Iterable[str] | None = None,
    *,
    top: int = 20,
) -> Job[pd.DataFrame]:
    """The strongest pair of each sentence, strongest first: sentence, query, key, weight, and the two positions.

    The first token and special tokens, where a head rests, are set aside; the weights are not rescaled. The rows
    come from the head's 100 strongest pairs. With no `corpus`, it is the built-in "varied" one.
    """
    model.card.require_text(phrase("The atlas"))
    model.card.check_head(layer, head)
    count = as_count("top", top)
    job = RolesJob(model.card, sample_corpus("varied") if corpus is None else as_corpus(corpus))
    return job.then(lambda found: examples_table(found, (layer, head), count))


def examples_table(found: Roles, head: Head, count: int) -> pd.DataFrame:
    import pandas as pd

    rows = [
        (
            found.corpus.sentences[each.sentence].text,
            *(each.tokens.labels[at] for at in (each.query, each.key)),
            each.weight,
            each.query,
            each.key,
        )
        for each in found.pairs.examples(head)[:count]
    ]
    table = pd.DataFrame(rows, columns=["sentence", "query", "key", "weight", "query_position", "key_position"])
    table.attrs = found.table.attrs
    return table
