"""The one attention function that every model calls: the place to record, ablate, patch or swap.

transformers hands it Q, K and V after any rotary embedding, so there is no code per architecture.
Visitors share a model, so what to do with a call lives in a ContextVar and never on the model.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

IMPLEMENTATION = "attention_lab"
BLOCKED = torch.finfo(torch.float32).min  # what transformers adds to a masked score
_WEIGHTS_AT_ONCE = 1 << 19  # which stay in the processor's cache
_WEIGHTS_AT_ONCE_ON_A_GPU = 1 << 26  # where each step costs more than its arithmetic

# Arguments that do not change the maths here, or whose effect is already in the mask or in Q and K.
_HARMLESS = {
    "cache_position",
    "deterministic",
    "encoder_hidden_states",
    "is_causal",
    "output_attentions",
    "output_hidden_states",
    "output_router_logits",
    "position_ids",
    "return_dict",
    "sliding_window",
    "token_type_ids",
    "use_cache",
}


class UnknownArgumentError(Exception):
    """The model passed something that may change the maths."""


class Finished(Exception):
    """Raised by a probe that has seen all it needs, to skip the rest of the forward pass."""


@dataclass(frozen=True)
class Call:
    """One layer's request for attention."""

    index: int  # calls so far in this pass; `layer_idx` is missing or repeated in several families
    module: torch.nn.Module
    q: Tensor  # (batch, heads, n, d_k)
    k: Tensor  # (batch, key/value heads, m, d_k)
    v: Tensor  # (batch, key/value heads, m, d_v)
    mask: Tensor | None  # (batch or 1, heads or 1, n or 1, m), additive
    scale: float
    bias: Tensor | None = None
    softcap: float | None = None
    sinks: Tensor | None = None
    rescore: Callable[["Call", Tensor], Tensor] | None = None  # from this call's logits, mask and all, to others
    first_head: int = 0  # its number in the layer, where the call is for one head alone

    def weights(self, out: Tensor | None = None) -> Tensor:
        logits = torch.matmul(self.q * self.scale, self._for_each_head(self.k).mT, out=out)
        if self.softcap:
            logits = torch.mul(logits.div_(self.softcap).tanh_(), self.softcap, out=out)
        for term in (self.bias, self.mask):
            if term is not None:
                logits += term
        if self.rescore is None:
            return self._softmax(logits)
        return self._softmax(self.rescore(self, logits)).nan_to_num()  # a row that is all -inf gives zeros

    def _softmax(self, logits: Tensor) -> Tensor:
        if self.sinks is None:
            return torch.softmax(logits, dim=-1, out=None if logits.requires_grad else logits)
        sinks = self.sinks.view(1, -1, 1, 1).expand(*logits.shape[:-1], 1)
        return torch.cat([logits, sinks], dim=-1).softmax(dim=-1)[..., :-1]

    def mix(self, weights: Tensor) -> Tensor:
        return weights @ self._for_each_head(self.v)  # (batch, heads, n, d_v)

    def one_head(self, head: int) -> "Call":
        shared = head // (self.q.shape[1] // self.k.shape[1])

        def part(tensor: Tensor | None) -> Tensor | None:
            return tensor if tensor is None or tensor.shape[1] == 1 else tensor[:, head, None]

        return replace(
            self,
            q=self.q[:, head, None],
            k=self.k[:, shared, None],
            v=self.v[:, shared, None],
            mask=part(self.mask),
            bias=part(self.bias),
            sinks=None if self.sinks is None else self.sinks[head, None],
            first_head=self.first_head + head,
        )

    def output(self, watch: Callable[[slice, Tensor], None] = lambda heads, weights: None) -> Tensor:
        """`watch` sees some heads and their weights, which it must not keep.

        A large layer goes a head at a time through one buffer. A new matrix for each head would leave a gap
        in the heap that is never used again: 6 GB over the 512 heads of a small Llama at 2,048 tokens.
        """
        at_once = _WEIGHTS_AT_ONCE if self.q.is_cpu else _WEIGHTS_AT_ONCE_ON_A_GPU
        if self.q.shape[:-1].numel() * self.k.shape[-2] <= at_once:
            watch(slice(0, self.q.shape[1]), weights := self.weights())
            return self.mix(weights)
        outputs = []
        buffer = None if torch.is_grad_enabled() else self.q.new_empty(len(self.q), 1, self.q.shape[2], self.k.shape[2])
        for head in range(self.q.shape[1]):
            one = self.one_head(head)
            watch(slice(head, head + 1), weights := one.weights(out=buffer))
            outputs.append(one.mix(weights))
        return torch.cat(outputs, dim=1)

    def fused_output(self) -> Tensor:
        """The same to within rounding, by PyTorch's kernel, which is quicker and has no weights to show."""
        if self.softcap or self.rescore or self.sinks is not None or self.bias is not None:
            return self.output()
        mask = None if self.mask is None else self.mask.float()
        return scaled_dot_product_attention(self.q, self.k, self.v, mask, scale=self.scale, enable_gqa=True)

    def _for_each_head(self, shared: Tensor) -> Tensor:
        group = self.q.shape[1] // shared.shape[1]
        return shared if group == 1 else shared.repeat_interleave(group, dim=1)


