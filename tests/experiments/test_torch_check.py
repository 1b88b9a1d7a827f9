"""The check against PyTorch must be able to fail."""

import numpy as np
import pytest

from attention_core import masks, multihead
from attention_core.experiments.torch_check import run_in_pytorch


def difference(our_mask, is_causal):
    weights, x = multihead.Weights.random(8, 2), np.random.default_rng(0).standard_normal((2, 5, 8))
    trace = multihead.multi_head(x, weights, mask=our_mask)
    return np.abs(run_in_pytorch(trace, weights, is_causal).output - trace.output).max()


@pytest.mark.parametrize(
    ("ours", "is_causal"), [(None, False), (None, None), (masks.causal(), True), (masks.causal(), None)]
)
def test_the_right_mask_passes(ours, is_causal):
    assert difference(ours, is_causal) < 1e-12


@pytest.mark.parametrize("is_causal", [True, None])
@pytest.mark.parametrize(
    "ours",
    [masks.causal(offset=1), masks.causal().matrix(5).T, masks.window(4)],
    ids=["sees one ahead", "transposed", "one cell short"],
)
def test_a_wrong_causal_mask_is_caught(ours, is_causal):
    assert difference(ours, is_causal) > 1e-3


def test_a_forgotten_mask_and_an_unwanted_one_are_caught():
    assert difference(None, is_causal=True) > 1e-3
    assert difference(masks.causal(), is_causal=False) > 1e-3
