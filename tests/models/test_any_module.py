import copy

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from torch import nn
from torch.nn import functional
from torch.nn.attention.bias import causal_lower_right

from attention_core import InputError, analysis, models
from attention_core.models import given
from tests.tiny_models import tiny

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


def test_swins_windows_are_not_taken_for_examples():
    config = transformers.SwinConfig(image_size=16, patch_size=2, embed_dim=8, depths=[1], num_heads=[2], window_size=4)
    network = transformers.AutoModel.from_config(config, attn_implementation="eager").eval()
    pictures = torch.randn(2, 3, 16, 16)
    run = models.record(network, pictures, example=1)
    expected = network(pictures[1:], output_attentions=True).attentions[0].flatten(0, 1).detach()
    assert_allclose([run.weights(0, head) for head in range(run.card.shape()[1])], expected, atol=1e-6)
    assert "windows" in run.notes[-1]


class Pooling(nn.Module):
    def __init__(self, mix):
        super().__init__()
        self.score, self.mix = nn.Linear(8, 1), mix

    def forward(self, states):
        return self.mix(self.score(states).softmax(1), states)


@pytest.mark.parametrize(
    "mix", [lambda w, x: w.mT @ x, lambda w, x: (w * x).sum(1), lambda w, x: torch.einsum("btq,btd->bd", w, x)]
)
def test_attention_pooling_has_one_query_for_each_example(mix):
    module, states = Pooling(mix), torch.randn(3, 5, 8)
    expected = module.score(states[2]).softmax(0).T.detach()
    assert_allclose(models.record(module, states, example=2).weights(0, 0), expected, atol=1e-6)


def test_a_mixture_of_experts_is_not_attention():
    experts = Pooling(lambda weights, x: (x[..., :3].softmax(-1)[..., None] * x[..., None, :]).sum(2))
    with pytest.raises(InputError, match="No attention was seen"):
        models.record(experts, torch.randn(2, 5, 8))


class RecurrentDecoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell, self.attention, self.rows = nn.GRUCell(8, 8), nn.MultiheadAttention(8, 1, batch_first=True), []

    def forward(self, source, target):
        state, self.rows = source[:, -1], []
        for word in target.unbind(1):
            context, row = self.attention((state + word)[:, None], source, source)
            state = self.cell(context[:, 0], state)
            self.rows.append(row[0])
        return state


def test_a_recurrent_decoders_steps_make_one_alignment():
    module = RecurrentDecoder()
    run = models.record(module, torch.randn(1, 6, 8), torch.randn(1, 4, 8))
    assert run.card.shapes == {"cross": (1, 1)}
    assert_allclose(run.weights(0, 0), torch.cat(module.rows), atol=1e-6)
    assert not module.attention._forward_hooks and not module._forward_pre_hooks


class Fused(nn.Module):
    def forward(self, q, k, **options):
        self.output = functional.scaled_dot_product_attention(q, k, k, **options)


def test_a_mask_that_is_aligned_at_the_lower_right():
    module, q, k = Fused(), torch.randn(1, 2, 3, 8), torch.randn(1, 2, 5, 8)
    run = models.record(module, q, k, attn_mask=causal_lower_right(3, 5))
    assert_allclose(run.head(0, 1).output, module.output[0, 1], atol=1e-5)


def test_nested_tensors_are_padded():
    texts = [torch.randn(3, 2, 8), torch.randn(5, 2, 8)]
    module, nested = Fused(), torch.nested.nested_tensor(texts, layout=torch.jagged).transpose(1, 2)
    run = models.record(module, nested, nested)
    assert_allclose(run.head(0, 1).output[:3], module.output.unbind()[0][1], atol=1e-5)


@pytest.mark.parametrize("family", ["gpt2", "mistral"])
def test_the_attentions_of_generate_make_one_causal_matrix(family):
    network = tiny(family, transformers.AutoModelForCausalLM, eos_token_id=None)
    options = {"max_new_tokens": 4, "output_attentions": True, "return_dict_in_generate": True}
    written = network.generate(torch.tensor([[3, 4, 5]]), **options)
    run = given.run_of_weights(written.attentions, list("abcdefg"))
    expected = network(written.sequences[:, :-1], output_attentions=True).attentions[1][0, 2].detach()
    assert_allclose(run.weights(1, 2), expected, atol=1e-5)
