"""Labelled sets: reading them, marking a classifier on them, and pruning by them."""

import numpy as np
import pytest
import torch

from attention_core import analysis, models
from attention_core.analysis.labelled.labels import guess_classes
from attention_core.analysis.labelled.pruning import Pruning
from attention_core.analysis.labelled.removal_script import removal_source
from attention_core.errors import InputError
from attention_core.models.catalogue import SST2
from tests.analysis.test_predictions import pair_tokenizer, saved_and_loaded, with_head

random = np.random.default_rng(0)
ROWS = [
    {"text": " ".join(random.choice(list("abcdefg"), 2 + i % 4)), "pair": "a g" if i % 3 else None, "label": i % 3}
    for i in range(15)
]


def inputs(row):
    return pair_tokenizer()(row["text"], row["pair"], return_tensors="pt")


@pytest.fixture(scope="module")
def classifier():
    network = with_head("SequenceClassification", id2label={0: "bad", 1: "fair", 2: "good"})
    return network, models.load(network, pair_tokenizer())


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.tsv", "so , so , so dull\t0\nwarm , and very funny\t1\n", {"text": "so , so , so dull", "label": "0"}),
        (
            "a.csv",
            "id,sentiment,review\n7,pos,Fine work here.\n8,neg,Not so fine.\n",
            {"text": "Fine work here.", "label": "pos"},
        ),
        (
            "a.csv",
            "premise;hypothesis;label\nA cat.;It is a rather large animal.;2\nNo.;It is not at all so.;\n",
            {"text": "A cat.", "pair": "It is a rather large animal.", "label": "2"},
        ),
        ("a.txt", "One line.\nAnother.\n", {"text": "One line."}),
    ],
)
def test_a_labelled_files_columns_are_found(name, content, expected):
    table = analysis.read_labelled(name, content.encode())
    assert (len(table), table.iloc[0].to_dict()) == (2, expected)


@pytest.mark.parametrize(
    ("labels", "classes", "expected"),
    [
        (["positive", "0"], ["NEGATIVE", "POSITIVE"], [1, 0]),
        (["1", "2"], ["NEGATIVE", "POSITIVE"], [None, None]),
        (["-1", "1"], ["NEGATIVE", "POSITIVE"], [None, None]),
        (["1", "2"], ["bad", "fair", "good"], [None, None]),
        (["1", "2"], ["1", "2", "3"], [0, 1]),
        (["spam"], ["LABEL_0", "LABEL_1"], [None]),
    ],
)
def test_a_label_is_guessed_only_where_it_is_clear(labels, classes, expected):
    assert list(guess_classes(labels, classes).values()) == expected


def test_accuracy_confusion_and_errors(classifier):
    network, model = classifier
    chances = torch.cat([network(**inputs(row)).logits for row in ROWS]).softmax(-1).detach()
    labels, predicted = np.array([row["label"] for row in ROWS]), chances.argmax(-1).numpy()
    marked = analysis.evaluate(model, [*ROWS, {"text": "a"}, {"text": "a " * 600, "label": 1.0}])
    assert marked.accuracy == np.mean(labels == predicted)
    assert marked.confusion.to_numpy().tolist() == [
        [sum((labels == i) & (predicted == j)) for j in range(3)] for i in range(3)
    ]
    surest = sorted(chances.amax(-1)[labels != predicted].tolist(), reverse=True)
    assert marked.errors["probability"].tolist() == pytest.approx(surest, abs=1e-5)
    assert [each.line for each in marked.skipped] == [16, 17]


def test_unclear_labels_are_asked_about(classifier):
    rows = [row | {"label": "xyz"[row["label"]]} for row in ROWS]
    with pytest.raises(InputError, match=r"x \| y \| z.*bad \| fair \| good"):
        analysis.evaluate(classifier[1], rows)
    told = analysis.evaluate(classifier[1], rows, labels={"x": "bad", "y": 1, "z": "GOOD"})
    assert told.accuracy == analysis.evaluate(classifier[1], ROWS).accuracy


def test_heads_are_ranked_on_some_rows_and_tested_on_the_others(classifier):
    network, model = classifier
    sums, gates = torch.zeros(2, 4), torch.ones(2, 4, requires_grad=True)
    hooks = [
        block.attention.output.dense.register_forward_pre_hook(lambda _, x, i=i: x[0] * gates[i].repeat_interleave(8))
        for i, block in enumerate(network.bert.encoder.layer)
    ]
    for row in ROWS[:6]:
        sums += torch.autograd.grad(network(**inputs(row), labels=torch.tensor([row["label"]])).loss, gates)[0].abs()
    importance, table = sums / sums.norm(dim=1, keepdim=True), analysis.pruning_curve(model, ROWS, removed=[2, 5])
    np.testing.assert_allclose(table.attrs["importance"], importance, atol=1e-4)
    assert table["heads"][2] == sorted(divmod(int(i), 4) for i in importance.flatten().argsort()[:5])
    assert table["order"].unique().tolist() == ["ranked", "random 1", "random 2", "random 3"]
    for point in table.itertuples():
        gates = torch.tensor([[(layer, head) not in point.heads for head in range(4)] for layer in range(2)])
        assert point.accuracy == np.mean([network(**inputs(row)).logits.argmax() == row["label"] for row in ROWS[6:]])
    for hook in hooks:
        hook.remove()


@pytest.mark.parametrize(("head", "family"), [("CausalLM", "gpt2"), ("CausalLM", "llama")])
def test_the_script_gives_the_perplexity_of_the_curve(head, family, tmp_path):
    model, texts = saved_and_loaded(with_head(head, family), tmp_path), ["a b c", "d e f g a"]
    point = analysis.pruning_curve(model, texts, removed=[3], random_orders=0).iloc[1]
    exec(removal_source(model, point["heads"]), script := {})
    ids = pair_tokenizer()(texts[1], return_tensors="pt")["input_ids"]
    assert point["perplexity"] == pytest.approx(script["network"](ids, labels=ids).loss.exp().item(), rel=1e-4)


def test_a_model_that_fills_blanks_is_pruned_on_plain_text():
    network = with_head("MaskedLM")
    table = analysis.pruning_curve(models.load(network, pair_tokenizer()), ["a b c", "d"], removed=[4])
    surprise = -network(torch.tensor([[1, 4, 2]])).logits[0, 1].log_softmax(-1)[8]
    assert table["perplexity"][0] == pytest.approx(surprise.exp().item(), rel=1e-4)


@pytest.mark.parametrize(("tolerance", "place"), [(0, 1), (0.02, 1), (0.05, 3), (0.5, 4)])
def test_the_tolerance_stops_at_the_first_step_that_costs_more(tolerance, place):
    values = np.array([[0.9, 0.91, 0.85, 0.9, 0.5]])
    assert Pruning("accuracy", None, None, range(5), values, 1, 1, False, ()).last_within(tolerance) == place


@pytest.mark.parametrize(
    ("rows", "words"),
    [(ROWS[:1], "none of the 1 is left"), (["a", "b"], "no labels"), ([{"text": "a"}, ROWS[0]], "too few")],
)
def test_a_set_that_cannot_prune_says_why(classifier, rows, words):
    with pytest.raises(InputError, match=words):
        analysis.pruning_curve(classifier[1], rows)


def test_pruning_the_sentiment_model(load, sst2):
    table = analysis.pruning_curve(load(SST2), sst2.head(500), removed=[29, 43, 58], random_orders=0)
    print(table)
    assert table["accuracy"].tolist() == pytest.approx([0.897, 0.877, 0.870, 0.857], abs=5e-4)
