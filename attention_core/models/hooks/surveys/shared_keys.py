"""Some layers of Gemma 3n use an earlier layer's keys and values. Our passes have no cache to find them in."""

from typing import Any

import torch
import transformers

from attention_core.errors import InputError
from attention_core.models.hooks.passes import Tensors, forward, on_device
from attention_core.models.hooks.surveys.steps import same
from attention_core.phrases import phrase


@torch.inference_mode()
def require_no_cache(name: str, network: Any, trial: Tensors) -> None:
    """An older transformers then runs those layers on untrained weights, and says nothing."""
    if not getattr(network.config.get_text_config(), "num_kv_shared_layers", 0):
        return
    if not same(forward(network, trial)[0], network.base_model(**on_device(network, trial), use_cache=True)[0], 0.02):
        raise InputError(
            phrase(
                "{name} is a {model_type} model, which transformers {version} runs wrongly without a cache. Update "
                "transformers, or choose another model.",
                name=name,
                model_type=network.config.model_type,
                version=transformers.__version__,
            )
        )
