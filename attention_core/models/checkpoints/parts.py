"""Checkpoints that hold more than one network: two towers, or a language model with eyes or ears attached."""

from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto as auto

from attention_core.errors import InputError
from attention_core.phrases import phrase

_TOWERS = {
    "clip": {"image": "CLIPVisionModel", "text": "CLIPTextModel"},
    "siglip": {"image": "SiglipVisionModel", "text": "SiglipTextModel"},
}
# What is read from a model's config here, and a wrapper keeps one level down.
_TEXT_SETTINGS = (
    "final_logit_softcapping",
    "max_position_embeddings",
    "num_hidden_layers",
    "sliding_window",
    "use_cache",
    "vocab_size",
)


def tower_of(name: str, config: Any, asked: str = "") -> str:
    """The tower to open, which is the image's unless one is asked for. Nothing if the model has no towers."""
    if asked and config.model_type not in _TOWERS:
        raise InputError(
            phrase(
                "{name} is a {model_type} model, which has no towers to choose from. Leave that out.",
                name=name,
                model_type=config.model_type,
            )
        )
    return asked or ("image" if config.model_type in _TOWERS else "")


def tower_class(config: Any, tower: str) -> tuple[Any, Any]:
    """The class and the config of one tower."""
    own_config = config.text_config if tower == "text" else config.vision_config
    return getattr(transformers, _TOWERS[config.model_type][tower]), own_config


def tower_in(network: Any, tower: str) -> Any:
    """One tower of a loaded model, as a model of its own. In an older transformers it is only that model's inside."""
    name = "text_model" if tower == "text" else "vision_model"
    inside, (own_class, _) = getattr(network, name), tower_class(network.config, tower)
    if isinstance(inside, own_class):
        return inside
    with torch.device("meta"):
        whole = own_class(inside.config)
    setattr(whole, name, inside)
    return whole


def wraps_a_language_model(config: Any) -> bool:
    is_listed = config.model_type in auto.MODEL_FOR_MULTIMODAL_LM_MAPPING_NAMES
    return is_listed and getattr(config, "text_config", None) is not None and not config.is_encoder_decoder


def as_language_model(network: Any) -> None:
    """Given no picture, a wrapper runs its text model alone. So it only needs to describe itself as that model."""
    config = network.config
    if wraps_a_language_model(config):
        for setting in _TEXT_SETTINGS:
            if hasattr(config.text_config, setting):
                setattr(config, setting, getattr(config.text_config, setting))


def reader_of_words(network: Any) -> Any:
    """The part that every token goes through: a wrapper's language model, or else the whole."""
    return network.get_decoder() if wraps_a_language_model(network.config) else network


def read_processor(config: Any, folder: Path) -> Any:
    """A wrapper's processor for pictures and words, or None. Its part for video is left out: that needs torchvision."""
    try:
        whole = transformers.PROCESSOR_MAPPING[type(config)]
        wanted = [name for name in whole.get_attributes() if name in ("image_processor", "tokenizer")]
        for_pictures: Any = type(whole.__name__, (whole,), {"get_attributes": classmethod(lambda cls: wanted)})
        return for_pictures.from_pretrained(folder, trust_remote_code=False, local_files_only=True)
    except Exception:  # it can still read text, and says why when it is given a picture
        return None
