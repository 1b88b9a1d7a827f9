"""Tiny random checkpoints, saved and loaded as users do, against transformers' eager attention."""

import json
import sys

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from numpy.testing import assert_allclose
from PIL import Image

from attention_core import InputError, analysis, models
from attention_core.models import batches
from attention_core.models.checkpoints.parts import tower_in
from tests.tiny_models import (
    FULL,
    GROUPED,
    HYBRIDS,
    SHOW_WEIGHTS_ONLY,
    SIZES,
    WEIGHTS_ONLY,
    image_processor_of,
    tiny,
    tiny_tokenizer,
)
from tests.tiny_tokenizers import CORPUS, MOST_IDS, WRITERS

TEXT = CORPUS[0]
PHOTO = Image.fromarray(np.random.default_rng(0).integers(0, 256, (24, 24, 3), np.uint8))
WORDS = SIZES | {"vocab_size": MOST_IDS}
EYES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 32}
EYES |= {"image_size": 24, "patch_size": 8, "initializer_range": 0.3}
PICTURES = {
    "deit": ["[CLS]", "[DIST]"],
    "dinov2_with_registers": ["[CLS]", "[REG0]", "[REG1]"],
    "dinov3_vit": ["[CLS]", "[REG0]", "[REG1]"],
    "ijepa": [],
    "siglip_vision_model": [],
    "vit_mae": ["[CLS]"],
}
TOWERS = ["clip", "siglip"]
WRAPPERS = {
    "gemma3": {"text_config": WORDS | FULL["gemma3_text"], "vision_config": EYES, "mm_tokens_per_image": 1},
    "llava": {"text_config": WORDS | GROUPED | {"model_type": "llama"}, "vision_config": EYES},
    "qwen2_vl": {
        "text_config": WORDS | {"num_key_value_heads": 2, "rope_parameters": {"mrope_section": [2, 1, 1]}},
        "vision_config": {"depth": 1, "embed_dim": 32, "hidden_size": 32, "num_heads": 4},
    },
    "qwen3_5": {
        "text_config": WORDS | HYBRIDS["qwen3_5_text"],
        "vision_config": {"depth": 1, "hidden_size": 32, "num_heads": 4, "out_hidden_size": 32, "intermediate_size": 8},
    },
}


def built(family, auto_class=transformers.AutoModel, **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **json.loads(json.dumps(settings)))
    return auto_class.from_config(config, attn_implementation="eager").eval()


def saved(network, folder, family=None):
    network.save_pretrained(folder)
    WRITERS[family or network.config.model_type](folder)
    return folder


def image_processor():
    return image_processor_of("ViT")(size={"height": 24, "width": 24})


@torch.no_grad()
def assert_equals_eager(run, network, kind=None, atol=1e-5, **inputs):
    output = network(**inputs, output_attentions=True)
    expected = [layer for layer in output[f"{kind}_attentions" if kind else "attentions"] if layer is not None]
    assert max(layer.float().std() for layer in expected) > 0.01, "near-uniform weights would agree with anything"
    for layer, eager in zip(run.card.layers(kind), expected, strict=True):
        for head in range(eager.shape[1]):
            assert_allclose(run.weights(layer, head, kind), eager[0, head].float(), atol=atol)


def ids_of(tokens):
    return torch.tensor([tokens.ids])


@pytest.mark.filterwarnings("ignore:Recommended")
@pytest.mark.parametrize("family", FULL | WEIGHTS_ONLY | HYBRIDS)
def test_a_saved_folder_loads_with_its_own_kind_of_tokenizer(family, tmp_path):
    network = tiny(family, vocab_size=MOST_IDS)
    model = models.load(saved(network, tmp_path))
    run = model.run(TEXT, target="Dogs bark." if network.config.is_encoder_decoder else None)
    tokens = run.stack().keys

    assert list(tokens.ids) == transformers.AutoTokenizer.from_pretrained(tmp_path)(TEXT)["input_ids"]
    assert "because" in tokens.words and bool(model.card.limitation) == (family in SHOW_WEIGHTS_ONLY)
    if network.config.is_encoder_decoder:
        target = ids_of(run.stack("decoder").queries)
        assert_equals_eager(run, network, "cross", input_ids=ids_of(tokens), decoder_input_ids=target)
    else:
        assert_equals_eager(run, network, input_ids=ids_of(tokens))


def test_japanese_bert_loads_and_without_its_dictionary_names_the_extra(tmp_path, monkeypatch):
    tiny("bert").save_pretrained(tmp_path)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "猫", "が", "座っ", "た"]
    (tmp_path / "vocab.txt").write_text("\n".join(words), encoding="utf-8")
    splitter = {"word_tokenizer_type": "mecab", "mecab_kwargs": {"mecab_dic": "unidic_lite"}}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertJapaneseTokenizer"} | splitter))
    assert models.load(tmp_path).run("猫が座った").labels[1:-1] == words[5:]
    for package in ("unidic_lite", "fugashi"):
        monkeypatch.setitem(sys.modules, package, None)
        with pytest.raises(InputError, match=r"attention-lab\[japanese\]"):
            models.load(tmp_path)


