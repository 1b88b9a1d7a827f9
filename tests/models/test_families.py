"""Tiny random models of many architectures, against their own eager attention. Nothing is downloaded."""

import re
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

from attention_core import InputError, analysis, models
from tests import tiny_vision
from tests.models.test_checkpoints import PICTURES, TOWERS, WRAPPERS
from tests.tiny_models import (
    FULL,
    HYBRIDS,
    IS_OLDEST,
    REFUSED,
    SHOW_WEIGHTS_ONLY,
    SIZES,
    WEIGHTS_ONLY,
    tiny,
    tiny_tokenizer,
)

TEXT, TARGET = "a b c d e f g a b", "c a b d"


@pytest.mark.parametrize("family", FULL | WEIGHTS_ONLY)
def test_weights_equal_eager_attention(family):
    network, tokenizer = tiny(family), tiny_tokenizer()
    inputs = {"input_ids": tokenizer(TEXT, return_tensors="pt")["input_ids"]}
    if network.config.is_encoder_decoder:
        run = models.load(network, tokenizer).run(TEXT, target=TARGET)
        inputs["labels"] = tokenizer(TARGET, return_tensors="pt")["input_ids"]
    else:
        run = models.load(network, tokenizer).run(TEXT)
    with torch.no_grad():
        output = network(**inputs, output_attentions=True)

    assert bool(run.card.limitation) == (family in SHOW_WEIGHTS_ONLY), run.card.limitation
    assert set(run.stacks) == ({"encoder", "decoder", "cross"} if network.config.is_encoder_decoder else {"self"})
    for kind in run.stacks:
        expected = output["attentions" if kind == "self" else f"{kind}_attentions"]
        assert max(layer.std() for layer in expected) > 0.03, "near-uniform weights would agree with anything"
        for layer, head in np.ndindex(len(expected), expected[0].shape[1]):
            assert_allclose(run.weights(layer, head, kind), expected[layer][0, head], atol=1e-5)


@pytest.mark.parametrize(
    ("family", "said"), [("deepseek_v3", "(MLA)"), ("qwen3", "QK-norm"), ("olmo2", "QK-norm"), ("phi", "")]
)
def test_the_card_names_latent_attention_and_qk_norm(family, said):
    notes = models.load(tiny(family), tiny_tokenizer()).run(TEXT).notes
    assert [said in note for note in notes] == [True] * bool(said)


def test_a_weights_only_model_says_why_it_has_no_trace():
    with pytest.raises(InputError, match=r"needs Q, K and V.* its own code"):
        models.load(tiny("mpnet"), tiny_tokenizer()).run(TEXT).head(0, 0)


@pytest.mark.parametrize("family", REFUSED)
def test_an_unsupported_model_is_refused_by_name(family):
    with pytest.raises(InputError, match=rf"{family} model.* not supported"):
        models.load(tiny(family), tiny_tokenizer())


def test_a_family_that_this_transformers_lacks_or_runs_wrongly_is_refused_by_name(tmp_path):
    family = "gemma4_text" if IS_OLDEST else "gemma99"
    (tmp_path / "config.json").write_text(f'{{"model_type": "{family}"}}')
    with pytest.raises(InputError, match=f"“{family}”, which transformers {transformers.__version__} does not know"):
        models.load(tmp_path)
    if IS_OLDEST:
        config = transformers.AutoConfig.for_model("gemma3n_text", **SIZES | FULL["gemma3n_text"])
        with pytest.raises(InputError, match=r"gemma3n_text model, which transformers 5.3.* runs wrongly"):
            models.load(transformers.AutoModel.from_config(config), tiny_tokenizer())


