"""A formula on a toy sentence, in each head of a toy layer."""

from attention_core import masks
from attention_core.attention import AttentionTrace
from attention_core.experiments import kernel_demos
from attention_core.formulas import rescored_attention
from attention_core.phrases import phrase

WORDS = kernel_demos.WORDS[:8]
HEADS = 8
PRESETS = {
    "ALiBi": "score - 2 ** (-8 * (head + 1) / heads) * abs(query - key)",
    phrase("Soft cap"): "2 * tanh(score / 2)",
    phrase("Window with a sink"): "score if abs(query - key) < 4 or key == 0 else -inf",
    phrase("Temperature"): "score / 2",
}


def in_each_head(formula: str, layer: int = 0, causal: bool = True, seed: int = 42) -> list[AttentionTrace]:
    """Every head has the same random Q, K and V, so that only the formula can make them differ."""
    q, k, v = kernel_demos.random_qkv(len(WORDS), 8, seed, spread=1.6)
    mask = masks.causal() if causal else None
    return [rescored_attention(formula, q, k, v, mask, head=head, heads=HEADS, layer=layer) for head in range(HEADS)]
