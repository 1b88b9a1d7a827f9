"""Our multi-head attention beside `torch.nn.MultiheadAttention` with the same weights."""

from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Bools, Floats
from attention_core.multihead import MultiHeadTrace, Weights, concatenate, split


@dataclass(frozen=True, eq=False)
class TorchResult:
    output: Floats  # (batch, n, width)
    averaged: Floats  # (batch, n, m): what PyTorch returns by default
    per_head: Floats  # (batch, heads, n, m)
    attn_mask: Bools  # as PyTorch wants it: True means blocked


def run_in_pytorch(trace: MultiHeadTrace, weights: Weights) -> TorchResult:
    import torch

    def for_every_head(shared: Floats) -> Floats:
        """PyTorch's module has no grouped heads, so each head gets its own copy of its group's matrix."""
        return concatenate(split(shared, weights.kv_heads).repeat(weights.heads // weights.kv_heads, axis=0))

    module = torch.nn.MultiheadAttention(
        len(weights.wq), weights.heads, bias=False, batch_first=True, dtype=torch.float64
    )
    stacked = np.concatenate([weights.wq, for_every_head(weights.wk), for_every_head(weights.wv)], axis=1)
    module.load_state_dict({"in_proj_weight": torch.tensor(stacked.T), "out_proj.weight": torch.tensor(weights.wo.T)})
    blocked = ~trace.heads.allowed[0, 0]
    x, context, mask = torch.tensor(trace.x), torch.tensor(trace.context), torch.tensor(blocked)
    with torch.no_grad():
        output, averaged = module(x, context, context, attn_mask=mask)
        _, per_head = module(x, context, context, attn_mask=mask, average_attn_weights=False)
    return TorchResult(output.numpy(), averaged.numpy(), per_head.numpy(), blocked)