def test_the_docs_list_exactly_these_families():
    table = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")
    rows = {"Everything": FULL, "Weights only": WEIGHTS_ONLY, "Hybrids": HYBRIDS, "Pictures": PICTURES}
    rows |= {"Two towers": TOWERS, "Text model of a wrapper": WRAPPERS, "Refused": REFUSED}
    rows["Pictures with words"] = tiny_vision.FAMILIES
    for label, families in rows.items():
        row = next(line for line in table.splitlines() if line.startswith(f"| {label} |"))
        assert re.findall(r"`(.+?)`", row) == sorted(families)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_a_loaded_model_is_left_as_it_was_and_computed_in_float32(dtype):
    network = tiny("llama", transformers.AutoModelForCausalLM).to(dtype).train()
    network.set_attn_implementation("sdpa")
    ids = tiny_tokenizer()(TEXT, return_tensors="pt")["input_ids"]
    before, attributes = network(ids).logits, [set(vars(module)) for module in network.modules()]

    weights = models.load(network, tiny_tokenizer()).run(TEXT).head(1, 3).weights

    assert network.training and network.config._attn_implementation == "sdpa"
    assert all(p.dtype == dtype and p.requires_grad for p in network.parameters())
    assert attributes == [set(vars(module)) for module in network.modules()]
    assert not any(module._forward_pre_hooks for module in network.modules())
    assert torch.equal(network(ids).logits, before)
    network.float().eval().set_attn_implementation("eager")
    assert_allclose(weights, network(ids, output_attentions=True).attentions[1][0, 3].detach(), atol=1e-5)


@pytest.mark.parametrize(
    "family",
    ["albert", "llama", "modernbert", "gemma2", "gemma3n_text", "gemma4_text", "opt", "gpt_neox", "distilbert"],
)
def test_the_batched_sweep_equals_one_ablation_at_a_time(family):
    is_masked = family in ("albert", "modernbert", "distilbert")
    network = tiny(family, transformers.AutoModelForMaskedLM if is_masked else transformers.AutoModelForCausalLM)
    model, text = models.load(network, tiny_tokenizer()), "a b c <mask> e" if is_masked else TEXT
    before = analysis.predict(model, text).log_probabilities[6]
    effects = analysis.head_effects(model, text, target="b")
    for row in effects.itertuples():
        after = analysis.predict(model, text, [analysis.Ablate([(row.layer, row.head)])]).log_probabilities[6]
        assert row.effect == pytest.approx(after - before, abs=1e-4)
    assert len(effects) == 4 * network.config.num_hidden_layers and effects["effect"].abs().max() > 1e-2, (
        "effects near 0 would agree with anything"
    )


def test_a_gpt2_classifier_with_no_pad_token_is_swept():
    network = tiny("gpt2", transformers.AutoModelForSequenceClassification, pad_token_id=None)
    ids = tiny_tokenizer()(TEXT, return_tensors="pt")["input_ids"]
    effects = analysis.head_effects(models.load(network, tiny_tokenizer()), TEXT, "LABEL_0", "LABEL_1")
    with torch.no_grad():
        before = network(ids).logits[0]
        network.transformer.h[0].attn.c_proj.weight[8:16] = 0
        change = network(ids).logits[0] - before
    assert effects["effect"][1] == pytest.approx(float(change[0] - change[1]), abs=1e-4) and change.abs().max() > 1e-2


def test_a_folder_loads_and_a_pickle_a_missing_part_or_remote_code_does_not(tmp_path):
    tiny("bert", transformers.AutoModelForMaskedLM).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="no tokenizer files"):
        models.load(tmp_path)
    tiny_tokenizer().save_pretrained(tmp_path)
    assert models.load(tmp_path).card.task == "fill_mask"

    config, weights = tmp_path / "config.json", tmp_path / "model.safetensors"
    original = config.read_text()
    for old, new, message in [
        ('"num_hidden_layers": 2', '"num_hidden_layers": 3', "would be random"),
        ('"num_hidden_layers": 2', '"num_hidden_layers": 1000000', "200 layers"),
        ('"vocab_size": 16', '"vocab_size": 100000000', "as float32, and the limit is 800 MB"),
        ('"model_type": "bert"', '"model_type": "mine", "auto_map": {"AutoModel": "x.Y"}', "never run"),
    ]:
        config.write_text(original.replace(old, new))
        with pytest.raises(InputError, match=message):
            models.load(tmp_path)
    config.write_text(original.replace("BertForMaskedLM", "BertForSequenceClassification"))
    assert models.load(tmp_path).card.task is None, "its classifier would be random"

    weights.write_bytes(weights.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        models.load(tmp_path)
    weights.rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="pickles"):
        models.load(tmp_path)


def test_a_device_that_is_not_there_is_named():
    with pytest.raises(InputError, match="cuda:99"):
        models.load(tiny("bert"), tiny_tokenizer(), device="cuda:99")