def test_a_protein_keeps_its_case_where_the_tokenizer_has_small_letters(tmp_path):
    built("esm", **SIZES | {"pad_token_id": 1, "mask_token_id": 4}).save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("<cls>\n<pad>\n<eos>\n<unk>\n<mask>\nMd\nEv\nV#\nMa")
    model = models.load(tmp_path)
    assert model.run(">mine\nMdEv\nV#").labels[1:-1] == ["Md1", "Ev2", "V#3"]
    with pytest.raises(InputError, match="Case matters"):
        model.run("MDEV")


@pytest.mark.parametrize("family", PICTURES)
def test_patches_are_under_their_own_labels(family, tmp_path):
    network = built(family, **EYES, num_register_tokens=2 * ("[REG0]" in PICTURES[family]))
    network.save_pretrained(tmp_path)
    image_processor().save_pretrained(tmp_path)
    if family == "dinov3_vit":
        file = tmp_path / "preprocessor_config.json"
        file.write_text(file.read_text().replace('"ViTImageProcessor', '"DINOv3ViTImageProcessor'))
    run = models.load(tmp_path).run(PHOTO)

    assert run.labels == PICTURES[family] + [f"patch {row},{column}" for row, column in np.ndindex(3, 3)]
    inputs = dict(image_processor()(PHOTO, return_tensors="pt"))
    if family == "vit_mae":
        network.config.mask_ratio, inputs["noise"] = 0.0, torch.arange(9.0)[None]
    assert_equals_eager(run, network, **inputs)


def test_a_model_whose_patches_are_out_of_order_or_followed_by_more_is_refused():
    backwards = built("vit", **EYES)
    backwards.embeddings.register_forward_hook(lambda module, inputs, output: output.flip(1))
    for network in (backwards, built("yolos", **EYES | {"image_size": [24, 24]}, num_detection_tokens=2)):
        with pytest.raises(InputError, match=r"(vit|yolos) model, which is not supported: its tokens"):
            models.load(network, image_processor())


@pytest.mark.parametrize("family", TOWERS)
def test_both_towers_open(family, tmp_path):
    sharp = {"initializer_factor": 3.0}
    network = built(family, text_config=WORDS | sharp | {"max_position_embeddings": 32}, vision_config=EYES | sharp)
    image_processor().save_pretrained(saved(network, tmp_path))
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    padding = {"padding": "max_length", "max_length": 32} if family == "siglip" else {}
    ids = tokenizer("the cat sat", return_tensors="pt", **padding)["input_ids"]
    words, eyes = tower_in(network, "text"), tower_in(network, "image")

    for model in (
        models.load(tmp_path, tower="text"),
        models.load(f"{tmp_path}#text"),
        models.load(network, tokenizer),
    ):
        run = model.run("the cat sat")
        assert_equals_eager(run, words, input_ids=ids)
        assert model.card.causal == (family == "clip") and "cat" in run.stack().keys.words
    for model in (models.load(tmp_path), models.load(network, image_processor())):
        assert_equals_eager(model.run(PHOTO), eyes, **image_processor()(PHOTO, return_tensors="pt"))
    with pytest.raises(InputError, match='tower="text"'):
        model.run("the cat sat")
    with pytest.raises(InputError, match="no towers"):
        models.load(tiny("bert"), tiny_tokenizer(), tower="text")


@pytest.mark.parametrize("family", WRAPPERS)
def test_the_text_model_inside_a_wrapper_predicts_as_the_whole_does(family, tmp_path):
    network = built(family, transformers.AutoModelForImageTextToText, **WRAPPERS[family])
    model = models.load(saved(network, tmp_path))
    run = model.run(TEXT)
    ids = ids_of(run.stack().keys)

    assert_equals_eager(run, network, input_ids=ids)
    expected = network(input_ids=ids).logits[0, -1].log_softmax(-1).detach()
    assert_allclose(analysis.predict(model, TEXT).log_probabilities, expected, atol=1e-4)
    assert model.run(TEXT, generate=2).stack().keys.ids[ids.shape[1]] == expected.argmax()
    assert len(analysis.head_effects(model, TEXT)) == 8


def test_a_saved_t5_encoder_is_one_stack(tmp_path):
    network = tiny("t5", transformers.AutoModelForTextEncoding, vocab_size=MOST_IDS, is_encoder_decoder=False)
    run = models.load(saved(network, tmp_path)).run(TEXT)
    assert_equals_eager(run, network, input_ids=ids_of(run.stack().keys))


