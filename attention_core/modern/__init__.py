"""What today's models change in attention, each in plain NumPy on `attend`.

Shared keys and values are in `multihead`, a soft cap and a learned sink are arguments of `attend`, and the delta rule
is in `kernels`.
"""

from attention_core.modern.latent import LatentWeights, folded_attention, latent_attention
from attention_core.modern.selection import top_blocks, top_k
from attention_core.modern.steady import gated_output, qk_norm_attention

__all__ = [
    "LatentWeights",
    "folded_attention",
    "gated_output",
    "latent_attention",
    "qk_norm_attention",
    "top_blocks",
    "top_k",
]
