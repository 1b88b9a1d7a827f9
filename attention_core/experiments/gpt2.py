"""GPT-2's whole forward pass, in NumPy, on our own `attend`."""

from collections.abc import Mapping, Sequence

import numpy as np

from attention_core import masks
from attention_core.arrays import Floats
from attention_core.attention import attend
from attention_core.multihead import concatenate, layer_norm, split


def gpt2_logits(ids: Sequence[int], weights: Mapping[str, Floats], heads: int = 12) -> Floats:
    """(n, vocabulary): each position's scores for the token after it. To run it on the real weights:

    model = models.load("openai-community/gpt2")
    weights = {name: array.numpy() for name, array in model.network.transformer.state_dict().items()}
    gpt2_logits(model.encode("The cat sat on the").tokens.ids, weights)[-1].argmax()
    """

    def linear(x: Floats, name: str) -> Floats:
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def norm(x: Floats, name: str) -> Floats:
        return layer_norm(x) * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def gelu(x: Floats) -> Floats:
        return 0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))

    stream = weights["wte.weight"][list(ids)] + weights["wpe.weight"][: len(ids)]  # token + position: (n, width)
    layers = sum(name.endswith("ln_1.weight") for name in weights)
    for block in (f"h.{layer}" for layer in range(layers)):
        qkv = linear(norm(stream, f"{block}.ln_1"), f"{block}.attn.c_attn")  # (n, 3 * width)
        q, k, v = (split(part, heads) for part in np.split(qkv, 3, axis=-1))  # each (heads, n, d_k)
        mixed = attend(q, k, v, masks.causal()).output  # the only step where tokens meet
        stream = stream + linear(concatenate(mixed), f"{block}.attn.c_proj")

        neurons = gelu(linear(norm(stream, f"{block}.ln_2"), f"{block}.mlp.c_fc"))  # (n, 4 * width)
        stream = stream + linear(neurons, f"{block}.mlp.c_proj")
    return norm(stream, "ln_f") @ weights["wte.weight"].T  # the embedding, used backwards
