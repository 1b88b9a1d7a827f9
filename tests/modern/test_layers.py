"""Each plain form against the same layer in transformers, with random weights."""

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

from attention_core import attend, masks, modern, positions
from attention_core.modern.steady import rms_norm
from attention_core.multihead import concatenate, split
from tests.tiny_models import GROUPED, LATENT, SIZES

N, HEADS, CAUSAL = 11, 4, masks.causal()


class Layer:
    """The first attention layer of a tiny model, with what went in and came out of it in one pass."""

    def __init__(self, family, **settings):
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(family, **SIZES | {"num_hidden_layers": 1} | settings)
        network = transformers.AutoModel.from_config(config, attn_implementation="eager").eval().requires_grad_(False)
        self.module = network.layers[0].self_attn
        for parameter in self.module.parameters():  # norms' gains start at 1, which would hide a missing one
            parameter.normal_(std=0.3)
        self.module.register_forward_hook(self._keep, with_kwargs=True)
        network(1 + torch.randperm(15)[None, :N], use_cache=False)  # 0 is padding

    def _keep(self, module, arguments, options, results):
        self.x = options["hidden_states"][0].numpy()
        self.output, self.weights = (each[0].numpy() for each in results[:2])

    def __getitem__(self, name):
        return self.module.get_submodule(name).weight.numpy().T

    def qkv(self):
        shared = (split(self.x @ self[name], 2).repeat(2, axis=0) for name in ("k_proj", "v_proj"))
        return split(self.x @ self["q_proj"], HEADS), *shared

    def check(self, weights, output):
        assert_allclose(weights, self.weights, atol=1e-5)
        assert_allclose(concatenate(output) @ self["o_proj"], self.output, atol=1e-4)


@pytest.fixture
def no_rope(monkeypatch):
    """For a family whose positions are beside the point."""

    def switch_off(family):
        module = f"transformers.models.{family}.modeling_{family}"
        monkeypatch.setattr(f"{module}.apply_rotary_pos_emb", lambda q, k, *_, **__: (q, k))

    return switch_off


def latent_inputs(layer):
    short_q = rms_norm(layer.x @ layer["q_a_proj"]) * layer["q_a_layernorm"]
    q, rotary_q = np.split(split(short_q @ layer["q_b_proj"], HEADS), [8], axis=-1)
    latents, rotary_k = np.split(layer.x @ layer["kv_a_proj_with_mqa"], [6], axis=-1)
    weights = modern.LatentWeights(*np.split(split(layer["kv_b_proj"], HEADS), [8], axis=-1))
    rotary = positions.rope(rotary_q), positions.rope(rotary_k)
    return short_q, (q, rms_norm(latents) * layer["kv_a_layernorm"], weights), rotary


def test_latent_attention_folded_or_not_is_deepseek_v3():
    layer = Layer("deepseek_v3", **LATENT)
    _, inputs, rotary = latent_inputs(layer)
    trace = modern.latent_attention(*inputs, CAUSAL, rotary)
    layer.check(trace.weights, trace.output)
    folded, output = modern.folded_attention(*inputs, CAUSAL, rotary)
    layer.check(folded.weights, output)
    assert folded.k.shape == (N, 6 + 4)  # only what is cached


def test_top_k_is_deepseek_v32(no_rope):
    no_rope("deepseek_v32")  # of its indexer alone
    layer = Layer("deepseek_v32", **LATENT, index_topk=4, index_n_heads=16, index_head_dim=8)
    short_q, inputs, rotary = latent_inputs(layer)
    index_k = layer.module.indexer.k_norm(torch.tensor(layer.x @ layer["indexer.wk"])).numpy()
    matches = np.maximum(split(short_q @ layer["indexer.wq_b"], 16) @ index_k.T, 0)
    scores = np.einsum("nh,hnm->nm", layer.x @ layer["indexer.weights_proj"], matches)
    trace = modern.latent_attention(*inputs, modern.top_k(scores + CAUSAL.additive(N), 4), rotary)
    layer.check(trace.weights, trace.output)
    assert (layer.weights[0] > 0).sum(axis=1).tolist() == [1, 2, 3, *[4] * 8]


def test_top_blocks_is_minimax_m3(no_rope):
    no_rope("minimax_m3_vl")
    index = {"index_n_heads": 2, "index_head_dim": 8, "index_block_size": 3, "index_topk_blocks": 2}
    small = {"dense_intermediate_size": 8, "mlp_layer_types": ["dense"], "layer_types": ["indexed_attention"]}
    layer = Layer("minimax_m3_vl_text", **GROUPED, **index, **small, index_local_blocks=1, rotary_dim=4)
    index_q = rms_norm(split(layer.x @ layer["indexer.q_proj"], 2)) * (1 + layer["indexer.q_norm"])
    index_k = rms_norm(layer.x @ layer["indexer.k_proj"]) * (1 + layer["indexer.k_norm"])
    chosen = modern.top_blocks(index_q @ index_k.T + CAUSAL.additive(N), 2, 3, pool=np.max).repeat(2, axis=0)
    trace = modern.qk_norm_attention(*layer.qkv(), chosen, (1 + layer["q_norm"], 1 + layer["k_norm"]))
    layer.check(trace.weights, trace.output)
    assert chosen.sum() < HEADS * CAUSAL.matrix(N).sum()


def test_blocks_are_ranked_by_their_mean_and_the_querys_own_is_always_kept():
    assert modern.top_blocks([[9, -9, 1, 1, -5]], 2, 2).tolist() == [[False, False, True, True, True]]


def test_qk_norm_is_qwen3(no_rope):
    no_rope("qwen3")
    layer = Layer("qwen3", **GROUPED)
    trace = modern.qk_norm_attention(*layer.qkv(), CAUSAL, (layer["q_norm"], layer["k_norm"]))
    layer.check(trace.weights, trace.output)


def test_the_soft_cap_is_gemma2(no_rope):
    no_rope("gemma2")
    layer = Layer("gemma2", **GROUPED, attn_logit_softcapping=2.0, query_pre_attn_scalar=8)
    trace = attend(*layer.qkv(), CAUSAL, softcap=2.0)
    layer.check(trace.weights, trace.output)


def test_the_learned_sink_is_gpt_oss(monkeypatch):
    monkeypatch.setattr("transformers.models.gpt_oss.modeling_gpt_oss._apply_rotary_emb", lambda x, *_: x)
    layer = Layer("gpt_oss", **GROUPED, num_local_experts=2, num_experts_per_tok=1, attention_bias=False)
    heads = zip(*layer.qkv(), layer.module.sinks.tolist(), strict=True)
    traces = [attend(q, k, v, CAUSAL, sink=sink) for q, k, v, sink in heads]
    layer.check(np.array([each.weights for each in traces]), np.array([each.output for each in traces]))


def test_the_output_gate_is_qwen3_next(no_rope):
    no_rope("qwen3_next")
    layer = Layer("qwen3_next", **GROUPED, layer_types=["full_attention"], mlp_only_layers=[0])
    both, k, v = layer.qkv()
    q, gate = np.split(both, 2, axis=-1)
    trace = modern.qk_norm_attention(q, k, v, CAUSAL, (1 + layer["q_norm"], 1 + layer["k_norm"]))
    layer.check(trace.weights, modern.gated_output(trace, gate))
