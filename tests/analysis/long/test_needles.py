"""Needles, retrieval heads and the budget curve: against plain weights, and known values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from attention_core import analysis
from attention_core.analysis import Ablate, Evict, Needle
from attention_core.analysis.long.haystack import hide
from attention_core.models.catalogue import SMOL
from attention_core.server import sizes
from tests.analysis.long.writers import ids_of, letters, masked, writer

LETTERS = Needle("g f e d", "g", "e d")


def test_retrieval_scores_and_recall_are_read_from_plain_weights():
    (network, model), options = writer(), {"needle": LETTERS, "haystack": letters(30).replace("g", "a")}
    trials = hide(model, [40], [0, 0.5, 1], LETTERS, options["haystack"], 0)
    assert [trial.sources for trial in trials] == [range(2, 4), range(22, 24), range(42, 44)]
    hits, chances = [], []
    for trial in trials:
        ids = [*trial.prompt, *trial.opening, *trial.wanted]
        assert [ids[at] for at in trial.sources] == ids[-2:] == ids_of("e d")
        scores, weights = masked(network, ids, len(ids) - 2)
        hits.append((weights.argmax(-1) == list(trial.sources)).mean(-1))
        chances.append(np.exp(scores.sum()))
    found = analysis.retrieval_heads(model, length=40, depths=[0, 0.5, 1], **options)
    assert_allclose(found["score"], np.mean(hits, axis=0).ravel())
    assert_allclose(analysis.needle_recall(model, [40], [0, 0.5, 1], **options)["probability"], chances, rtol=1e-3)
    test = analysis.retrieval_test(model, [(1, 1)], length=40, depths=[0.5], **options).set_index("off")["probability"]
    ablated = analysis.score(model, [*trials[1].prompt, *trials[1].opening], trials[1].wanted, None, [Ablate([(1, 1)])])
    assert [test["none"], test["chosen"]] == pytest.approx([chances[1], np.exp(ablated)], rel=1e-3)
    assert test.nunique() == 3


def test_the_budget_curve_is_made_of_the_public_calls():
    model, text = writer()[1], letters(40)
    curve = analysis.budget_curve(model, [8], ["h2o"], length=40, needles=2, needle=LETTERS, haystack=text)
    assert curve["policy"].tolist() == ["full", "h2o"]
    expected = [analysis.perplexity(model, text, each) for each in ([], [Evict("h2o", 8)])]
    assert_allclose(curve["perplexity"], expected, rtol=1e-3)
    found = analysis.needle_recall(model, [40], [0.25, 0.75], [Evict("h2o", 8)], needle=LETTERS, haystack=text)
    assert curve["recall"][1] == found["recalled"].mean()
    assert curve["megabytes"][1] == pytest.approx(8 * 2 * 2 * 2 * 8 * 4 / 1e6)  # layers, K and V, shared heads, width
    assert curve["saved"].tolist() == pytest.approx([0, 1 - 8 / 45])


def test_a_few_heads_fetch_the_needle(load):
    model, options = load(SMOL), {"length": 100, "depths": [0.25, 0.7]}
    scores = analysis.retrieval_heads(model, **options)
    assert scores.attrs["recall"] == 1
    assert scores.set_index(["layer", "head"])["score"][18, 6] == 1
    assert 5 <= len(analysis.best_heads(scores)) <= 27
    test = analysis.retrieval_test(model, analysis.best_heads(scores, 5), **options)
    assert test.groupby("off")["recalled"].mean().to_dict() == {"none": 1, "chosen": 0, "random": 1}


def test_the_pages_grid_of_needles_opens_without_a_click(load):
    model = load(SMOL)
    assert sizes.seconds_of_job(analysis.needle_recall.__wrapped__(model), model.card) < sizes.SECONDS_UNASKED
