"""Our multi-head attention beside `torch.nn.MultiheadAttention` with the same weights."""

from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.errors import require_pytorch
from attention_core.multihead import MultiHeadTrace, Weights, concatenate, split


@dataclass(frozen=True, eq=False)
class TorchResult:
    output: Floats  # (batch, n, width)
    averaged: Floats  # (batch, n, m): what PyTorch returns by default
    per_head: Floats  # (batch, heads, n, m)
    attn_mask: Bools  # as PyTorch wants it: True means blocked


def run_in_pytorch(trace: MultiHeadTrace, weights: Weights, is_causal: bool | None = None) -> TorchResult:
    """PyTorch gets the trace's inputs and builds its own mask, so a wrong mask of ours shows as a difference.

    Say whether the attention was meant to be causal. If that is left out, any trace that blocks a key is held to
    the causal mask, and only a mask that went missing altogether would pass.
    """
    require_pytorch()
    import torch

    def for_every_head(shared: Floats) -> Floats:
        """PyTorch's module has no grouped heads, so each head gets its own copy of its group's matrix."""
        return concatenate(split(shared, weights.kv_heads).repeat(weights.heads // weights.kv_heads, axis=0))

    module = torch.nn.MultiheadAttention(
        len(weights.wq), weights.heads, bias=False, batch_first=True, dtype=torch.float64
    )
    stacked = np.concatenate([weights.wq, for_every_head(weights.wk), for_every_head(weights.wv)], axis=1)
    module.load_state_dict({"in_proj_weight": torch.tensor(stacked.T), "out_proj.weight": torch.tensor(weights.wo.T)})
    if is_causal is None:
        is_causal = not trace.heads.allowed.all()
    x, context = torch.tensor(trace.x), torch.tensor(trace.context)
    mask = torch.full((x.shape[-2], context.shape[-2]), is_causal).triu(diagonal=1)  # True blocks a later key
    with torch.no_grad():
        output, averaged = module(x, context, context, attn_mask=mask)
        _, per_head = module(x, context, context, attn_mask=mask, average_attn_weights=False)
    return TorchResult(output.numpy(), averaged.numpy(), per_head.numpy(), mask.numpy())