Probe = Callable[[Call], Tensor]  # returns the heads' output: (batch, heads, n, d_v)

_active: ContextVar[tuple[Probe, Iterator[int]] | None] = ContextVar("probe", default=None)


@contextmanager
def probing(probe: Probe, first_index: int = 0, *, gradients: bool = False) -> Iterator[None]:
    """Send this thread's attention calls to `probe`.

    With `gradients`, the pass is recorded from any tensor that the probe marks with `requires_grad_()`, for
    `torch.autograd.grad`. The shared weights are never marked, so nothing is written to them. A tensor kept
    from a pass without gradients must be cloned inside the block before it joins this one.
    """
    token = _active.set((probe, count(first_index)))
    try:
        with torch.inference_mode(not gradients), torch.set_grad_enabled(gradients):
            yield
    except Finished:
        pass
    finally:
        _active.reset(token)


def _attention(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None = None,
    scaling: float | None = None,
    dropout: float = 0.0,  # never applied: the same input gives the same numbers
    position_bias: Tensor | None = None,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    **others: Any,
) -> tuple[Tensor, None]:
    unknown = [name for name, given in others.items() if given is not None and name not in _HARMLESS]
    if unknown:
        raise UnknownArgumentError(", ".join(unknown))
    probe, counter = _active.get() or (Call.output, count())
    scale = query.shape[-1] ** -0.5 if scaling is None else float(scaling)
    q, k, v = query.float(), key.float(), value.float()  # whatever the weights are, attention is done in float32
    call = Call(next(counter), module, q, k, v, attention_mask, scale, position_bias, softcap, s_aux)
    return probe(call).to(value.dtype).transpose(1, 2).contiguous(), None


def use_attention(network: Any, name: str) -> None:
    network.set_attn_implementation(name)
    if network.config.model_type == "modernbert":  # which transformers 5.3 wrongly takes to be unable to switch
        network.config._attn_implementation = name


def fit_empty_attention(block: torch.nn.Module, heads: int) -> None:
    """Let a hybrid's layer that has no attention make a call too, so that a call's index is the true layer number.

    Its heads put all their weight on a sink and write zeros, so nothing that is done to them has any effect.
    """

    def call(block: torch.nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        stream = inputs[0]
        zeros = stream.new_zeros(len(stream), heads, stream.shape[1], 1)
        output, _ = _attention(block, zeros, zeros, zeros, s_aux=stream.new_full((heads,), 1e4))
        return (stream + output.sum(), *inputs[1:])  # adding 0 gives these heads a gradient, as callers expect

    block.register_forward_pre_hook(call)


AttentionInterface.register(IMPLEMENTATION, _attention)
AttentionMaskInterface.register(IMPLEMENTATION, eager_mask)  # without this, masks silently vanish
