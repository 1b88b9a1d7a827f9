"""Small random models of many architectures, built from a config."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, pre_tokenizers
from tokenizers import models as vocabularies

IS_OLDEST = transformers.__version__.startswith("5.3.")  # as under `make oldest`
NOT_IN_OLDEST = {"gemma3n_text", "gemma4_text"}  # test_families.py checks how they are refused

SIZES = {
    "vocab_size": 16, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 32,
    "initializer_range": 0.3, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2,
}  # fmt: skip
GROUPED = {"num_key_value_heads": 2, "head_dim": 8}
WINDOWED = GROUPED | {"sliding_window": 4}
SHARING = WINDOWED | {
    "num_hidden_layers": 4, "num_kv_shared_layers": 2, "layer_types": ["sliding_attention", "full_attention"] * 2,
    "vocab_size_per_layer_input": 512, "hidden_size_per_layer_input": 8,
}  # fmt: skip
LATENT = {
    "num_key_value_heads": 4, "kv_lora_rank": 6, "q_lora_rank": 12, "qk_nope_head_dim": 8, "qk_rope_head_dim": 4,
    "v_head_dim": 5,
}  # fmt: skip
BART = {
    "encoder_layers": 2, "decoder_layers": 3, "decoder_attention_heads": 2, "init_std": 0.3,
    "decoder_start_token_id": 2,
}  # fmt: skip
T5 = {"d_kv": 8, "d_ff": 32, "num_decoder_layers": 2, "decoder_start_token_id": 0}

FULL = {
    "albert": {"embedding_size": 16},
    "bart": BART,
    "bert": {},
    "camembert": {},
    "deepseek_v3": LATENT,
    "distilbert": {},
    "electra": {},
    "gemma": GROUPED,
    "gemma2": WINDOWED | {"attn_logit_softcapping": 2.0, "query_pre_attn_scalar": 4},
    "gemma3_text": WINDOWED,
    "gemma3n_text": SHARING | {"laurel_rank": 4, "activation_sparsity_pattern": [0.0] * 4},
    "gemma4_text": SHARING | {"global_head_dim": 16},
    "gpt2": {"scale_attn_by_inverse_layer_idx": not IS_OLDEST},
    "gpt_bigcode": {},
    "gpt_neox": {},
    "gpt_oss": WINDOWED | {"num_local_experts": 2, "num_experts_per_tok": 1},
    "granite": GROUPED,
    "llama": GROUPED,
    "marian": BART | {"scale_embedding": True},
    "mistral": WINDOWED,
    "modernbert": {"local_attention": 4, "cls_token_id": 1, "sep_token_id": 2},
    "mt5": T5,
    "olmo2": GROUPED,
    "opt": {"ffn_dim": 32, "word_embed_proj_dim": 32, "init_std": 0.3},
    "phi": {"partial_rotary_factor": 0.5},
    "phi3": {"num_key_value_heads": 2},
    "qwen2": GROUPED,
    "qwen3": GROUPED,
    "roberta": {},
    "t5": T5,
    "xlm-roberta": {},
}
WEIGHTS_ONLY = {
    "bloom": {},
    "convbert": {"embedding_size": 32},
    "deberta-v2": {},
    "gpt_neo": {"attention_types": [[["global", "local"], 1]], "window_size": 4},
    "mpnet": {},
}
HYBRIDS = {
    "lfm2": GROUPED | {"num_hidden_layers": 5, "layer_types": ["conv", "full_attention"] * 2 + ["conv"]},
    "qwen3_5_text": GROUPED | {
        "num_hidden_layers": 4, "layer_types": ["linear_attention", "full_attention"] * 2, "head_dim": 32,
        "linear_key_head_dim": 8, "linear_value_head_dim": 8, "linear_num_key_heads": 2, "linear_num_value_heads": 2,
    },
}  # fmt: skip
REFUSED = {"longformer": {"attention_window": 4}, "fnet": {}, "mamba": {}, "xlnet": {"d_head": 8, "d_inner": 32}}
SHOW_WEIGHTS_ONLY = {*WEIGHTS_ONLY, *(("t5", "mt5") if IS_OLDEST else ())}


def tiny(family, auto_class=None, **changes):
    if IS_OLDEST and family in NOT_IN_OLDEST:
        pytest.skip(f"{family} needs a later transformers")
    torch.manual_seed(0)
    given = SIZES | (FULL | WEIGHTS_ONLY | HYBRIDS | REFUSED)[family] | changes
    own_names = transformers.CONFIG_MAPPING[family].attribute_map if IS_OLDEST else {}
    config = transformers.AutoConfig.for_model(family, **{own_names.get(name, name): given[name] for name in given})
    auto_class = auto_class or (
        transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModel
    )
    return auto_class.from_config(config, attn_implementation="eager").eval()


def image_processor_of(family):
    """The class that needs no torchvision."""
    return getattr(transformers, f"{family}ImageProcessor{'' if IS_OLDEST else 'Pil'}")


def tiny_tokenizer():
    words = ["<pad>", "<s>", "</s>", "<unk>", "<mask>", *"abcdefg"]
    backend = Tokenizer(vocabularies.WordLevel({word: i for i, word in enumerate(words)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, unk_token="<unk>", pad_token="<pad>", mask_token="<mask>"
    )
