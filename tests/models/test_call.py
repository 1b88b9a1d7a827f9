"""One layer's attention, by each of the ways that `Call` can compute it."""

import pytest
import torch

from attention_core.models.hooks.capture import BLOCKED, Call


def causal_call(n, **extras):
    chance = torch.Generator().manual_seed(n)
    q, k, v = (torch.randn(1, heads, n, 8, generator=chance) for heads in (4, 2, 2))
    mask = torch.full((n, n), BLOCKED).triu(1)[None, None]
    return Call(0, torch.nn.Identity(), q, k, v, mask, 0.3, **extras)


@pytest.mark.parametrize("n", [5, 400])
@pytest.mark.parametrize("extras", [{}, {"softcap": 1.5}, {"sinks": torch.arange(4.0)}])
def test_every_way_gives_the_same_output(n, extras):
    call = causal_call(n, **extras)
    weights, seen = call.weights(), torch.zeros(1, 4, n, n)

    def note(heads, some):
        seen[:, heads] = some

    with torch.inference_mode():
        torch.testing.assert_close(call.output(note), call.mix(weights))
        torch.testing.assert_close(call.fused_output(), call.mix(weights))
    torch.testing.assert_close(seen, weights)


def test_a_long_text_makes_one_matrix_of_weights_for_all_heads():
    matrices = []
    with torch.inference_mode():
        causal_call(400).output(lambda heads, weights: matrices.append(weights))
    assert len(matrices) == 4
    assert len({each.data_ptr() for each in matrices}) == 1


def test_a_long_text_has_the_gradient_of_the_fused_kernel():
    call = causal_call(400)
    call.q.requires_grad_()
    ours, fused = (torch.autograd.grad(way().square().sum(), call.q)[0] for way in (call.output, call.fused_output))
    torch.testing.assert_close(ours, fused, atol=1e-4, rtol=1e-4)
