from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial import ConvexHull

import attention_core as ac
from attention_core.experiments import arithmetic, presets, projection, scaling

ROUNDING = {"atol": 5.01e-4, "rtol": 0}


def test_the_worked_projection():
    trace = ac.attend(*presets.worked().project())
    assert_allclose([trace.q, trace.k], [[[1, 0.5], [0, 1], [1, 1.5]], [[0.5, 1], [1, 0], [1.5, 1]]])
    assert_allclose(trace.v, [[1, -0.5], [0.5, 1], [1.5, 0.5]])
    assert_allclose(trace.weights, [[0.248, 0.248, 0.503], [0.401, 0.198, 0.401], [0.284, 0.14, 0.576]], **ROUNDING)
    assert_allclose(trace.output, [[1.128, 0.376], [1.102, 0.198], [1.218, 0.286]], **ROUNDING)


def test_the_random_projection():
    assert_allclose(ac.attend(*presets.random().project()).weights[0], [0.25, 0.242, 0.254, 0.254], **ROUNDING)


def test_planted_relations_hide_at_textbook_strength_and_show_at_the_default():
    weak, strong = (ac.attend(*example.project()).weights for example in (presets.planted(1), presets.planted()))
    assert weak[1, 2] < 0.3 < 0.6 < strong[1, 2]
    assert strong[3].argmax() == 5
    assert set(np.argsort(strong[2])[-2:]) == {1, 5}


def test_editing_wv_leaves_the_weights():
    change = projection.what_changed(presets.worked(), replace(presets.worked(), wv=np.eye(2)))
    assert change.edited == ["Wv"]
    assert change.results(changed=True) == ["V", "output"]
    assert change.results(changed=False) == ["Q", "K", "weights"]


@given(st.integers(0, 999))
def test_the_hull_is_scipys_and_holds_every_output(seed):
    q, k, v = np.random.default_rng(seed).normal(size=(3, 6, 2))
    reference = ConvexHull(v)
    assert sorted(map(tuple, projection.convex_hull(v))) == sorted(map(tuple, v[reference.vertices]))
    assert (ac.attend(q, k, v).output @ reference.equations[:, :2].T + reference.equations[:, 2] < 1e-12).all()


def test_values_on_a_line_have_a_hull_of_two_ends():
    assert projection.convex_hull(np.array([[0.0, 0], [1, 1], [2, 2]])).tolist() == [[0, 0], [2, 2]]


def test_the_entropy_table():
    table = scaling.entropy_table()
    assert_allclose(table[["unscaled", "scaled"]], [[1.189, 1.546], [0.264, 1.469], [0.119, 1.424]], **ROUNDING)


def test_the_sweep_follows_the_theory():
    sweep = scaling.sweep(variance=2, temperature=0.5).set_index(["measure", "divisor", "d_k"]).sort_index()
    assert sweep.loc[("variance", "1", 64), "theory"] == 64 * 2**2 / 0.5**2
    assert_allclose(sweep.loc["variance", "mean"], sweep.loc["variance", "theory"], rtol=0.1)
    assert sweep.loc[("entropy", "dₖ", 1024), "mean"] == pytest.approx(np.log(6), abs=0.01)
    assert sweep.loc[("gradient", "1"), "mean"].is_monotonic_decreasing


def test_the_arithmetic_uses_the_actual_numbers():
    trace = ac.attend(presets.X, presets.X, presets.X)
    assert [str(line) for line in arithmetic.explain(trace, "softmax", 2, 2)] == [
        "Score: 1 × 1 + 1 × 1 = 2",
        "Scale: 2 ÷ √2 ≈ 1.414",
        "Row total: exp(0.707) + exp(0.707) + exp(1.414) ≈ 8.169",
        "Softmax: exp(1.414) ÷ row total ≈ 4.113 ÷ 8.169 ≈ 0.503",
    ]
    assert str(arithmetic.explain(trace, "mix", 0, 0)[0]) == "Mix: 0.401 × 1 + 0.198 × 0 + 0.401 × 1 ≈ 0.802"


def test_the_arithmetic_explains_blocked_rows_and_huge_scores():
    blocked = ac.attend([[1]], [[1]], [[1]], mask=[[False]])
    assert "no key is allowed" in str(arithmetic.explain(blocked, "softmax", 0, 0)[-1])
    huge = ac.attend([[100]], [[100], [1]], [[1], [2]])
    lines = " ".join(map(str, arithmetic.explain(huge, "softmax", 0, 0)))
    assert "largest score, 10000" in lines and "inf" not in lines
