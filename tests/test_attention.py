import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import entropy as scipy_entropy

import attention_core as ac
from attention_core import masks
from attention_core.metrics import softmax_gradient_norm

X = [[1, 0], [0, 1], [1, 1]]
sizes = st.integers(1, 7)


@st.composite
def problems(draw):
    n, m, d_k, d_v = (draw(sizes) for _ in range(4))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    q, k, v = (
        random.normal(size=(2, 3, n, d_k)),
        random.normal(size=(3, m, d_k)),
        random.normal(size=(m, d_v)),
    )
    return q, k, v, random.random((n, m)) < 0.6


def to_three_decimals(actual, expected):
    assert_allclose(actual, expected, atol=5.01e-4, rtol=0)


def test_the_hand_example():
    trace = ac.attend(X, X, X)
    assert_array_equal(trace.scores, [[1, 0, 1], [0, 1, 1], [1, 1, 2]])
    to_three_decimals(trace.weights, [[0.401, 0.198, 0.401], [0.198, 0.401, 0.401], [0.248, 0.248, 0.503]])
    to_three_decimals(trace.output, [[0.802, 0.599], [0.599, 0.802], [0.752, 0.752]])
    assert trace.weights.dtype == np.float64


def test_the_hand_example_with_another_third_token():
    x = [[1, 0], [0, 1], [2, 0]]
    expected = [[0.284, 0.140, 0.576], [0.248, 0.503, 0.248], [0.187, 0.045, 0.768]]
    to_three_decimals(ac.attend(x, x, x).weights, expected)


def test_the_causal_examples():
    scores = [[2, 1, 0.5], [1.2, 2.1, 0.7], [0.8, 1.3, 2.2]]
    weights = ac.attend(scores, np.eye(3), np.eye(3), masks.causal(), scale=1).weights
    to_three_decimals(weights, [[1, 0, 0], [0.289, 0.711, 0], [0.149, 0.246, 0.605]])
    q, k, v = np.random.RandomState(42).randn(3, 5, 8)
    to_three_decimals(ac.attend(q, k, v).weights[1], [0.185, 0.023, 0.291, 0.113, 0.388])
    to_three_decimals(ac.attend(q, k, v, masks.causal()).weights[1], [0.889, 0.111, 0, 0, 0])


@given(problems(), st.sampled_from([None, 1.0, 0.3]))
def test_agrees_with_pytorch_in_float64(problem, scale):
    q, k, v, allowed = problem
    tensors = [torch.tensor(a).expand(2, 3, *a.shape[-2:]) for a in (q, k, v)]
    expected = torch.nn.functional.scaled_dot_product_attention(*tensors, torch.tensor(allowed), scale=scale)
    assert_allclose(ac.attend(q, k, v, allowed, scale).output, expected, atol=1e-12)


@given(problems())
def test_rows_sum_to_one_or_are_blocked_and_zero(problem):
    q, k, v, allowed = problem
    trace = ac.attend(q, k, v, allowed)
    assert_allclose(trace.weights.sum(-1), np.broadcast_to(allowed.any(-1), (2, 3, len(allowed))))
    assert not trace.weights[..., ~allowed].any()
    assert not trace.output[..., ~allowed.any(-1), :].any()
    assert_array_equal(ac.attend(q, k, v, np.where(allowed, 0.0, -np.inf)).weights, trace.weights)


@given(problems())
def test_the_order_of_the_keys_does_not_matter(problem):
    q, k, v, allowed = problem
    reversed_keys = ac.attend(q, k[:, ::-1], v[::-1], allowed[:, ::-1])
    assert_allclose(reversed_keys.output, ac.attend(q, k, v, allowed).output, atol=1e-12)


@given(problems())
def test_entropy_and_gradient_agree_with_scipy_and_autograd(problem):
    trace = ac.attend(*problem[:3])
    assert_allclose(ac.entropy(trace.weights), scipy_entropy(trace.weights, axis=-1), atol=1e-12)
    jacobian = torch.autograd.functional.jacobian(lambda x: x.softmax(0), torch.tensor(trace.scaled[0, 0, 0]))
    assert_allclose(softmax_gradient_norm(trace.weights)[0, 0, 0], jacobian.norm(), atol=1e-9)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_huge_scores_give_finite_weights_in_the_same_dtype(dtype):
    x = np.array([[100, 0], [-100, 0]], dtype)
    weights = ac.attend(x, x, x, masks.window(3, centered=True), scale=1).weights
    assert_array_equal(weights, np.eye(2))
    assert weights.dtype == dtype


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 2]], [[1]], [[1]]), "same number of columns"),
        ((X, X, X[:2]), "same number of rows"),
        (([1, 2], X, X), "a row for each token"),
        (([[1, np.nan]], X, X), r"Q\[0, 1\] is nan"),
        ((X, [[1, 2], [3]], X), "rows of K differ"),
        ((X, X, [["a"]]), "real numbers"),
        ((np.ones((2, 3, 2)), np.ones((3, 3, 2)), X), "leading axes"),
        ((X, X, X, np.ones((2, 2), bool)), "3 queries and 3 keys"),
        ((X, X, X, np.tri(3)), "mask == 1"),
        ((X, X, X, None, np.inf), "finite number"),
        (([[1e200]], [[1e200]], [[1]]), "too large"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ac.InputError, match=message):
        ac.attend(*arguments)


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys; from attention_core import analysis, kernels, masks, models; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "attention_core.masks" in loaded
    assert not {"torch", "transformers", "streamlit", "pandas"} & set(loaded)


@pytest.mark.parametrize("requires_grad", [False, True])
def test_bfloat16_tensors_are_read_as_float32(requires_grad):
    qkv = torch.randn(3, 4, 5, generator=torch.Generator().manual_seed(0)).bfloat16().requires_grad_(requires_grad)
    output = ac.attend(*qkv).output
    assert output.dtype == np.float32
    assert_allclose(output, torch.nn.functional.scaled_dot_product_attention(*qkv.detach().double()), atol=1e-6)
