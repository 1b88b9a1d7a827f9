"""What a head's two circuits do to single words: OV says what it writes, and QK where it would look.

A word is taken alone, as in `lone_words`. No context has changed it, as it would have by a later layer.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from attention_core.analysis.from_weights.copying import require_words_out
from attention_core.analysis.public import public
from attention_core.analysis.scoring.answers import checked_number, in_a_row
from attention_core.analysis.stream.direct_effects import extremes
from attention_core.arrays import as_count
from attention_core.errors import InputError
from attention_core.io.corpus import sample_corpus
from attention_core.jobs import give_way
from attention_core.phrases import phrase
from attention_core.text.labels import spell

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from attention_core.models.hooks.reading.projections import Projections
    from attention_core.models.model import Model

COMMON = 1000  # words that are tried as keys, and tried for copying
REACH = 16  # positions on each side of the query
_FILLERS = 8  # words over which the offsets' scores are averaged
_FEWEST = 100
_AT_ONCE = 250


@public
def promoted_words(model: Model, layer: int, head: int, word: str | int, *, top: int = 20) -> pd.DataFrame:
    """If the head looks at `word`: the `top` words that it promotes, then the `top` it suppresses: label, effect, id.

    An effect is on a logit, against looking at an average word, and before the final norm's scale divides it.
    `.attrs` has the `word` as the model spells it, and its own `rank` among the `of` words, counted from 1.
    """
    require_words_out(model.card)
    token = _token_of(model, word)
    written = _written(model, layer, head, _alone(model, [token], layer))
    effects = (written @ _unembedding(model))[0].cpu().numpy()
    table = extremes(model, effects - effects.mean(), as_count("top", top))
    return _about(table, model, token, int((effects > effects[token]).sum()) + 1, len(effects))


@public
def copied_words(model: Model, layer: int, head: int) -> pd.DataFrame:
    """A row for each of up to 1,000 common words, the most copied first: label, effect, rank, id.

    `effect` is what looking at the word adds to its own logit, as in `promoted_words`. `rank` is its place among these
    words: 1 if the head promotes it above all the others, and the last if it suppresses it most.
    """
    import pandas as pd

    require_words_out(model.card)
    common = _common(model)
    written = _written(model, layer, head, common.streams(model, layer))
    matrix = _unembedding(model)
    effects = written @ (matrix[:, common.ids] - matrix.mean(1, keepdim=True))  # (looked at, promoted)
    own = effects.diagonal()
    ranks = (effects > own[:, None]).sum(1) + 1
    table = pd.DataFrame({"label": common.labels, "effect": own.tolist(), "rank": ranks.tolist(), "id": common.ids})
    return table.sort_values("effect", ascending=False, ignore_index=True)


@public
def preferred_keys(model: Model, layer: int, head: int, word: str | int) -> pd.DataFrame:
    """A row for the query `word` itself and for up to 1,000 common words as keys, the best first: label, effect, id.

    An effect is the scaled score less their mean, with positions left out. `.attrs` is as in `promoted_words`.
    """
    import pandas as pd
    import torch

    found, token, common = _projections(model, layer, head), _token_of(model, word), _common(model)
    others = [index for index, each in enumerate(common.ids) if each != token]
    streams = torch.cat([_alone(model, [token], layer), common.streams(model, layer)[others]])
    q, k, _ = found.of_head(head, streams, streams.new_zeros(len(streams)))
    scores = (k @ q[0] * found.scale).cpu().numpy().astype(float)
    labels = [spell(model.text.tokenizer, token), *(common.labels[index] for index in others)]
    ids = [token, *(common.ids[index] for index in others)]
    table = pd.DataFrame({"label": labels, "effect": scores - scores.mean(), "id": ids})
    table = table.sort_values("effect", ascending=False, ignore_index=True)
    return _about(table, model, token, int((scores > scores[0]).sum()) + 1, len(scores))


@public
def preferred_offsets(model: Model, layer: int, head: int, word: str | int) -> pd.DataFrame:
    """A row for each key up to 16 positions from the query `word`: offset (-1 is the token before), effect.

    An effect is the scaled score less the mean over the offsets. The key is the mean of 8 common words.
    """
    import pandas as pd
    import torch

    from attention_core.models.hooks.reading.lone_words import unmixed

    found, token, common = _projections(model, layer, head), _token_of(model, word), _common(model)
    reach = min(REACH, (model.card.max_tokens - 1) // 3)
    at, offsets = 2 * reach, np.arange(-reach, 1 if model.card.causal else reach + 1)  # the first positions are unusual
    words = torch.tensor([token, *common.ids[:: max(1, len(common.ids) // _FILLERS)][:_FILLERS]])
    streams = unmixed(model.network, words[:, None].repeat(1, at + offsets[-1] + 1), layer, with_positions=True)
    positions = torch.arange(streams.shape[1], device=streams.device)
    q, k, _ = found.of_head(head, streams.flatten(0, 1), positions.repeat(len(words)))
    keys = k.unflatten(0, (len(words), -1))[1:].mean(0)[at - reach :]
    scores = (keys @ q[at] * found.scale).cpu().numpy().astype(float)
    return pd.DataFrame({"offset": offsets, "effect": scores - scores.mean()})


@dataclass
class _Common:
    """The commonest words of the built-in sentences that are one token each."""

    ids: list[int]
    labels: list[str]
    _streams: dict[bool, Tensor] = field(default_factory=dict)  # for the first layer, and for the later ones

    def streams(self, model: Model, layer: int) -> Tensor:
        if (layer > 0) not in self._streams:
            self._streams[layer > 0] = _alone(model, self.ids, layer)
        return self._streams[layer > 0]


_common_words: WeakKeyDictionary[Model, _Common] = WeakKeyDictionary()


def _common(model: Model) -> _Common:
    if model in _common_words:
        return _common_words[model]
    tokenizer = model.text.tokenizer
    text = " ".join(each.text for name in ("english", "varied", "japanese") for each in sample_corpus(name).sentences)
    words = [word for word, _ in Counter(re.findall(r"[A-Za-z]{2,}|[一-鿿]", text)).most_common()]
    tokens = (_one_token(model, word) for word in words)
    ids = list(dict.fromkeys(token for token in tokens if token is not None))[:COMMON]
    if len(ids) < _FEWEST:  # the model reads some other language, or proteins
        size = min(len(tokenizer), model.network.config.vocab_size)
        ids = sorted(set(range(size)) - set(tokenizer.all_special_ids))[:COMMON]
    return _common_words.setdefault(model, _Common(ids, [spell(tokenizer, index) for index in ids]))


def _one_token(model: Model, word: str) -> int | None:
    """A word is spelt as in the middle of a sentence, and a mark or a kanji with no space before it."""
    ids = model.text.vocabulary.ids_of(f" {word}" if word[0].isascii() and word[0].isalnum() else word)
    return ids[0] if len(ids) == 1 and ids[0] != model.text.tokenizer.unk_token_id else None


def _token_of(model: Model, word: str | int) -> int:
    if not isinstance(word, str):
        return checked_number(word, model.network.config.vocab_size)
    tokenizer, typed = model.text.tokenizer, model.text.checked(word.replace("␣", " ")).strip()
    spaced = model.text.vocabulary.ids_of(f" {typed}")
    if (token := _one_token(model, typed)) is not None:
        return token
    if len(spaced) == 1 and spaced != [tokenizer.unk_token_id]:
        return spaced[0]
    raise InputError(
        phrase(
            "“{word}” is not one token for this model, which reads it as {tokens}. Type a more common word.",
            word=typed[:80],
            tokens=in_a_row([spell(tokenizer, each) for each in spaced]),
        )
    )


def _projections(model: Model, layer: int, head: int) -> Projections:
    model.card.require_matrices()
    model.card.check_head(layer, head)
    found = model.sites.blocks[layer].projections
    assert found is not None
    return found


def _alone(model: Model, ids: list[int], layer: int) -> Tensor:
    """(words, width)"""
    import torch

    from attention_core.models.hooks.reading.lone_words import unmixed

    streams = []
    for some in torch.tensor(ids).split(_AT_ONCE):
        streams.append(unmixed(model.network, some[:, None], layer)[:, 0])
        give_way()
    return torch.cat(streams)


def _written(model: Model, layer: int, head: int, streams: Tensor) -> Tensor:
    """(words, width): what the unembedding reads if the head looks at each word, and not at an average one."""
    from attention_core.models.head_weights import LayerWeights

    found, unembedding = _projections(model, layer, head), model.sites.unembedding
    assert unembedding is not None
    average = found.read(_common(model).streams(model, layer)).mean(0)
    values = (found.read(streams) - average) @ found.v.matrices[found.kv_head(head)]
    written = values @ LayerWeights(model.sites.blocks[layer]).o[head]
    return unembedding.multiplier * unembedding.norm.gain * unembedding.norm.centred(written)


def _unembedding(model: Model) -> Tensor:
    assert model.sites.unembedding is not None
    return model.sites.unembedding.matrix


def _about(table: pd.DataFrame, model: Model, token: int, rank: int, among: int) -> pd.DataFrame:
    table.attrs = {"word": spell(model.text.tokenizer, token), "rank": rank, "of": among}
    return table
