"""The keys and values of the tokens read so far. Reading more gives a new context, which shares this one's memory.

So a change to a text costs only the tokens after it, and no pass holds more than a stretch's rows of weights.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache

from attention_core.models.hooks.capture import Call, Finished, Probe, probing
from attention_core.models.hooks.logits import Place, read_logits
from attention_core.models.hooks.passes import cache_argument, forward

STRETCH = 256  # tokens in one pass
_SCORED_AT_ONCE = 64  # positions, each with the logits of the whole vocabulary
_SHORT = 64  # tokens written one by one are gathered into pieces of this length

Piece = Sequence[tuple[Tensor, Tensor]]  # each layer's keys and values: (1, key/value heads, tokens, width)


@dataclass(frozen=True, eq=False)
class Context:
    layers: int
    ids: tuple[int, ...] = ()
    pieces: tuple[Piece, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def nbytes(self) -> int:
        return sum(k.nbytes + v.nbytes for piece in self.pieces for k, v in piece)

    def first(self, count: int) -> Context:
        """In a causal model, these tokens' keys and values do not depend on the rest."""
        pieces, left = [], count
        for piece in self.pieces:
            if left > 0:
                pieces.append([(k[:, :, :left], v[:, :, :left]) for k, v in piece])
            left -= _length(piece)
        return Context(self.layers, self.ids[:count], tuple(pieces))

    def read(self, network: Any, ids: Sequence[int], probe: Probe = Call.fused_output) -> Context:
        """Up to a stretch of tokens whose predictions nobody needs, so the pass ends at the last layer's attention."""
        piece: list[tuple[Tensor, Tensor]] = []

        def up_to_the_last(call: Call) -> Tensor:
            output = probe(self._with_earlier(call, piece))
            if call.index == self.layers - 1:
                raise Finished
            return output

        with probing(up_to_the_last):
            forward(network, {"input_ids": torch.tensor([ids])}, **self._placing(network, ids))
        return self._followed_by(ids, piece)

    def predict(self, network: Any, ids: Sequence[int], probe: Probe, last: int) -> tuple[Context, Tensor]:
        """The same, with the logits (last, vocabulary) of the last so many tokens."""
        piece: list[tuple[Tensor, Tensor]] = []
        logits = read_logits(
            network,
            {"input_ids": torch.tensor([ids])},
            Place(len(ids) - last, last),
            lambda call: probe(self._with_earlier(call, piece)),
            **self._placing(network, ids),
        )
        return self._followed_by(ids, piece), logits[0]

    def _with_earlier(self, call: Call, piece: list[tuple[Tensor, Tensor]]) -> Call:
        """The call with every key so far. Its own are added to `piece`."""
        piece.append((call.k.clone(), call.v.clone()))  # they may be views of something larger
        keys, values = zip(*(each[call.index] for each in (*self.pieces, piece)), strict=True)
        return replace(call, k=torch.cat(keys, dim=2), v=torch.cat(values, dim=2))

    def _placing(self, network: Any, ids: Sequence[int]) -> dict[str, Any]:
        name = cache_argument(network)
        return {name: _Offset(len(self), len(ids))}

    def _followed_by(self, ids: Sequence[int], piece: Piece) -> Context:
        earlier = self.pieces
        if earlier and _length(earlier[-1]) + len(ids) <= _SHORT:
            pairs = zip(earlier[-1], piece, strict=True)
            earlier, piece = earlier[:-1], [(torch.cat([a[0], b[0]], 2), torch.cat([a[1], b[1]], 2)) for a, b in pairs]
        return Context(self.layers, (*self.ids, *ids), (*earlier, piece))


def predictions(network: Any, context: Context, ids: Sequence[int], start: int, probe: Probe) -> Iterator[Tensor]:
    """Read `ids` on from where the context ends. Gives the logits from position `start` on, a few rows at a time."""
    while len(context) < len(ids):
        at = len(context)
        stop = min(at + STRETCH, max(at, start) + _SCORED_AT_ONCE, len(ids))
        if stop <= start:
            context = context.read(network, ids[at:stop], probe)
        else:
            context, logits = context.predict(network, ids[at:stop], probe, last=stop - max(at, start))
            yield logits


def _length(piece: Piece) -> int:
    return piece[0][0].shape[2]


class _Offset(DynamicCache):
    """A cache that stores nothing. From its length, the model makes its own positions and masks."""

    def __init__(self, before: int, new: int) -> None:
        super().__init__()
        self._before, self._new = before, new

    def get_seq_length(self, layer_idx: int = 0) -> int:
        return self._before

    def get_mask_sizes(self, *args: Any, **kwargs: Any) -> tuple[int, int]:
        return self._before + self._new, 0

    def update(self, keys: Tensor, values: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        return keys, values
