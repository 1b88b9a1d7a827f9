"""The residual stream of one pass, and the parts that it is the sum of."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from attention_core.models.hooks.capture import Call, Probe
from attention_core.models.hooks.logits import Place, read_logits
from attention_core.models.hooks.passes import Tensors
from attention_core.models.hooks.reading.linear_parts import bias_of, matrix_of
from attention_core.models.hooks.reading.sites import Block, Site, Sites, tapping

_WORDS_A_SUM = 512
_WORDS_WIDENED = 4096  # at once, where the weights are bfloat16
_KEPT: tuple[Site, ...] = ("entering", "heads", "attention", "mlp", "leaving")


@dataclass(frozen=True)
class Stream:
    """Each but the logits is (layers, positions kept, width). All are float32, whatever the weights are."""

    logits: Tensor  # (positions read, vocabulary or classes)
    entering: Tensor
    heads: Tensor  # the heads' outputs side by side, before the output matrix
    attention: Tensor  # what attention adds
    mlp: Tensor  # what the MLP adds
    leaving: Tensor


@dataclass(frozen=True)
class Parts:
    """What each part adds to one position, after the final norm. They sum to what the unembedding reads."""

    embedding: Tensor  # (width,)
    heads: Tensor  # (layers, heads, width)
    mlps: Tensor  # (layers, width)
    bias: Tensor  # (width,): of every output matrix and of the norms

    def stacked(self) -> Tensor:
        """(parts, width): the embedding, every head layer by layer, every MLP, and the bias."""
        return torch.cat([self.embedding[None], self.heads.flatten(0, 1), self.mlps, self.bias[None]])


def read_stream(
    network: Any, sites: Sites, tensors: Tensors, positions: Sequence[int], place: Place, probe: Probe = Call.output
) -> Stream:
    """One pass over one text, keeping only `positions`, and the logits at `place`."""
    kept: dict[Site, list[Tensor]] = defaultdict(list)

    def keep(site: Site, layer: int, value: Tensor) -> None:
        if site in _KEPT:
            multiplier = sites.blocks[layer].multiplier if site in ("attention", "mlp") else 1.0
            kept[site].append(value[0, list(positions)].float() * multiplier)

    with tapping(keep):
        logits = read_logits(network, tensors, place, probe)[0]
    return Stream(logits, *(torch.stack(kept[site]) for site in _KEPT))


def parts_of(sites: Sites, stream: Stream, heads: int, row: int = 0) -> Parts:
    """The parts of one kept position, through the final norm with that position's own scale."""
    assert sites.unembedding is not None
    norm, whole = sites.unembedding.norm, stream.leaving[-1, row]
    added = [_by_head(block, outputs[row], heads) for block, outputs in zip(sites.blocks, stream.heads, strict=True)]
    by_head, biases = (torch.stack(each) for each in zip(*added, strict=True))
    return Parts(
        embedding=norm.share(stream.entering[0, row], whole),
        heads=norm.share(by_head, whole),
        mlps=norm.share(stream.mlp[:, row], whole),
        bias=norm.share(biases.sum(0), whole) + norm.bias,
    )


def effects_on(sites: Sites, parts: Parts, logits: Tensor, scores: Tensor) -> Tensor:
    """(scores, parts), in the order of `Parts.stacked`. A score is a row of weights over the logits."""
    assert sites.unembedding is not None
    unembedding = sites.unembedding
    weights = scores * unembedding.gains(logits)
    # In one float32 sum, the small terms of a mean over the vocabulary would be lost beside the answer's own.
    pieces = zip(weights.split(_WORDS_A_SUM, dim=1), unembedding.matrix.split(_WORDS_A_SUM, dim=1), strict=True)
    directions = torch.stack([some @ columns.T.float() for some, columns in pieces]).sum(0)
    effects = directions @ parts.stacked().T
    if unembedding.bias is not None:
        effects[:, -1] += weights @ unembedding.bias.float()
    return effects


def effects_of(sites: Sites, vectors: Tensor, logits: Tensor) -> Tensor:
    """(vectors, vocabulary or classes): what some of the `Parts` add to each logit, less what they add on average."""
    assert sites.unembedding is not None
    pieces = sites.unembedding.matrix.split(_WORDS_WIDENED, dim=1)
    effects = torch.cat([vectors @ columns.float() for columns in pieces], dim=-1) * sites.unembedding.gains(logits)
    return effects - effects.mean(-1, keepdim=True)


def _by_head(block: Block, outputs: Tensor, heads: int) -> tuple[Tensor, Tensor]:
    """What each head adds to the stream (heads, width), and what the biases add (width,)."""
    matrix = matrix_of(block.output_matrix).float()  # (heads * d_v, width)
    added = (outputs.view(heads, 1, -1) @ matrix.unflatten(0, (heads, -1)))[:, 0]
    bias = bias_of(block.output_matrix).float()
    if (norm := block.output_norm) is not None:
        whole = added.sum(0) + bias
        added, bias = norm.share(added, whole), norm.share(bias, whole) + norm.bias
    return block.multiplier * added, block.multiplier * bias
