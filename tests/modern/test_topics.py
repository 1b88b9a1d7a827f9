"""What each topic's words claim is what its numbers do."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

from attention_core.experiments.modern import choosing, memory, sharing, steadiness
from attention_core.ui.screens.modern_attention.steady import REAL_SINK


@pytest.mark.parametrize("seed", [0, 42])
def test_folding_changes_nothing_and_only_a_narrow_latent_costs(seed):
    found = sharing.foldings(seed)
    for each in found.values():
        assert_allclose(each.folded.scaled, each.plain.scaled, atol=1e-12)
    assert found[1].error > found[6].error > 1e-3 and found[sharing.WIDTH].error < 1e-12
    assert [each.cache.shape[1] for each in sharing.layouts(seed).values()] == [16, 8, 4, 4]


def test_linear_attention_blends_the_delta_rule_overwrites_and_the_gate_forgets():
    last = {step.rule: step.state.tolist() for step in memory.story(beta=1, decay=0.5)}
    assert last["linear"] == [[1, 1, 0], [0, 1, 0], [0, 0, 1]]
    assert last["delta"] == [[0, 1, 0], [0, 1, 0], [0, 0, 1]]
    assert last["gated"] == [[0, 1, 0], [0, 0.25, 0], [0, 0, 0.5]]


def test_a_fixed_state_fills_up_and_the_delta_rule_keeps_the_newest():
    recall = memory.recall(0.95, seed=42).set_index(["facts", "method", "age"])["recall"].sort_index()
    assert recall[4].min() > 0.98 and recall[:, "softmax"].min() == 1
    assert all(recall[512, rule].mean() < 0.35 for rule in memory.RULES)
    assert recall[128, "delta", 3] > 10 * recall[128, "delta", 0] and np.ptp(recall[128, "linear"]) < 0.1


def test_the_cap_and_the_norm_bound_the_scores():
    found = steadiness.growing(cap=5)
    assert found[8.0]["plain"].logits.max() == pytest.approx(64 * 2**0.5)
    assert all(each["cap"].logits.max() <= 5 for each in found.values())
    assert_allclose(found[8.0]["norm"].weights, found[0.5]["norm"].weights, atol=1e-5)


def test_only_a_sink_or_a_gate_lets_a_head_write_nothing():
    lengths = {
        match: [np.linalg.norm(way.output) for way in ways.values()] for match, ways in steadiness.idling(1).items()
    }
    assert min(lengths[5]) > 0.95 and lengths[-4][0] > 0.8 and max(lengths[-4][1:]) < 0.03


def test_gpt2s_head_parks_its_weight_on_a_first_token_with_a_small_value(load):
    trace = load(REAL_SINK["model"]).run(REAL_SINK["text"]).head(REAL_SINK["layer"], REAL_SINK["head"])
    lengths = np.linalg.norm(trace.v, axis=1)
    assert trace.weights[1:, 0].mean() > 0.9 and lengths[0] < lengths[1:].mean() / 3


@pytest.mark.parametrize("nearness", [0, 1])
def test_no_choice_of_as_many_keys_keeps_more_weight_than_the_best_keys(nearness):
    found = choosing.choices(nearness, seed=42)
    for budget, ways in found.items():
        assert all(
            each.kept <= ways["top_k"].kept and each.chosen.sum(axis=1).max() == budget for each in ways.values()
        )
    assert all(a["blocks"].kept < b["blocks"].kept for a, b in pairwise(found.values()))
    assert [each.kept for each in found[12].values()] == pytest.approx([1, 1, 1])
