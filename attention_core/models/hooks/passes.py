"""The one way that tensors go through a network."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache

from attention_core.models.checkpoints.quiet import quietly

Tensors = Mapping[str, Tensor]

# Beside the ids of a prompt that has a picture. The network is given embeddings and positions in their place.
PICTURE = "picture"  # (texts, n, width): the vision tower's vector at each of the picture's tokens, and 0 elsewhere
POSITION_SHIFTS = "position_shifts"  # (texts, n, axes): from each index to its rotary position, where those differ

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
    return network(**_inputs(network, tensors), **options)


def write_greedily(network: Any, tensors: Tensors, count: int, **options: Any) -> list[int]:
    """The model's whole sequence after up to `count` more tokens, each the likeliest."""
    if PICTURE in tensors:
        return _write_after_a_picture(network, tensors, count)
    with torch.inference_mode(), quietly():
        output = network.generate(
            **on_device(network, tensors),
            max_new_tokens=count,
            do_sample=False,
            num_beams=1,
            return_dict_in_generate=True,
            **_NO_PENALTIES | ({} if network.config.is_encoder_decoder else _NO_BANS) | options,
        )
    return output["sequences"][0].tolist()


@torch.inference_mode()
def _write_after_a_picture(network: Any, tensors: Tensors, count: int) -> list[int]:
    """Gemma 3's `generate` takes no embeddings. This cache drops no key, so a mask can always tell their positions."""
    ids, cache, ends = tensors["input_ids"][0].tolist(), DynamicCache(), network.generation_config.eos_token_id
    inputs = _inputs(network, tensors)
    for _ in range(count):
        logits = network(**inputs, **{cache_argument(network): cache}, use_cache=True, logits_to_keep=1).logits
        ids.append(int(logits[0, -1].argmax()))
        if ids[-1] in np.ravel(ends):
            break
        positions = {"position_ids": inputs["position_ids"][..., -1:] + 1} if "position_ids" in inputs else {}
        inputs = {"input_ids": torch.tensor([ids[-1:]], device=network.device), **positions}
    return ids


def cache_argument(network: Any) -> str:
    """transformers has renamed it."""
    return "cache" if "cache" in inspect.signature(network.forward).parameters else "past_key_values"


def to_numpy(tensor: Tensor) -> np.ndarray:
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).detach().cpu().numpy()


def embeddings(network: Any, tensors: Tensors) -> Tensor:
    """(texts, n, width): what each token enters the layers as."""
    embed, ids = network.get_input_embeddings(), tensors["input_ids"].to(network.device)
    if PICTURE not in tensors:
        return embed(ids)
    picture = tensors[PICTURE].to(network.device, network.dtype)
    is_picture = picture.any(dim=-1)
    return torch.where(is_picture[..., None], picture, embed(ids.masked_fill(is_picture, 0)))


def _inputs(network: Any, tensors: Tensors) -> dict[str, Tensor]:
    inputs = on_device(network, tensors)
    if PICTURE in inputs and "input_ids" in inputs:
        inputs["inputs_embeds"] = embeddings(network, inputs)
        del inputs["input_ids"]
    inputs.pop(PICTURE, None)
    if (shifts := inputs.pop(POSITION_SHIFTS, None)) is not None:
        inputs["position_ids"] = shifts.permute(2, 0, 1) + torch.arange(shifts.shape[1], device=shifts.device)
    return inputs


def on_device(network: Any, tensors: Tensors) -> dict[str, Tensor]:
    device, dtype = network.device, network.dtype
    return {name: tensor.to(device, dtype if tensor.is_floating_point() else None) for name, tensor in tensors.items()}