def test_an_encoder_decoder_classifier_reads_its_input_twice_and_writes_nothing(tmp_path):
    network = tiny("bart", transformers.AutoModelForSequenceClassification, vocab_size=MOST_IDS, num_labels=3)
    run = models.load(saved(network, tmp_path)).run(TEXT, "Dogs bark.")
    ids = ids_of(run.stack().keys)
    assert_equals_eager(run, network, "cross", input_ids=ids)
    assert not run.written and f"LABEL_{network(ids).logits.argmax()}" in run.notes[0]


@pytest.mark.parametrize("family", ["convbert", "bert"])
def test_a_text_has_the_same_weights_in_a_padded_batch(family):
    model, texts = models.load(tiny(family), tiny_tokenizer()), ["a b c", "g f e d c b a"]
    layers = []
    members = [np.eye(3), np.eye(7)]
    batches.watch_words(model, [model.encode(text) for text in texts], members, lambda _, seen: layers.append(seen))
    for layer, seen in enumerate(layers):
        assert_allclose(seen[0, 1, :3, :3], model.run(texts[0]).weights(layer, 1), atol=1e-5)
    assert len(layers) == 2 and model._ignores_padding == (family == "bert")


def save_adapter(folder, base, tensors, **settings):
    folder.mkdir()
    config = {"peft_type": "LORA", "base_model_name_or_path": str(base), "r": 2, "lora_alpha": 3} | settings
    (folder / "adapter_config.json").write_text(json.dumps(config))
    named = {f"base_model.model.{name}": tensor for name, tensor in tensors.items()}
    safetensors.torch.save_file(named, folder / "adapter_model.safetensors")
    return folder


@pytest.mark.parametrize(
    ("family", "path", "outputs", "scale"),
    [("llama", "model.layers.0.self_attn.q_proj", 32, 3 / 2), ("gpt2", "transformer.h.0.attn.c_attn", 96, 3 / 2**0.5)],
)
def test_an_adapter_acts_as_its_side_branch_would(family, path, outputs, scale, tmp_path):
    network = tiny(family, transformers.AutoModelForCausalLM, vocab_size=MOST_IDS)
    base, down, up = saved(network, tmp_path / "base"), torch.randn(2, 32) / 4, torch.randn(outputs, 2) / 4
    tensors = {f"{path}.lora_A.weight": down, f"{path}.lora_B.weight": up}
    run = models.load(save_adapter(tmp_path / "mine", base, tensors, use_rslora=family == "gpt2")).run(TEXT)

    assert np.abs(run.weights(0, 0) - models.load(base).run(TEXT).weights(0, 0)).max() > 0.05
    network.get_submodule(path).register_forward_hook(lambda _, x, y: y + scale * x[0] @ down.T @ up.T)
    assert_equals_eager(run, network, input_ids=ids_of(run.stack().keys))


def test_an_adapter_on_the_embedding_with_a_bias_and_added_tokens(tmp_path):
    network, path = (
        tiny("llama", transformers.AutoModelForCausalLM, vocab_size=MOST_IDS),
        "model.layers.0.self_attn.q_proj",
    )
    base = saved(network, tmp_path / "base")
    network.resize_token_embeddings(MOST_IDS + 2)
    down, up, bias, rows = torch.randn(2, 32) / 4, torch.randn(32, 2) / 4, torch.randn(32), torch.randn(2, MOST_IDS + 2)
    tensors = {f"{path}.lora_A.weight": down, f"{path}.lora_B.weight": up, f"{path}.lora_B.bias": bias}
    tensors |= {"model.embed_tokens.lora_embedding_A": rows, "model.embed_tokens.lora_embedding_B": up.clone()}
    tensors |= {
        "model.embed_tokens.base_layer.weight": network.model.embed_tokens.weight,
        "lm_head.weight": network.lm_head.weight,
        "lm_head.modules_to_save.weight": network.lm_head.weight.clone(),
        "lm_head.original_module.weight": torch.zeros_like(network.lm_head.weight),
    }
    model = models.load(save_adapter(tmp_path / "mine", base, tensors, lora_bias=True))
    network.get_submodule(path).register_forward_hook(lambda _, x, y: y + 3 / 2 * (x[0] @ down.T @ up.T + bias))
    network.model.embed_tokens.register_forward_hook(lambda _, x, y: y + 3 / 2 * rows.T[x[0]] @ up.T)
    run = model.run([5, MOST_IDS + 1, 7, 9])
    assert_equals_eager(run, network, input_ids=ids_of(run.stack().keys))


