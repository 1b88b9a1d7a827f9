"""The one way that tensors go through a network."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attention_core.models.checkpoints.quiet import quietly

Tensors = Mapping[str, Tensor]

# A checkpoint's generation_config may bend its logits. Greedy writing takes them as they are.
_NO_PENALTIES = {
    "repetition_penalty": 1.0,
    "encoder_repetition_penalty": 1.0,
    "no_repeat_ngram_size": 0,
    "encoder_no_repeat_ngram_size": 0,
    "min_length": 0,
    **dict.fromkeys(
        ["min_new_tokens", "exponential_decay_length_penalty", "sequence_bias", "guidance_scale", "penalty_alpha"]
    ),
}
# An encoder-decoder keeps these: they are how it picks a language, and avoids tokens that it was never taught to avoid.
_NO_BANS = dict.fromkeys(
    ["bad_words_ids", "suppress_tokens", "begin_suppress_tokens", "forced_bos_token_id", "forced_eos_token_id"]
)


def forward(network: Any, tensors: Tensors, with_head: bool = False, **options: Any) -> Any:
    """One pass, through the layers alone or on through the prediction head."""
    network = network if with_head else network.base_model
    if hasattr(network.config, "use_cache"):
        options["use_cache"] = False
    return network(**_on_device(network, tensors), **options)


def write_greedily(network: Any, tensors: Tensors, count: int, **options: Any) -> list[int]:
    """The model's whole sequence after up to `count` more tokens, each the likeliest."""
    with torch.inference_mode(), quietly():
        output = network.generate(
            **_on_device(network, tensors),
            max_new_tokens=count,
            do_sample=False,
            num_beams=1,
            return_dict_in_generate=True,
            **_NO_PENALTIES | ({} if network.config.is_encoder_decoder else _NO_BANS) | options,
        )
    return output["sequences"][0].tolist()


def to_numpy(tensor: Tensor) -> np.ndarray:
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).detach().cpu().numpy()


def _on_device(network: Any, tensors: Tensors) -> Tensors:
    device, dtype = network.device, network.dtype
    return {name: tensor.to(device, dtype if tensor.is_floating_point() else None) for name, tensor in tensors.items()}
