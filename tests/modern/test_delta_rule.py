"""The plain delta rule against transformers, and the chunked form against the plain one."""

from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from transformers.models.qwen3_next.modeling_qwen3_next import torch_recurrent_gated_delta_rule

from attention_core import InputError, kernels
from attention_core.kernels import delta, plain


def inputs(n, batch=(), least_decay=0.5):
    random = np.random.default_rng(n)
    q, k, v = (random.standard_normal((*batch, n, width)) for width in (5, 5, 3))
    beta, decay = random.uniform(0.01, 1, (*batch, n)), least_decay ** random.uniform(0, 1, (*batch, n))
    return q, k / np.linalg.norm(k, axis=-1, keepdims=True), v, beta, decay


def test_both_forms_equal_the_recurrence_in_transformers():
    arrays = inputs(70, (2, 3))
    q, k, v, beta, decay = (torch.tensor(each).transpose(1, 2) for each in arrays)
    expected = torch_recurrent_gated_delta_rule(q, k, v, g=decay.log(), beta=beta)[0].transpose(1, 2).numpy()
    assert_allclose(kernels.delta_rule(*arrays), expected, atol=1e-5)
    assert_allclose(plain.delta_rule(*(each[1, 2] for each in arrays)), expected[1, 2], atol=1e-5)


@given(st.integers(1, 150), st.sampled_from([1, 0.9, 1e-3, 1e-200]))
def test_chunked_equals_plain_at_any_length_and_decay(n, least_decay):
    arrays = inputs(n, least_decay=least_decay)
    with patch.object(delta, "_SPAN", 64):
        assert_allclose(kernels.delta_rule(*arrays), plain.delta_rule(*arrays), atol=1e-10)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float16, 1e-2)])
def test_one_key_written_again_and_again_reads_back_its_newest_value(dtype, tolerance):
    v = np.random.default_rng(0).standard_normal((600, 3)).astype(dtype)
    k = np.full((600, 4), 0.5, dtype)
    output = kernels.delta_rule(2 * k, k, v, beta=1)  # the 2 undoes the division by sqrt(d_k)
    assert output.dtype == dtype
    assert_allclose(output, v, atol=tolerance)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"beta": 0}, "beta holds 0.0"),
        ({"beta": [0.5, np.nan]}, "beta holds nan"),
        ({"decay": -0.1}, "decay holds -0.1"),
        ({"decay": np.ones(7)}, r"decay has shape \(7,\)"),
        ({"q": np.ones((3, 5))}, "one query and one key"),
        ({"k": np.full((200, 5), 100.0)}, "Divide each key by its length"),
    ],
)
def test_bad_input_is_named(changes, message):
    arguments = dict(zip(("q", "k", "v", "beta", "decay"), inputs(200), strict=True))
    with pytest.raises(InputError, match=message):
        kernels.delta_rule(**arguments | changes)