def test_an_adapter_with_no_task_is_known_by_its_class(tmp_path):
    base = saved(tiny("bert", vocab_size=MOST_IDS), tmp_path / "base")
    head = {"classifier.weight": torch.zeros(3, 32), "classifier.bias": torch.tensor([0.0, 2.0, 1.0])}
    mapping = {"base_model_class": "BertForSequenceClassification", "parent_library": "never.imported"}
    model = models.load(save_adapter(tmp_path / "mine", base, head, auto_mapping=mapping))
    assert_allclose(analysis.predict(model, TEXT).logits, head["classifier.bias"], atol=1e-5)


def test_a_classifier_that_peft_trained_in_memory_counts_as_trained():
    network = tiny("bert", transformers.AutoModelForSequenceClassification, architectures=["BertForMaskedLM"])
    wrapper = torch.nn.Module()
    wrapper.config, wrapper.get_base_model = network.config, lambda: network
    assert models.load(wrapper, tiny_tokenizer()).card.task is None
    wrapper.modules_to_save = {"classifier"}
    assert models.load(wrapper, tiny_tokenizer()).card.task == "classify"


def test_an_adapter_brings_its_classifier_and_other_kinds_are_named(tmp_path):
    base = saved(tiny("bert", vocab_size=MOST_IDS), tmp_path / "base")
    head = {"classifier.weight": torch.zeros(3, 32), "classifier.bias": torch.tensor([0.0, 2.0, 1.0])}
    model = models.load(save_adapter(tmp_path / "mine", base, head, task_type="SEQ_CLS"))
    assert_allclose(analysis.predict(model, TEXT).log_probabilities, head["classifier.bias"].log_softmax(0), atol=1e-5)
    for name, base_name, tensors, settings, message in [
        ("dora", base, head, {"use_dora": True}, "use_dora.*merge_and_unload"),
        ("prompt", base, head, {"peft_type": "PROMPT_TUNING"}, "PROMPT_TUNING"),
        ("other", base, {"layers.9.q.lora_A.weight": torch.zeros(2, 2)}, {}, "does not fit"),
        ("lost", tmp_path / "gone", head, {}, "cannot be found"),
    ]:
        with pytest.raises(InputError, match=message):
            models.load(save_adapter(tmp_path / name, base_name, tensors, **settings))


@pytest.mark.parametrize("family", ["bert", "gemma2", "gpt2", "lfm2", "llama", "mpnet", "t5"])
def test_bfloat16_is_close_to_float32_and_says_so(family, tmp_path):
    saved(tiny(family, vocab_size=MOST_IDS, initializer_range=0.15), tmp_path)
    exact, half = models.load(tmp_path), models.load(tmp_path, dtype=torch.bfloat16)
    options = {"target": "Dogs bark."} if family == "t5" else {}
    run, expected = half.run(TEXT, **options), exact.run(TEXT, **options)

    assert half.network.dtype == torch.bfloat16 and half.card.limitation == exact.card.limitation
    errors = [np.abs(run.weights(*head) - expected.weights(*head)).max() for head in half.card.heads()]
    assert 0 < max(errors) < 0.05
    assert repr(run).endswith("in bfloat16>") and "bfloat16" in run.notes[0] and not expected.card.precision_suffix


def test_in_bfloat16_a_model_predicts_and_a_wrong_attention_is_still_caught(monkeypatch):
    network, text = tiny("llama", transformers.AutoModelForCausalLM, initializer_range=0.15), "a b c d e f g a b"
    half, exact = (models.load(network, tiny_tokenizer(), dtype=dtype) for dtype in ("bfloat16", "float32"))
    for estimate in (False, True):
        effects = [analysis.head_effects(model, text, "b", estimate=estimate)["effect"] for model in (half, exact)]
        assert_allclose(*effects, atol=0.05)
    assert effects[1].abs().max() > 0.15 and half.run(text, generate=2).written == exact.run(text, generate=2).written
    for method in ("occlusion", "relevance", "integrated_gradients"):
        found = [analysis.token_effects(model, text, method, target="b", steps=8)["effect"] for model in (half, exact)]
        assert_allclose(*found, atol=0.15 * found[1].abs().max())
    curves = [analysis.pruning_curve(model, [text, "g f e d", "b a c"], removed=[0]) for model in (half, exact)]
    assert_allclose(*(curve["perplexity"] for curve in curves), rtol=0.05)
    with pytest.raises(InputError, match="Use float32"):
        analysis.composition(half)
    with pytest.raises(InputError, match="float32 or bfloat16"):
        models.load(network, tiny_tokenizer(), dtype="int8")

    llama = transformers.models.llama.modeling_llama
    own = llama.eager_attention_forward
    monkeypatch.setattr(llama, "eager_attention_forward", lambda *given, scaling, **rest: own(*given, 0.25, **rest))
    assert "not reproduced" in models.load(network, tiny_tokenizer(), dtype="bfloat16").card.limitation
