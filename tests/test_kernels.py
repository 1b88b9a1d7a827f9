"""Every kernel against plain float64 attention, which test_attention.py checks against PyTorch."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from attention_core import InputError, attend, kernels, masks
from attention_core.kernels import patterned, tiled

sizes = st.integers(1, 40)
patterns = st.one_of(
    st.builds(masks.window, st.integers(1, 12), centered=st.booleans()),
    st.builds(masks.strided, st.integers(1, 9)),
    st.lists(st.integers(0, 45), min_size=1, max_size=3).map(lambda positions: masks.global_tokens(*positions)),
)
limits = st.one_of(
    st.builds(masks.causal, st.integers(0, 5)),
    st.builds(masks.padding, st.integers(0, 40)),
    st.builds(masks.prefix, st.integers(0, 40)),
    st.builds(masks.documents, st.lists(st.integers(1, 15), min_size=1, max_size=4)),
)
any_mask = st.recursive(
    patterns | limits,
    lambda inner: st.one_of(
        st.tuples(inner, inner).map(lambda pair: pair[0] & pair[1]),
        st.tuples(inner, inner).map(lambda pair: pair[0] | pair[1]),
        inner.map(lambda mask: ~mask),
    ),
    max_leaves=4,
)


def qkv(n, m, batch=(), dtype=np.float64):
    random = np.random.default_rng([n, m])
    return [random.standard_normal((*batch, *shape)).astype(dtype) for shape in ((n, 5), (m, 5), (m, 3))]


@given(sizes, sizes, st.integers(1, 17), st.none() | any_mask)
def test_flash_is_exact_for_any_mask_and_tile(n, m, tile, mask):
    q, k, v = qkv(n, m)
    assert_allclose(kernels.flash(q, k, v, mask, tile=tile), attend(q, k, v, mask).output, atol=1e-12)


@given(sizes, sizes, patterns, patterns, limits)
def test_sparse_is_exact_and_counts_overlaps_once(n, m, first, second, limit):
    q, k, v = qkv(n, m)
    for mask in (first, first | second, limit & (first | second), (first & limit) | second):
        assert_allclose(kernels.sparse(q, k, v, mask), attend(q, k, v, mask).output, atol=1e-12)


@pytest.mark.parametrize("causal", [False, True])
def test_flash_in_float32_matches_pytorchs_fused_kernel(causal):
    q, k, v = qkv(1100, 1100, (2,), np.float32)
    expected = torch.nn.functional.scaled_dot_product_attention(*map(torch.tensor, (q, k, v)), is_causal=causal)
    found = kernels.flash(q, k, v, masks.causal() if causal else None)
    assert found.dtype == np.float32
    assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("scale", [1e4, -1e4, 60.0])
@pytest.mark.parametrize("kernel", [kernels.flash, kernels.sparse])
def test_huge_scores_stay_exact(kernel, scale):
    (q, k, v), mask = qkv(700, 700), masks.window(600)
    assert_allclose(kernel(q, k, v, mask, scale), attend(q, k, v, mask, scale).output, atol=1e-9)


def test_a_blocked_row_gives_zeros_in_a_padded_batch():
    q, k, v = qkv(7, 9, (3,))
    output = kernels.flash(q, k, v, masks.padding([9, 0, 4]), tile=4)
    assert not output[1].any()
    assert_allclose(output[2], attend(q[2], k[2, :4], v[2, :4]).output)


def test_blocked_tiles_are_skipped_and_sparse_work_grows_linearly():
    assert len(list(tiled.open_tiles(masks.causal(), range(8, 12), 64, 4))) == 3
    short, long = (patterned.pairs_scored(masks.window(256), n, n) for n in (4096, 16384))
    assert long < 4.2 * short and long < 2 * 256 * 16384
    assert patterned.pairs_scored(masks.strided(64), 4096, 4096) == 4096 * 64


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (300, 300), (130, 290), (290, 130)])
def test_linear_equals_its_quadratic_definition(n, m, causal):
    q, k, v = qkv(n, m)
    features_q, features_k = (torch.nn.functional.elu(torch.tensor(x)) + 1 for x in (q, k))
    similarity = (features_q @ features_k.T).tril() if causal else features_q @ features_k.T
    expected = similarity / similarity.sum(1, keepdim=True) @ torch.tensor(v)
    assert_allclose(kernels.linear(q, k, v, causal=causal), expected, atol=1e-12)


def test_decoding_equals_causal_attention_and_counts_its_work():
    q, k, v = qkv(10, 10, (2,))
    decoded, exact = kernels.decode(q, k, v), attend(q, k, v, masks.causal()).output
    assert_allclose(decoded.output, exact)
    assert (decoded.pairs_with_cache, decoded.pairs_without_cache) == (55, 385)
    cache = kernels.KVCache()
    cache.step(q[:, :6], k[:, :6], v[:, :6])
    assert_allclose(cache.step(q[:, 6:], k[:, 6:], v[:, 6:]), exact[:, 6:])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda q, k, v: kernels.flash(q, k, v, tile=0), "tile"),
        (lambda q, k, v: kernels.flash(q, k[:, :2], v), "same number of columns"),
        (lambda q, k, v: kernels.flash(q * 1e200, k * 1e200, v), "too large"),
        (lambda q, k, v: kernels.flash(q, k, v, np.ones((2, 2), bool)), "Make it 4 x 6"),
        (lambda q, k, v: kernels.sparse(q, k, v, masks.causal()), "use `flash`"),
        (kernels.decode, "as many queries as keys"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(*qkv(4, 6))
