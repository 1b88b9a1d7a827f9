"""Each plain form against `attend` or PyTorch, and each tuned form against its plain one."""

from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from attention_core import InputError, attend, kernels, masks
from attention_core.kernels import patterned, plain, tiled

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
def test_plain_flash_equals_attend_for_any_mask_and_tile(n, m, tile, mask):
    q, k, v = qkv(n, m)
    assert_allclose(plain.flash(q, k, v, mask, tile), attend(q, k, v, mask).output, atol=1e-12)


@pytest.mark.parametrize("sharpness", [1, 1000], ids=["unshifted", "running maximum"])
@given(sizes, sizes, st.integers(1, 17), st.none() | any_mask)
def test_tuned_flash_equals_plain(sharpness, n, m, tile, mask):
    q, k, v = qkv(n, m)
    with patch.object(tiled, "_SMALLEST_SPLIT", 6):  # so that some of these small tiles are quartered
        found = kernels.flash(sharpness * q, k, v, mask, tile=tile)
    assert_allclose(found, plain.flash(sharpness * q, k, v, mask, tile), atol=1e-10)


@given(sizes, sizes, any_mask)
def test_plain_sparse_equals_attend(n, m, mask):
    q, k, v = qkv(n, m)
    assert_allclose(plain.sparse(q, k, v, mask), attend(q, k, v, mask).output, atol=1e-12)


@given(sizes, sizes, patterns, patterns, limits)
def test_tuned_sparse_equals_plain_and_counts_overlaps_once(n, m, first, second, limit):
    q, k, v = qkv(n, m)
    for mask in (first, first | second, limit & (first | second), (first & limit) | second):
        assert_allclose(kernels.sparse(q, k, v, mask), plain.sparse(q, k, v, mask), atol=1e-12)


def test_a_query_with_no_key_gives_zeros_in_every_form():
    (q, k, v), mask = qkv(9, 7), masks.window(2) & masks.padding(3)  # leaves nothing from query 4 on
    outputs = [plain.flash(q, k, v, mask, 2), plain.sparse(q, k, v, mask), kernels.sparse(q, k, v, mask)]
    for output in (*outputs, *(kernels.flash(q, k, v, mask, scale, tile=3) for scale in (1, 1e4))):
        assert output[:4].all() and not output[4:].any()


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


@pytest.fixture(params=[(np.exp, 1.0), (np.exp2, 1.4426950408889634)], ids=["exp", "exp2"])
def either_exponential(request, monkeypatch):
    """Which one flash takes depends on the processor, so test both on all."""
    monkeypatch.setattr(tiled, "_fastest_exponential", lambda: request.param)


@pytest.mark.usefixtures("either_exponential")
@pytest.mark.parametrize("value_size", [1e-30, 1, 1e30])
@pytest.mark.parametrize("score", [-3000, -110, -86, -75, -60, -10, 10, 60, 75, 86, 110, 3000])
def test_flash_keeps_float32s_precision_up_to_the_ends_of_exps_range(score, value_size):
    random = np.random.default_rng(0)
    q, k = np.ones((3, 1), np.float32), (score + random.uniform(-1, 1, (200, 1))).astype(np.float32)
    v = (value_size * random.uniform(1, 2, (200, 2))).astype(np.float32)
    assert_allclose(kernels.flash(q, k, v, tile=64), attend(q.astype(float), k, v).output, rtol=2e-6)


def widely_spread(q, k):
    sizes = np.geomspace(1e-3, 300, len(q), dtype=np.float32)[:, None]  # some rows of tiles are in range, some not
    return q * sizes, k


def long_but_at_right_angles(q, k):
    q[:, :2], k[:, :2] = (1e4, 0), (0, 1e4)  # |q| |k| is 1e8, and the scores are about 1
    return q, k


def one_huge_key_that_most_may_not_see(q, k):
    k[-1] = 1e6
    return q, k


def lengths_that_overflow(q, k):
    return q * np.float32(1e-25), k * np.float32(1e27)


@pytest.mark.usefixtures("either_exponential")
@pytest.mark.parametrize(
    "harden", [widely_spread, long_but_at_right_angles, one_huge_key_that_most_may_not_see, lengths_that_overflow]
)
def test_flash_is_as_exact_as_attend_where_the_bound_on_scores_misleads(harden):
    (q, k, v), mask = qkv(300, 300, dtype=np.float32), masks.causal()
    q, k = harden(q, k)
    exact = attend(q.astype(float), k, v, mask).output
    rounding = np.abs(attend(q, k, v, mask).output - exact).max()
    assert np.abs(kernels.flash(q, k, v, mask, tile=32) - exact).max() <= 4 * rounding


def test_ordinary_scores_need_no_running_maximum(monkeypatch):
    monkeypatch.delattr(tiled, "OnlineSoftmax")
    q, k, v = np.random.default_rng(0).standard_normal((3, 600, 64), np.float32)
    v[0] = 0
    assert_allclose(kernels.flash(q, k, v), attend(q, k, v).output, atol=1e-5)


def test_a_blocked_row_gives_zeros_in_a_padded_batch():
    q, k, v = qkv(7, 9, (3,))
    output = kernels.flash(q, k, v, masks.padding([9, 0, 4]), tile=4)
    assert not output[1].any()
    assert_allclose(output[2], attend(q[2], k[2, :4], v[2, :4]).output)


def test_blocked_tiles_are_skipped_and_sparse_work_grows_linearly():
    assert len(list(tiled.open_tiles(masks.causal(), range(8, 12), 64, 4))) == 3
    diagonal = tiled.open_tiles(masks.causal(), range(512), 512, 512)
    assert [tile.allowed is None for tile in diagonal] == [False, True, False]  # three of its quarters
    short, long = (patterned.pairs_scored(masks.window(256), n, n) for n in (4096, 16384))
    assert long < 4.2 * short and long < 2 * 256 * 16384
    assert patterned.pairs_scored(masks.strided(64), 4096, 4096) == 4096 * 64


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (300, 300), (130, 290), (290, 130)])
def test_plain_linear_equals_its_quadratic_definition(n, m, causal):
    q, k, v = qkv(n, m)
    features_q, features_k = (torch.nn.functional.elu(torch.tensor(x)) + 1 for x in (q, k))
    similarity = (features_q @ features_k.T).tril() if causal else features_q @ features_k.T
    expected = similarity / similarity.sum(1, keepdim=True) @ torch.tensor(v)
    assert_allclose(plain.linear(q, k, v, causal), expected, atol=1e-12)


@given(st.integers(1, 300), st.integers(1, 300), st.booleans())
def test_tuned_linear_equals_plain(n, m, causal):
    q, k, v = qkv(n, m)
    assert_allclose(kernels.linear(q, k, v, causal=causal), plain.linear(q, k, v, causal), atol=1e-12)


@given(sizes)
def test_plain_decoding_equals_causal_attention(n):
    q, k, v = qkv(n, n)
    assert_allclose(plain.decode(q, k, v), attend(q, k, v, masks.causal()).output, atol=1e-12)


@given(sizes, st.integers(1, 9))
def test_the_cache_equals_plain_decoding_however_the_tokens_arrive(n, at_once):
    (q, k, v), cache = qkv(n, n), kernels.KVCache()
    outputs = [cache.step(q[run], k[run], v[run]) for run in plain.runs(range(n), at_once)]
    assert_allclose(np.concatenate(outputs), plain.decode(q, k, v), atol=1e-12)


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
