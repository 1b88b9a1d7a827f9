"""Every kind of prediction, against transformers' own output."""

import gc
import pickle
import weakref

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from tokenizers import processors

from attention_core import analysis, models
from attention_core.errors import InputError
from attention_core.models.catalogue import DRINK
from attention_core.settings import SAMPLES
from tests.tiny_models import SIZES, image_processor_of, tiny, tiny_tokenizer


def pair_tokenizer():
    tokenizer = tiny_tokenizer()
    tokenizer.add_special_tokens({"cls_token": "<s>", "sep_token": "</s>"})
    tokenizer.backend_tokenizer.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 1))
    return tokenizer


def with_head(head, family="bert", **settings):
    config = tiny(family).config
    config.update(settings)
    torch.manual_seed(1)
    return getattr(transformers, f"AutoModelFor{head}").from_config(config, attn_implementation="eager").eval()


def saved_and_loaded(network, folder):
    network.save_pretrained(folder)
    pair_tokenizer().save_pretrained(folder)
    return models.load(folder)


def output_of(network, *texts):
    with torch.no_grad():
        return network(**pair_tokenizer()(*texts, return_tensors="pt"))


def test_a_reranker_gives_its_logit_for_a_pair(tmp_path):
    network = with_head("SequenceClassification", num_labels=1)
    found = analysis.predict(saved_and_loaded(network, tmp_path), "a b", pair="c d e")
    assert found.score == pytest.approx(output_of(network, "a b", "c d e").logits.item(), abs=1e-5)
    assert f"{found.score:.3f}" in repr(found)
    with pytest.raises(InputError, match="not a probability"):
        found.probability(found.top[0])


def test_several_labels_each_have_a_sigmoid(tmp_path):
    network = with_head("SequenceClassification", num_labels=3, problem_type="multi_label_classification")
    found = analysis.predict(saved_and_loaded(network, tmp_path), "a b c")
    expected = output_of(network, "a b c").logits[0].sigmoid().tolist()
    assert [found.probability(f"LABEL_{i}") for i in range(3)] == pytest.approx(expected, abs=1e-5)


def test_a_tagger_gives_each_token_a_class(tmp_path):
    network = with_head("TokenClassification", id2label={0: "O", 1: "B-PER", 2: "B-LOC"})
    model, expected = saved_and_loaded(network, tmp_path), output_of(network, "a b c d").logits[0].softmax(-1)
    found = analysis.predict(model, "a b c d")
    assert [tag.label for tag in found.tags] == [model.card.classes[i] for i in expected[1:-1].argmax(-1)]
    assert found.position == 1 + expected[1:-1, 1:].amax(-1).argmax()
    assert analysis.predict(model, "a b c d", position=3).probability("O") == pytest.approx(
        expected[3, 0].item(), abs=1e-5
    )
    effect = analysis.head_effects(model, "a b c d")["effect"][0]
    after = analysis.predict(model, "a b c d", [analysis.Ablate([(0, 0)])])
    assert effect == pytest.approx(np.log(after.probability(found.top[0]) / found.probability(found.top[0])), abs=1e-4)


def test_a_question_is_answered_by_the_best_span_of_the_passage(tmp_path):
    network, passage = with_head("QuestionAnswering"), "c d e f g"
    model, output = saved_and_loaded(network, tmp_path), output_of(network, "a b", passage)
    logits = {(i, j): output.start_logits[0, i] + output.end_logits[0, j] for i in range(4, 9) for j in range(i, 9)}
    first, last = max(logits, key=logits.get)
    found = analysis.predict(model, "a b", pair=passage)
    best = next(answer for answer in found.top if answer.id)
    assert best.label == " ".join(passage.split()[first - 4 : last - 3])
    assert found.logits[found.find("d e").id] == pytest.approx(logits[5, 6].item(), abs=1e-5)
    with pytest.raises(InputError, match="passage"):
        analysis.predict(model, "a b")


def tiny_vit():
    torch.manual_seed(0)
    config = transformers.ViTConfig(**SIZES, image_size=32, patch_size=8, num_labels=3)
    network = transformers.AutoModelForImageClassification.from_config(config, attn_implementation="eager")
    return network.eval(), image_processor_of("ViT")(size={"height": 32, "width": 32})


def test_a_vision_model_gives_the_pictures_class(tmp_path):
    network, processor = tiny_vit()
    for part in (network, processor):
        part.save_pretrained(tmp_path)
    expected = network(**processor(Image.open(SAMPLES / "billiards.jpg"), return_tensors="pt")).logits[0]
    found = analysis.predict(models.load(tmp_path), SAMPLES / "billiards.jpg")
    assert found.logits == pytest.approx(expected.tolist(), abs=1e-4)


def test_greedy_text_ignores_the_checkpoints_penalties():
    network = tiny("gpt2", transformers.AutoModelForCausalLM)
    ids = [5, 6, 7]
    for _ in range(8):
        ids.append(int(network(torch.tensor([ids])).logits[0, -1].argmax()))
    network.generation_config.update(
        repetition_penalty=5.0, no_repeat_ngram_size=1, suppress_tokens=ids[3:4], eos_token_id=None
    )
    assert list(models.load(network, tiny_tokenizer()).run("a b c", generate=8).stack().keys.ids) == ids


def test_a_probability_is_found_by_name(gpt2):
    found = analysis.predict(gpt2, DRINK)
    assert np.log(found.probability(" Mary") / found.probability("␣John")) == pytest.approx(2.006, abs=1e-3)
    assert found.probability(" coffee") == found.probability(gpt2.text.ids_of(" coffee")[0]) < 1e-2
    with pytest.raises(InputError, match="space"):
        found.probability("Mary")


def test_a_prediction_neither_keeps_the_network_nor_stops_a_pickle():
    model = models.load(tiny("gpt2", transformers.AutoModelForCausalLM), tiny_tokenizer())
    found, network = analysis.predict(model, "a b"), weakref.ref(model.network)
    del model
    gc.collect()
    assert network() is None
    assert pickle.loads(pickle.dumps(found)).probability(7) == found.probability("c")
