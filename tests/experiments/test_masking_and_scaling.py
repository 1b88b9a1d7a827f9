import numpy as np
import pytest
import torch

from attention_core import InputError
from attention_core.experiments import masking, scaling


@pytest.mark.parametrize("seed", range(20))
def test_the_leak_test_finds_exactly_the_cells_open_to_the_future(seed):
    random = np.random.default_rng(seed)
    n = int(random.integers(1, 17))
    allowed = random.random((n, n)) < random.random()
    expected = [(i, j) for i in range(n) for j in range(i + 1, n) if allowed[i, j]]
    assert masking.leaks(*masking.random_qkv(n, seed), allowed) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I love deep learning !", ["I", "love", "deep", "learning", "!"]),
        ("Well, it's state-of-the-art!", ["Well,", "it's", "state-of-the-art!"]),
        ("私は猫が好きです。", ["私は", "猫が", "好きです", "。"]),
        (" \u3000", []),
    ],
)
def test_only_unspaced_scripts_are_cut_inside_a_run_of_letters(text, words):
    assert masking.words_of(text) == words


def test_a_huge_text_is_refused_before_it_is_cut():
    with pytest.raises(InputError, match="at most 2,000 characters"):
        masking.words_of("猫" * 10**6)


@pytest.mark.parametrize("d_k", [1, 4, 64])
def test_a_frame_of_the_growing_row_is_distributed_like_attention_on_fresh_vectors(d_k):
    rows = [scaling.growing_row((d_k, 100), 5, seed, variance=2.0, temperature=4.0) for seed in range(2000)]
    vectors = torch.tensor(np.random.default_rng(0).standard_normal((2000, 6, d_k)) * 2**0.5)
    q, k, v = vectors[:, :1], vectors[:, 1:], torch.eye(5, dtype=torch.float64)
    for name, scale in (("unscaled", 1 / 4), ("scaled", 1 / 4 / d_k**0.5)):
        theirs = torch.nn.functional.scaled_dot_product_attention(q, k, v, scale=scale)[:, 0].numpy()
        ours = np.array([row.weights[name][0] for row in rows])
        np.testing.assert_allclose(np.sort(ours).mean(axis=0), np.sort(theirs).mean(axis=0), atol=0.015)


def test_the_growing_row_only_sharpens():
    largest = scaling.growing_row().weights["unscaled"].max(axis=1)
    assert (np.diff(largest) >= 0).all() and largest[-1] > 0.99
