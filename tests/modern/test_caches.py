"""Cache sizes from configs: against published figures, and against what transformers really stores."""

import json

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from attention_core import InputError
from attention_core.experiments.modern.caches import ARCHITECTURES, Layers, bytes_per_token, cache_bytes
from attention_core.experiments.modern.configs import architecture_of
from attention_core.models.checkpoints.config_file import read_config
from tests.tiny_models import tiny

SMALL = {"num_hidden_layers": 4, "num_attention_heads": 4, "hidden_size": 32}


@pytest.mark.parametrize(
    ("name", "family", "changes", "per_token"),
    [
        ("Llama 2 7B", "llama", {}, 524_288),
        ("Llama 3 8B", "mistral", {"sliding_window": None}, 131_072),
        ("Mistral 7B", "mistral", {}, 0),
        ("Falcon 7B", "falcon", {}, 8_192),
        ("DeepSeek-V3", "deepseek_v3", {}, 70_272),
        ("gpt-oss-120b", "gpt_oss", {}, 36_864),
        ("Qwen3-Next", "qwen3_next", {}, 24_576),
    ],
)
def test_a_named_architecture_is_its_config_in_transformers(name, family, changes, per_token):
    config = json.loads(transformers.AutoConfig.for_model(family, **changes).to_json_string(use_diff=False))
    assert architecture_of(config) == ARCHITECTURES[name]
    assert bytes_per_token(ARCHITECTURES[name]) == per_token


def test_windows_and_states_stop_growing():
    assert cache_bytes(ARCHITECTURES["gpt-oss-120b"], 1000) == 36_864 * (1000 + 128)
    assert cache_bytes(ARCHITECTURES["Qwen3-Next"], 1000) == 24_576 * 1000 + 2 * 36 * 32 * 128 * 128


@pytest.mark.parametrize("family", ["gpt2", "gpt_bigcode", "gpt_neox", "opt", "gemma4_text", "lfm2", "qwen3_5_text"])
def test_the_count_is_what_a_model_stores(family):
    network = tiny(family, transformers.AutoModelForCausalLM)
    with torch.no_grad():
        cache = network(torch.tensor([[3, 4, 5]]), use_cache=True).past_key_values
    kept = [getattr(layer, name, None) for layer in cache.layers for name in ("keys", "values", "recurrent_states")]
    tensors = [tensor for each in kept for tensor in (each.values() if isinstance(each, dict) else [each])]
    stored = sum(tensor.numel() for tensor in tensors if tensor is not None)
    assert cache_bytes(architecture_of(json.loads(network.config.to_json_string())), 3, 1) == stored


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"sliding_window": 8, "use_sliding_window": False}, [Layers(4, "keys", 64)]),
        ({"sliding_window": 8, "model_type": "gemma2"}, [Layers(2, "keys", 64, 8), Layers(2, "keys", 64)]),
        ({"full_attention_interval": 4}, [Layers(3, "state", 0), Layers(1, "keys", 64)]),
        ({"attn_layer_period": 2, "attn_layer_offset": 0}, [Layers(2, "keys", 64), Layers(2, "state", 0)]),
        ({"hybrid_override_pattern": "M-*-"}, [Layers(1, "state", 0), Layers(1, "keys", 64)]),
        ({"text_config": SMALL | {"num_key_value_heads": 1}}, [Layers(4, "keys", 16)]),
    ],
)
def test_older_files_that_do_not_list_their_layers(changes, expected):
    assert architecture_of(SMALL | changes) == expected


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (SMALL | {"architectures": ["BertForMaskedLM"]}, "keeps no cache"),
        (SMALL | {"layer_types": ["telepathy"]}, "telepathy"),
        (SMALL | {"num_hidden_layers": 10**9}, "up to 1,024"),
        (SMALL | {"num_attention_heads": 0}, "num_attention_heads is 0"),
        ({"num_hidden_layers": 2}, "none of .*num_attention_heads"),
        ([], "one JSON object"),
    ],
)
def test_what_cannot_be_counted_is_refused(config, message):
    with pytest.raises(InputError, match=message):
        architecture_of(read_config(json.dumps(config).encode("utf-8-sig")))


def test_a_slip_in_the_json_is_named_by_its_line():
    with pytest.raises(InputError, match="at line 2"):
        read_config(b'{"n_layer": 2,\n// a comment\n}')


names = "text_config attn_config model_type architectures layer_types block_types per_layer_config sliding_window "
names += "num_kv_shared_layers full_attn_idxs linear_attn_config attn_type_list head_dim hidden_size"
anything = st.recursive(
    st.none() | st.integers(-1, 9) | st.floats() | st.sampled_from(["local", "mlp", "²", "1"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["1", "²", "head_dim"]), inner),
    max_leaves=3,
)


@given(st.dictionaries(st.sampled_from(names.split()), anything, max_size=2))
def test_any_json_gives_a_size_or_a_message(changes):
    try:
        architecture = architecture_of(SMALL | changes)
    except InputError:
        return
    assert cache_bytes(architecture, 5) > 0
