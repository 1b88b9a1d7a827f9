"""What a model's layers store, read from its config.json alone. transformers is not asked: it would load PyTorch."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from attention_core.errors import InputError
from attention_core.experiments.modern.caches import Architecture, Layers
from attention_core.phrases import phrase

Config = Mapping[str, Any]

MAX_LAYERS = 1024
_LARGEST_SIZE = 2**24
_LAYERS = ("decoder_layers", "num_decoder_layers", "num_hidden_layers", "n_layer", "n_layers", "num_layers")
_HEADS = ("decoder_attention_heads", "num_attention_heads", "n_head", "n_heads", "num_heads", "attention_heads")
_WIDTH = ("hidden_size", "n_embd", "n_embed", "d_model", "dim")
_WINDOW = ("sliding_window", "attention_chunk_size", "attention_window_size", "window_size")
# The names that configs give to each kind of layer.
_FULL = ("full_attention", "indexed_attention", "attention", "global", "*")
_WINDOWED = ("sliding_attention", "chunked_attention", "local")
_RECURRENT = ("linear_attention", "mamba", "recurrent", "conv", "M")
_NO_MIXING = ("mlp", "moe", "-", "E")
# Families whose code stores more or less than these rules would count.
_UNCOUNTED = ("dory", "kolibri1_1", "longcat_flash", "mimo_v2_flash", "mllama_text_model")
# What these families' files leave unsaid.
_DEFAULTS: dict[str, Config] = {
    "gemma2": {"sliding_window_pattern": 2},
    "gemma3_text": {"sliding_window_pattern": 6, "num_attention_heads": 8, "num_key_value_heads": 4, "head_dim": 256},
    "llama": {"num_hidden_layers": 32, "num_attention_heads": 32, "hidden_size": 4096},
    "llama4_text": {"sliding_window_pattern": 4},
    "qwen3_next": {"full_attention_interval": 4},
    "falcon": {"multi_query": True},
}


def architecture_of(config: Config) -> Architecture:
    """Of the part that writes text. A recurrent layer's state is 0 where its size is not the delta rule's."""
    try:
        return _architecture(config)
    except (TypeError, AttributeError, KeyError):
        raise InputError(phrase("This config is not laid out as transformers writes them.")) from None


def _architecture(whole: Config) -> Architecture:
    inner = next((whole[name] for name in ("text_config", "llm_config", "language_config") if whole.get(name)), whole)
    config = {**_DEFAULTS.get(inner.get("model_type", ""), {}), **(inner.get("attn_config") or {}), **inner}
    if not _writes_text(whole):
        raise InputError(phrase("This model reads its whole input at once and writes no text, so it keeps no cache."))
    if config.get("model_type") in _UNCOUNTED:
        raise _unknown(config["model_type"])
    kinds = _layer_kinds(config)
    kinds = kinds[: len(kinds) - _size(config, "num_kv_shared_layers", default=0)]  # these read earlier layers' keys
    own = {
        int(layer): changes for layer, changes in (config.get("per_layer_config") or {}).items() if layer.isdecimal()
    }
    layers = [_layer(config | own.get(i, {}), kind) for i, kind in enumerate(kinds) if kind not in _NO_MIXING]
    if not any(layer.numbers for layer in layers):
        raise InputError(phrase("This config names no layer that keeps a cache."))
    return [replace(layer, count=count) for layer, count in Counter(layers).items()]


def _writes_text(config: Config) -> bool:
    classes = config.get("architectures")
    endings = ("CausalLM", "LMHeadModel", "Generation")
    return not classes or config.get("is_encoder_decoder") or any(name.endswith(endings) for name in classes)


def _layer_kinds(config: Config) -> list[str]:
    """Newer configs list them. Older ones each have a rule of their own."""
    for name in ("layer_types", "layers_block_type", "hybrid_override_pattern", "attention_layers"):
        if listed := config.get(name):
            return list(listed[: _size({name: len(listed)}, name, most=MAX_LAYERS)])
    layers = range(_size(config, *_LAYERS, most=MAX_LAYERS))
    if cycle := config.get("block_types"):
        return [cycle[i % len(cycle)].replace("attention", "local") for i in layers]
    if (with_attention := _layers_with_attention(config, layers)) is not None:
        return ["attention" if i in with_attention else "recurrent" for i in layers]
    if config.get("use_sliding_window") is False or not _size(config, *_WINDOW, default=0):
        return ["attention" for _ in layers]
    if period := _size(config, "sliding_window_pattern", default=0):
        return ["local" if (i + 1) % period else "global" for i in layers]
    return ["local" if i >= _size(config, "max_window_layers", default=0) else "global" for i in layers]


def _layers_with_attention(config: Config, layers: range) -> set[int] | None:
    """None unless the model is a hybrid."""
    if period := _size(config, "full_attention_interval", "attn_layer_period", default=0):
        return set(layers[_size(config, "attn_layer_offset", default=period - 1) :: period])
    if from_one := (config.get("linear_attn_config") or {}).get("full_attn_layers"):
        return {number - 1 for number in from_one}
    if flags := config.get("attn_type_list"):
        return {i for i, has_attention in enumerate(flags) if has_attention}
    named = [config[name] or () for name in ("attn_layer_indices", "full_attn_idxs") if name in config]
    return set(named[0]) if named else None


def _layer(config: Config, kind: str) -> Layers:
    if kind in _RECURRENT:
        sides = ("linear_num_value_heads", "linear_key_head_dim", "linear_value_head_dim")
        heads, d_k, d_v = (_size(config, name, default=0) for name in sides)
        return Layers(1, "state", heads * d_k * d_v)
    if kind not in _FULL + _WINDOWED:
        raise _unknown(kind)
    window = _size(config, *_WINDOW) if kind in _WINDOWED else None
    indexer = _size(config, "index_head_dim", default=0)  # the short keys by which top-k chooses
    if latent := _size(config, "kv_lora_rank", default=0):
        return Layers(1, "latent", latent + _size(config, "qk_rope_head_dim", default=0) + indexer, window)
    heads = _size(config, *_HEADS)
    d_k = _size(config, "head_dim", "d_kv", "kv_channels", default=0) or _size(config, *_WIDTH) // heads
    kv_heads = _size(config, "num_key_value_heads", "num_kv_heads", "n_head_kv", "kv_n_heads", default=heads)
    if config.get("multi_query") and not config.get("new_decoder_architecture"):
        kv_heads = 1
    if not window:  # Gemma 4's full layers have sizes of their own
        d_k = _size(config, "global_head_dim", default=d_k)
        kv_heads = _size(config, "num_global_key_value_heads", default=kv_heads)
    return Layers(1, "keys", kv_heads * (d_k + _size(config, "v_head_dim", default=d_k)) + indexer, window)


def _size(config: Config, *names: str, default: int | None = None, most: int = _LARGEST_SIZE) -> int:
    """The first of these that the config has. With no default it must be there, and cannot be 0."""
    name = next((name for name in names if config.get(name) is not None), None)
    if name is None:
        if default is None:
            raise InputError(
                phrase("This config has none of {names}, so its cache cannot be counted.", names=", ".join(names))
            )
        return default
    if type(config[name]) is not int or not (default is None) <= config[name] <= most:
        found = {"name": name, "value": repr(config[name])[:40], "most": most}
        raise InputError(
            phrase("In this config {name} is {value}. It must be a whole number, up to {most:,}.", **found)
        )
    return config[name]


def _unknown(kind: object) -> InputError:
    return InputError(phrase("The chart does not know what a layer of type “{kind}” stores.", kind=str(kind)[:40]))
