import copy

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn
from torch.nn import functional

from attention_core import InputError, analysis, models

pytestmark = pytest.mark.filterwarnings("ignore:enable_nested_tensor")
FUTURE = torch.ones(5, 5, dtype=torch.bool).triu(1)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def own_weights(module, *inputs, **named):
    """Each `nn.MultiheadAttention`'s own account of its weights, in the order of the calls."""
    twin, found = copy.deepcopy(module).eval(), []

    def ask(part, args, kwargs):
        found.append(part.forward(*args, **kwargs | {"need_weights": True, "average_attn_weights": False})[1].detach())

    for part in twin.modules():
        if isinstance(part, nn.MultiheadAttention):
            part.register_forward_pre_hook(ask, with_kwargs=True)
    twin(*inputs, **named)
    return found


def all_weights(run, kind=None):
    layers, heads = run.card.shape(kind)
    return np.array([[run.weights(layer, head, kind) for head in range(heads)] for layer in range(layers)])


@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("source_length", [5, 7])
def test_pytorchs_own_transformer_with_masks(batch_first, source_length):
    model = nn.Transformer(16, 4, 2, 2, 32, batch_first=batch_first)
    inputs = [
        x if batch_first else x.transpose(0, 1) for x in (torch.randn(3, source_length, 16), torch.randn(3, 5, 16))
    ]
    padding = torch.arange(source_length) >= torch.tensor([[9], [3], [4]])
    masks = {"tgt_mask": FUTURE, "src_key_padding_mask": padding, "memory_key_padding_mask": padding}
    source, target = list("abcdefg"[:source_length]), list("vwxyz")
    run = models.record(model, *inputs, labels=(source, target), example=1, **masks)
    expected = [weights[1] for weights in own_weights(model, *inputs, **masks)]
    assert list(run.card.shapes) == ["encoder", "decoder", "cross"] and "example 1 of a batch of 3" in run.notes[0]
    for kind, layers in {"encoder": expected[:2], "decoder": expected[2::2], "cross": expected[3::2]}.items():
        assert_allclose(all_weights(run, kind), np.stack(layers), atol=1e-5)
    assert (run.labels, run.target_labels) == (source, target) and not run.head(0, 0, "cross").allowed[:, 3:].any()
    assert "al-run" in run._repr_html_()


@pytest.mark.parametrize("options", [{}, {"add_bias_kv": True, "add_zero_attn": True}, {"kdim": 6, "vdim": 6}])
def test_multihead_attention_with_no_batch_and_a_mask_for_each_head(options):
    module, x, memory = (
        nn.MultiheadAttention(8, 2, **options),
        torch.randn(5, 8),
        torch.randn(5, options.get("kdim", 8)),
    )
    mask = torch.randn(2, 5, 5).masked_fill(torch.stack([FUTURE, FUTURE.T]), -torch.inf)
    output, expected = module(x, memory, memory, attn_mask=mask, average_attn_weights=False)
    run = models.record(module, x, memory, memory, attn_mask=mask)
    assert_allclose(all_weights(run)[0], expected.detach(), atol=1e-6)
    joined = torch.tensor(np.hstack([run.head(0, head).output for head in range(2)]))
    assert_allclose(module.out_proj(joined).detach(), output.detach(), atol=1e-5)


class SmallGPT(nn.Module):
    """Two layers of four heads, in each of the ways that people write them."""

    def __init__(self, style):
        super().__init__()
        self.style, self.dropout = style, nn.Dropout(0.5)
        self.embed, self.qkv = nn.Embedding(5, 16), nn.ModuleList(nn.Linear(16, 48) for _ in range(2))

    def forward(self, ids):
        x, self.expected = self.embed(ids), []
        for qkv in self.qkv:
            q, k, v = qkv(self.dropout(x)).unflatten(-1, (3, 4, 4)).permute(2, 0, 3, 1, 4)
            if self.style == "grouped":
                k, v = k[:, :2], v[:, :2]
            scores = (q @ k.repeat_interleave(4 // k.shape[1], 1).mT / 2).masked_fill(FUTURE, -torch.inf).detach()
            self.expected.append(scores.exp() / scores.exp().sum(-1, keepdim=True))
            x = x + self.mix(q, k, v, scores).transpose(1, 2).flatten(2)
        return (x @ self.embed.weight.T).softmax(-1)  # as square as attention, but not attention

    def mix(self, q, k, v, scores):
        fused = functional.scaled_dot_product_attention
        return {
            "fused": lambda: fused(q, k, v, is_causal=True),
            "grouped": lambda: fused(q, k, v, attn_mask=~FUTURE, enable_gqa=True),
            "fused heads": lambda: torch.stack([fused(q[:, h], k[:, h], v[:, h], is_causal=True) for h in range(4)], 1),
            "softmax": lambda: self.dropout(functional.softmax(scores, dim=-1)) @ v,
            "heads": lambda: torch.stack([nn.Softmax(-1)(scores[:, h]) @ v[:, h] for h in range(4)], 1),
            "folded": lambda: torch.bmm(torch.softmax(scores.flatten(0, 1), 2), v.flatten(0, 1)).view_as(v),
            "einsum": lambda: torch.einsum("bijh,bhjd->bhid", scores.permute(0, 2, 3, 1).softmax(2), v),
            "wrong axis": lambda: scores.softmax(-2) @ v,
        }[self.style]()


@pytest.mark.parametrize("style", ["fused", "grouped", "fused heads", "softmax", "heads", "folded", "einsum"])
def test_a_small_gpt_is_recorded_and_left_as_it_was(style):
    model, ids, outputs = SmallGPT(style), torch.randint(5, (2, 5)), []
    model.embed.eval()
    model.register_forward_hook(lambda part, args, output: outputs.append(output))
    modes, random_state = [part.training for part in model.modules()], torch.get_rng_state()
    run = models.record(model, ids, labels="a b c d e", example=1)
    assert_allclose(all_weights(run), torch.stack(model.expected)[:, 1], atol=1e-6)
    assert run.card.causal and run.labels == list("abcde") and len(run.statistics()) == 8
    assert (not run.card.limitation) == (style in ("fused", "grouped", "fused heads"))
    assert [part.training for part in model.modules()] == modes and torch.equal(random_state, torch.get_rng_state())
    assert torch.equal(outputs[0], model.eval()(ids))
    assert_allclose(analysis.rollout(run).sum(axis=-1), 1, atol=1e-5)


def test_a_softmax_along_the_wrong_axis_is_pointed_out():
    run = models.record(SmallGPT("wrong axis"), torch.randint(5, (1, 5)))
    assert "do not sum to 1" in run.notes[0] and "along the queries" in run.notes[1]


def test_what_cannot_be_recorded_says_why():
    model, ids = SmallGPT("fused"), torch.randint(5, (1, 5))
    for call, message in [
        (lambda: models.record(nn.Sequential(nn.Linear(4, 3), nn.Softmax(-1)), torch.ones(2, 4)), "No attention"),
        (lambda: models.record(print), "torch.nn.Module"),
        (lambda: models.record(model, ids, labels=["a"]), "1 labels for 5 positions"),
        (lambda: models.record(model, ids, example=1), "batch of 1"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    with pytest.raises(RuntimeError):
        models.record(model, ids.float())
    assert model.dropout.training
