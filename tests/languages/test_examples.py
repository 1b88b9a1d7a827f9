"""What the Japanese examples promise of multilingual BERT."""

import pytest

from attention_core import analysis, languages

EXAMPLES = languages.examples("ja")


@pytest.fixture(scope="module")
def model(load):
    return load("google-bert/bert-base-multilingual-cased")


def test_the_object_particle_looks_at_its_verb_in_either_word_order(model):
    for example in EXAMPLES["inspect_heads"].values():
        run = model.run(example["text"])
        row = run.weights(example["layer"], example["head"])[example["token"]]
        assert (run.labels[example["token"]], run.labels[row.argmax()]) == ("を", "食") and row.max() > 0.6


def test_the_blanks_are_filled_rightly(model):
    for example, answer in zip(EXAMPLES["follow_sentence"].values(), "を東", strict=True):
        blank = model.run(example["text"]).labels.index("[MASK]")
        lens = analysis.logit_lens(model, example["text"]).query(f"layer == layer.max() and position == {blank}")
        assert lens["label"].iloc[0] == answer
