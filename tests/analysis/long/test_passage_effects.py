"""Passages: against an additive mask in plain transformers, and known values."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from attention_core import analysis
from attention_core.analysis import Stretch
from attention_core.models import Prompt
from attention_core.models.catalogue import SMOL
from attention_core.text.passages import spans_of
from tests.analysis.long.writers import ids_of, letters, masked, writer

PASSAGES = [
    "The garden shed stands behind the school. Its code is 1958, and the caretaker keeps the tools there.",
    "The library opens at nine and closes at six. Visitors may borrow four books at a time.",
    "The boathouse lies at the north end of the lake. Its code is 7342, and it holds twelve canoes.",
    "Lunch is served in the main hall. On Fridays there is fish, and on Mondays there is soup.",
]
BOATHOUSE = Prompt("\n\n".join([*PASSAGES, "What is the code of the boathouse?"]), chat=True)


@settings(max_examples=8)
@given(st.lists(st.integers(1, 24), min_size=1, max_size=4), st.integers(0, 3), st.integers(1, 12))
def test_blocking_a_passage_is_an_additive_mask(sizes, question, answer):
    network, model = writer()
    passages, target = [letters(size, seed) for seed, size in enumerate(sizes)], " " + letters(answer, 9)
    prompt = " ".join([*passages, letters(question)]).strip()
    ids, start, ends = ids_of(prompt + target), len(ids_of(prompt)), np.cumsum(sizes)
    clean, weights = masked(network, ids, start)
    use = analysis.passage_use(model, prompt, passages, target)
    assert_allclose(use.log_probabilities, clean, atol=1e-4)
    for index, span in enumerate(map(range, ends - sizes, ends)):
        assert_allclose(use.falls[index], clean - masked(network, ids, start, span)[0], atol=2e-4)
        assert_allclose(use.weights[:, :, index], weights[..., span].sum(-1), atol=1e-5)


def test_a_part_of_the_answer_and_the_models_own():
    model, passages = writer()[1], [letters(9, 1), letters(20, 2)]
    prompt = " ".join([*passages, "a"])
    use = analysis.passage_use(model, prompt, passages, count=5)
    assert use.answer == analysis.continuation(model, prompt, count=5)
    part = analysis.passage_effects(model, prompt, passages, Stretch(use.ids, 2, 4), heads=[(1, 3)])
    assert_allclose(part[["effect", "attention"]], use.effects(2, 4, [(1, 3)])[["effect", "attention"]], atol=1e-4)
    best = use.heads(1).iloc[0]
    assert best["weight"] == pytest.approx(use.weights[:, :, 1].mean(-1).max())


def test_equal_passages_are_taken_in_order():
    use = analysis.passage_use(writer()[1], "a b c a b d", ["a b", "a b", "c"], " e")
    assert use.positions == (range(2), range(3, 5), range(2, 3))


@pytest.mark.parametrize(
    ("text", "unit", "parts"),
    [
        (" a\nb\r\n \r\n\n\nc ", "passages", ["a\nb", "c"]),
        ('Dr. Li paid 3.50. "Why?" she asked.', "sentences", ["Dr. Li paid 3.50.", '"Why?" she asked.']),
        ("No!\n1. Go", "sentences", ["No!", "1. Go"]),
        ("猫が座った。「来た！」と言う。犬も", "sentences", ["猫が座った。", "「来た！」と言う。", "犬も"]),
        ("a\n\nb --- c\n-----\nd---", "marks", ["a\n\nb", "c", "d"]),
    ],
)
def test_a_text_is_cut(text, unit, parts):
    assert [text[start:end] for start, end in spans_of(text, unit)] == parts


def test_a_run_is_merged_into_passages_or_sentences(gpt2):
    run = gpt2.run("Dr. Li sat down. It rained.\n\nThe end came at last, after a long day.")
    weights = run.weights(4, 11)
    passages = analysis.head_map(run.merged("passages"), 4, 11, merge_words=True)
    assert passages.rows.labels == ("Dr. Li sat down. It rai…", "The end came at last, a…")
    assert passages.rows.positions == (range(12), range(12, 23))
    assert_allclose(passages.values[1], [weights[12:, :12].sum(1).mean(), weights[12:, 12:].sum(1).mean()], atol=1e-6)
    sentences = analysis.head_map(run.merged("sentences"), 4, 11, merge_words=True)
    assert sentences.rows.labels[:2] == ("Dr. Li sat down.", "It rained.")


def test_the_mean_of_all_heads_names_the_wrong_passage(load):
    use = analysis.passage_use(load(SMOL), BOATHOUSE, PASSAGES, "The code of the boathouse is 7342.")
    table = use.effects()
    assert (use.length, len(use.ids)) == (145, 14)
    assert table.attrs["score"] == pytest.approx(-2.171, abs=2e-3)
    assert_allclose(table["effect"], [-0.349, 0.043, 14.146, -0.176], atol=2e-3)
    assert_allclose(table["attention"], [0.116, 0.023, 0.111, 0.059], atol=1e-3)
    assert_allclose(use.effects(heads=[(18, 6)])["attention"], [0.085, 0.004, 0.334, 0.001], atol=1e-3)
