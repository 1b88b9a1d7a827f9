import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from transformers.models.bloom.modeling_bloom import build_alibi_tensor
from transformers.models.gptj.modeling_gptj import apply_rotary_pos_emb, create_sinusoidal_positions

from attention_core import InputError, masks, multihead, positions
from attention_core.experiments import order
from attention_core.experiments.torch_check import run_in_pytorch


@pytest.fixture
def random():
    """Fresh for each test, so that its numbers do not depend on which tests ran before it."""
    return np.random.default_rng(0)


@pytest.mark.parametrize(("heads", "kv_heads"), [(1, 1), (2, 2), (4, 2), (4, 1)])
@pytest.mark.parametrize("kind", ["self", "causal", "cross"])
def test_multi_head_equals_pytorchs_module(random, heads, kv_heads, kind):
    weights, x = multihead.Weights.random(8, heads, kv_heads), random.standard_normal((3, 4, 8))
    context = random.standard_normal((3, 6, 8)) if kind == "cross" else None
    trace = multihead.multi_head(x, weights, context, masks.causal() if kind == "causal" else None)
    theirs = run_in_pytorch(trace, weights, is_causal=kind == "causal")
    assert_allclose(trace.output, theirs.output, atol=1e-12)
    assert_allclose(trace.heads.weights, theirs.per_head, atol=1e-12)
    assert_allclose(trace.heads.weights.mean(axis=1), theirs.averaged, atol=1e-12)
    assert_allclose(trace.normalised, torch.nn.functional.layer_norm(torch.tensor(x + theirs.output), [8]), atol=1e-12)


def test_the_lessons_shapes():
    two, one = (multihead.multi_head(np.eye(4, 8)[None], multihead.Weights.random(8, heads)) for heads in (2, 1))
    assert two.output.shape == one.output.shape == (1, 4, 8)
    assert two.heads.weights.shape == (1, 2, 4, 4)


def test_heads_that_do_not_divide_the_width_are_explained():
    with pytest.raises(InputError, match=r"3 heads cannot share a width of 8.*1, 2, 4, 8"):
        multihead.Weights.random(8, 3)
    with pytest.raises(InputError, match="cannot form 3 equal groups"):
        multihead.Weights.random(8, 4, 3)


def test_sinusoids_and_rope_equal_those_of_gpt_j(random):
    x = random.standard_normal((7, 16))
    sin, cos = create_sinusoidal_positions(7, 16)[None].chunk(2, dim=-1)
    assert_allclose(positions.sinusoids(7, 16), torch.stack([sin[0], cos[0]], -1).flatten(1), atol=1e-6)
    expected = apply_rotary_pos_emb(torch.tensor(x)[None, :, None], sin, cos)[0, :, 0]
    assert_allclose(positions.rope(x), expected, atol=1e-5)


def test_a_rope_score_depends_on_the_offset_alone(random):
    pair = random.standard_normal((2, 16))
    near, far, other = (np.dot(*positions.rope(pair, at)) for at in ([2, 5], [902, 905], [2, 6]))
    assert near == pytest.approx(far) and near != pytest.approx(other)


@pytest.mark.parametrize("heads", [1, 6, 8, 12])
def test_alibi_slopes_equal_those_of_bloom(heads):
    assert_allclose(
        positions.alibi_slopes(heads), build_alibi_tensor(torch.ones(1, 2), heads, torch.float32)[:, 0, 1], 1e-6
    )


@pytest.mark.parametrize("signal", order.SIGNALS)
def test_only_a_position_signal_makes_order_matter(signal):
    assert all(order.shuffle(signal, seed).difference.any() == (signal != "none") for seed in range(10))
