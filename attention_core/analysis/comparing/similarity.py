"""Which heads are alike, within a model or across two.

A head's fingerprint is the square root of its word-to-word weights on the built-in sentences. Words do not
depend on the tokenizer, so fingerprints of any two models can be compared. Their dot product is the mean
Bhattacharyya coefficient of the rows: 1 for equal heads, and 0 for heads that never look at the same word.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from attention_core.analysis.atlas.corpus_job import Item
from attention_core.arrays import Floats
from attention_core.errors import InputError
from attention_core.io.corpus import sample_corpus
from attention_core.models.card import Card
from attention_core.models.run import head_table, real_heads
from attention_core.phrases import phrase
from attention_core.text.words import word_spans

if TYPE_CHECKING:
    import pandas as pd

    from attention_core.models.model import Model


@dataclass(frozen=True, eq=False)
class Fingerprints:
    card: Card
    vectors: Floats  # (layers, heads, features), each of length 1


def fingerprints(model: Model | Fingerprints) -> Fingerprints:
    from attention_core.models import batches

    if isinstance(model, Fingerprints):
        return model
    model.card.require_text(phrase("Finding heads that are alike"))
    if model.card.modality == "protein":
        raise InputError(
            phrase("Heads are matched on English sentences, and {name} reads proteins.", name=model.card.name)
        )
    items = [Item(0, sentence, *model.text.tokenize(sentence.text)) for sentence in sample_corpus().sentences]
    members = [item.members(word_spans(item.sentence.text)) for item in items]
    layers = []

    def keep(_: int, weights: Floats) -> None:
        parts = []
        for padded, member in zip(weights, members, strict=True):
            # A causal model rests on its first word as others do on special tokens, so both count as "rest".
            rows = padded[:, 1 : len(member), 1 : len(member)]
            rest = np.maximum(1 - rows.sum(axis=-1, keepdims=True), 0)
            parts.append(np.sqrt(np.concatenate([rows, rest], axis=-1)).reshape(len(rows), -1))
        layers.append(np.concatenate(parts, axis=1))

    batches.watch_words(model, [item.encoded for item in items], members, keep)
    vectors = np.array(layers)
    return Fingerprints(model.card, vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def similar_heads(
    model: Model | Fingerprints, layer: int, head: int, other: Model | Fingerprints | None = None
) -> pd.DataFrame:
    """The heads of `other`, or of the same model, ranked by their similarity to this one."""
    model.card.check_head(layer, head)
    own = fingerprints(model)
    theirs = own if other is None else fingerprints(other)
    table = head_table({"similarity": np.minimum(theirs.vectors @ own.vectors[layer, head], 1)})
    return real_heads(table, theirs.card).sort_values("similarity", ascending=False, ignore_index=True)


def moved_heads(base: Model | Fingerprints, tuned: Model | Fingerprints) -> pd.DataFrame:
    """Each head of a fine-tuned model, ranked by how far it moved from its base: 1 minus their similarity."""
    if base.card.heads() != tuned.card.heads():
        raise InputError(
            phrase(
                "{base} and {tuned} differ in shape, so neither is tuned from the other.",
                base=base.card.name,
                tuned=tuned.card.name,
            )
        )
    moved = ((fingerprints(base).vectors - fingerprints(tuned).vectors) ** 2).sum(axis=-1) / 2
    return real_heads(head_table({"moved": moved}), base.card).sort_values("moved", ascending=False, ignore_index=True)


def are_related(first: Fingerprints, second: Fingerprints) -> bool:
    """Whether heads of the same number correspond, as after fine-tuning. The models must have one shape.

    A layer's heads come in an arbitrary order, so in unrelated models only about one a layer is most like its namesake.
    """
    layers = first.card.layers()
    nearest = (first.vectors[layers] @ second.vectors[layers].swapaxes(1, 2)).argmax(axis=-1)
    return bool((nearest == np.arange(nearest.shape[1])).mean() > 0.5)


def similarity_map(*models: Model | Fingerprints) -> pd.DataFrame:
    """Every head as a point (x, y), with heads that are alike close together: the two principal components."""
    import pandas as pd

    prints = [fingerprints(model) for model in models]
    vectors = np.concatenate([each.vectors[each.card.layers()].reshape(-1, each.vectors.shape[-1]) for each in prints])
    vectors -= vectors.mean(axis=0)
    variances, directions = np.linalg.eigh(vectors @ vectors.T)
    points = directions[:, [-1, -2]] * np.sqrt(np.maximum(variances[[-1, -2]], 0))
    points *= np.sign(points[np.abs(points).argmax(axis=0), [0, 1]])  # an eigenvector's sign is arbitrary
    heads = [(each.card.name, *head) for each in prints for head in each.card.heads()]
    return pd.DataFrame(heads, columns=["model", "layer", "head"]).assign(x=points[:, 0], y=points[:, 1])
