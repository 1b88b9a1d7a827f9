"""Which of today's changes to attention a network has. They act before Q and K reach us, so no pass shows them."""

import re
from collections.abc import Sequence
from typing import Any

import torch

_QUERY_NORM = re.compile(r"(q|query|qk)_(layer_?)?norm")  # as transformers' families name it


def latent_width(network: Any) -> int:
    """The numbers from which latent attention makes a token's keys and values; 0 for any other attention."""
    return getattr(network.config.get_text_config(), "kv_lora_rank", None) or 0


def has_qk_norm(network: Any, attention_modules: Sequence[str]) -> bool:
    parts = (part for name in attention_modules for part in network.get_submodule(name).named_children())
    return any(_QUERY_NORM.fullmatch(name) and not isinstance(part, torch.nn.Identity) for name, part in parts)
