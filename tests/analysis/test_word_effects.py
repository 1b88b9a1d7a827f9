"""Word effects and their trial, against plain transformers and the published method."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from attention_core import analysis, models
from attention_core.analysis.words.token_effects import METHODS
from attention_core.errors import InputError, TooLongError
from attention_core.models.catalogue import CATALOGUE, SST2
from attention_core.settings import SAMPLES
from tests.analysis.test_predictions import pair_tokenizer, tiny_vit, with_head

TEXT, MASK = "a b c d e", 4


def loaded(network):
    return models.load(network, pair_tokenizer())


def inputs(*texts):
    return dict(pair_tokenizer()(*texts, return_tensors="pt"))


def margin(logits, original):
    first, second = original.argsort(descending=True)[:2]
    return logits[..., first] - logits[..., second]


def effects(model, method, text=TEXT, **options):
    return analysis.token_effects(model, text, method, **options)["effect"].to_numpy()


def test_the_sentiment_example(load):
    def by_label(method):
        table = analysis.token_effects(load(SST2), CATALOGUE[SST2].text, method)
        assert table.attrs["score"] == pytest.approx(8.469, abs=1e-3)
        return table[~table["special"]].sort_values("effect", ascending=False)[["label", "effect"]].to_numpy().tolist()

    def near(value, within):
        return pytest.approx(value, abs=within)

    first, second, *others = by_label("occlusion")
    assert [first, second] == [["wonderful", near(12.70, 0.005)], ["but", near(4.605, 0.001)]]
    assert max(effect for _, effect in others) < 0.3
    assert by_label("relevance")[:2] == [["wonderful", near(0.044, 5e-4)], ["was", near(0.012, 5e-4)]]
    assert by_label("attention")[:2] == [["wonderful", near(0.170, 5e-4)], [",", near(0.129, 5e-4)]]
    assert by_label("rollout")[0][0] == "."
    found = analysis.token_effects(load(SST2), CATALOGUE[SST2].text, "integrated_gradients")
    assert found["effect"].sum() == pytest.approx(found.attrs["change"], rel=0.02)
    assert found.attrs["steps"] < 64, "an even rule needs 128 here"


SCORES = {
    "class": ("SequenceClassification", {"num_labels": 3}, lambda out, own: margin(out.logits[0], own.logits[0])),
    "reranker": ("SequenceClassification", {"num_labels": 1}, lambda out, own: out.logits[0, 0]),
    "labels": (
        "SequenceClassification",
        {"num_labels": 3, "problem_type": "multi_label_classification"},
        lambda out, own: out.logits[0, own.logits.argmax()],
    ),
    "tag": ("TokenClassification", {"num_labels": 3}, lambda out, own: margin(out.logits[0, 2], own.logits[0, 2])),
}


@pytest.mark.parametrize("kind", SCORES)
def test_occlusion_of_a_pair_masks_one_token_at_a_time(kind):
    head, settings, score = SCORES[kind]
    network, given = with_head(head, **settings), inputs("a b", "c d e")
    own, expected = network(**given), np.zeros(8)
    for position in (1, 2, 4, 5, 6):
        ids = given["input_ids"].index_fill(1, torch.tensor(position), MASK)
        expected[position] = (score(own, own) - score(network(**given | {"input_ids": ids}), own)).item()
    found = effects(loaded(network), "occlusion", "a b", pair="c d e", position=2 if kind == "tag" else None)
    assert found == pytest.approx(expected, abs=1e-4)


def test_a_classifier_that_averages_over_the_text_keeps_every_position():
    network, given = with_head("SequenceClassification", "modernbert", classifier_pooling="mean"), inputs(TEXT)
    own = network(**given).logits[0]
    masked = network(given["input_ids"].index_fill(1, torch.tensor(2), MASK)).logits[0]
    expected = (margin(own, own) - margin(masked, own)).item()
    assert effects(loaded(network), "occlusion")[2] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("family", ["bert", "albert", "distilbert", "modernbert"])
def test_relevance_follows_the_papers_recurrence(family):
    network = with_head("SequenceClassification", family)
    output = network(**inputs(TEXT), output_attentions=True)
    gradients = torch.autograd.grad(margin(output.logits[0], output.logits[0]), output.attentions)
    relevance = torch.eye(7)
    for weights, gradient in zip(output.attentions, gradients, strict=True):
        relevance = relevance + (weights * gradient).relu()[0].mean(0) @ relevance
    assert effects(loaded(network), "relevance") == pytest.approx((relevance - torch.eye(7))[0].tolist(), abs=1e-4)


@pytest.mark.parametrize(
    ("head", "family", "text", "pair"),
    [
        ("SequenceClassification", "roberta", TEXT, None),
        ("SequenceClassification", "deberta-v2", TEXT, None),
        ("MaskedLM", "bert", "a b <mask> d", None),
        ("CausalLM", "gpt2", TEXT, None),
        ("CausalLM", "gemma2", TEXT, None),
        ("QuestionAnswering", "bert", "a b", "c d e"),
    ],
)
def test_integrated_gradients_add_up_to_the_change_in_the_score(head, family, text, pair):
    model = loaded(with_head(head, family))
    table = analysis.token_effects(model, text, "integrated_gradients", pair=pair, steps=128)
    own = analysis.predict(model, text, pair=pair)
    assert abs(table.attrs["change"]) > 0.01
    assert table["effect"].sum() == pytest.approx(table.attrs["change"], abs=2e-3)
    assert table.attrs["gap"] == pytest.approx(table["effect"].sum() - table.attrs["change"])
    adaptive = effects(model, "integrated_gradients", text, pair=pair)
    assert adaptive == pytest.approx(table["effect"], abs=0.03 * table["effect"].abs().sum())
    if head == "CausalLM":
        blank = analysis.predict(model, " ".join(["<mask>"] * 5))
        change = own.log_probabilities[own.top[0].id] - blank.log_probabilities[own.top[0].id]
        assert table.attrs["change"] == pytest.approx(change, abs=1e-4)


def test_a_model_with_no_mask_token_uses_the_average_of_its_vocabulary():
    network, tokenizer = with_head("CausalLM", "gemma"), pair_tokenizer()
    tokenizer.mask_token = None
    embed, ids = network.get_input_embeddings(), inputs(TEXT)["input_ids"]
    own, faded = network(ids).logits[0, -1].log_softmax(-1), embed(ids).detach()
    faded[0, 3] = embed(torch.arange(16)).mean(0)
    expected = own.max() - network(inputs_embeds=faded).logits[0, -1].log_softmax(-1)[own.argmax()]
    assert effects(models.load(network, tokenizer), "occlusion")[3] == pytest.approx(expected.item(), abs=1e-4)


def test_a_pictures_patches_are_explained():
    network, processor = tiny_vit()
    model, picture = models.load(network, processor), SAMPLES / "billiards.jpg"
    pixels = model.encode(picture).tensors["pixel_values"]
    own, hidden = network(pixels).logits[0], pixels.clone()
    hidden[..., 8:16, 16:24] = 0
    expected = margin(own, own) - margin(network(hidden).logits[0], own)
    assert effects(model, "occlusion", picture)[1 + 1 * 4 + 2] == pytest.approx(expected.item(), abs=1e-4)
    assert effects(model, "relevance", picture).min() >= 0 < effects(model, "relevance", picture).max()


@pytest.mark.parametrize("method", METHODS)
def test_a_model_is_freed_after_it_has_explained_something(method):
    model = loaded(with_head("SequenceClassification"))
    weights = [weakref.ref(each) for each in model.network.parameters()]
    effects(model, method, steps=4)
    del model
    gc.collect()
    assert not any(each() is not None for each in weights)


def test_gradients_touch_neither_the_weights_nor_another_threads_run():
    network = with_head("SequenceClassification")
    model, weights = loaded(network), [each.clone() for each in network.parameters()]
    work = [
        *(lambda method=method: effects(model, method, steps=8) for method in METHODS),
        lambda: effects(model, "relevance", "g f e"),
        lambda: analysis.predict(model, "c c d", [analysis.Ablate([(0, 1)])]).logits,
        lambda: model.run("b a").weights(1, 0),
        lambda: np.array(analysis.pruning_curve(model, [{"text": TEXT, "label": 0}] * 2).attrs["importance"]),
    ]
    alone = [each() for each in work]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda each: each(), work * 6))
    for found, expected in zip(together, alone * 6, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)
    assert all(each.grad is None for each in [*network.parameters(), *model.network.parameters()])
    assert all(map(torch.equal, network.parameters(), weights))
    assert all(each.requires_grad for each in network.parameters()), "the caller's model can still be trained"


def test_a_text_whose_gradient_would_not_fit_is_refused_with_the_limit(configure):
    model, text = loaded(with_head("SequenceClassification")), "a " * 300
    configure(memory_mb=610)
    with pytest.raises(TooLongError, match="memory budget") as refusal:
        effects(model, "relevance", text)
    assert len(effects(model, "relevance", text, max_tokens=refusal.value.limit)) == refusal.value.limit
    assert len(effects(model, "attention", text)) == 302


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "lime"}, "no method"),
        ({"target": "happy"}, "not one of the classes"),
        ({"target": 0, "versus": 0}, "always 0"),
        ({"position": 1}, "takes no position"),
        ({"method": "integrated_gradients", "steps": 10**6}, "limit is 256"),
    ],
)
def test_bad_arguments_are_named(options, words):
    with pytest.raises(InputError, match=words):
        analysis.token_effects(loaded(with_head("SequenceClassification")), TEXT, **options)


def test_the_trial_masks_what_a_method_ranks_highest():
    network, texts = with_head("SequenceClassification"), ["a b c d e", "g f e d c b a b c d"]
    model, falls = loaded(network), []
    for text in texts:
        given, ranked = inputs(text), 1 + np.argsort(-effects(model, "rollout", text)[1:-1])
        ids = given["input_ids"].index_fill(1, torch.tensor(ranked[: round(0.4 * len(ranked))]), MASK)
        own = network(**given).logits[0]
        falls.append((margin(own, own) - margin(network(**given | {"input_ids": ids}).logits[0], own)).item())
    table = analysis.masking_trial(model, [*texts, "a " * 600], ["rollout"], shares=[0.4])
    assert table["method"].tolist() == ["rollout", "random"]
    assert table["fall"][0] == pytest.approx(np.mean(falls), abs=1e-4)
    assert [each.line for each in table.attrs["skipped"]] == [3]
    assert analysis.masking_trial(model, texts[0], shares=[0.4])["fall"][1] == pytest.approx(falls[0], abs=1e-4)


def test_the_trial_on_a_hundred_reviews(load, sst2):
    methods = ["occlusion", "relevance", "attention", "rollout"]
    table = analysis.masking_trial(load(SST2), sst2.head(100), methods, shares=[0.2])
    print(table)
    assert table["fall"][:4].tolist() == pytest.approx([6.39, 5.61, 3.41, 2.79], abs=0.01)
    assert table["flipped"][:4].tolist() == pytest.approx([0.46, 0.39, 0.21, 0.17])
    assert 0 < table["fall"][4] < table["fall"][:4].min(), "a random order does some harm, and less than any method"
