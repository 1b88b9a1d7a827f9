"""A head from its weights, and the sources of a score: against real runs, plain formulas and GPT-2's values."""

from functools import cache
from statistics import median_high

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

from attention_core import InputError, analysis, models
from attention_core.analysis.atlas.plane import in_one_plane
from attention_core.models.catalogue import PYTHIA
from attention_core.models.hooks.logits import Place
from attention_core.models.hooks.reading.stream import read_stream
from tests.analysis.test_stream import CAUSAL, MASKED, TEXT, ids_of, trained_looking

LAMP = "Lamp river tiger paper cloud stone. Lamp river tiger"


@cache
def small(family):
    is_causal = family in CAUSAL
    return trained_looking(
        family, transformers.AutoModelForCausalLM if is_causal else transformers.AutoModelForMaskedLM
    )


def stream_of(model):
    return read_stream(model.network, model.sites, model.encode(TEXT).tensors, range(9), Place(8))


def lead_in(trace, query, key):
    return trace.logits[query, key] - trace.logits[query][trace.allowed[query]].mean()


def by_name(table):
    return {
        (row.part, *(int(n) for n in (row.layer, row.head) if str(n) != "<NA>")): row.effect
        for row in table.itertuples()
    }


@pytest.mark.parametrize("family", [*CAUSAL, *MASKED])
def test_the_weights_give_the_runs_own_q_k_v_and_output(family):
    _, model = small(family)
    run, stream, written = model.run(TEXT), stream_of(model), []
    with model.sites.blocks[1].output_matrix.register_forward_hook(lambda _, took, gave: written.append(gave.clone())):
        model.network(ids_of(TEXT))
    total = 0
    for head in range(4):
        weights, trace = model.head_weights(1, head), run.head(1, head)
        for ours, theirs in zip(weights.qkv(stream.entering[1]), (trace.q, trace.k, trace.v), strict=True):
            assert_allclose(ours, theirs, atol=2e-4)
        read = model.sites.blocks[1].projections.read(stream.entering[1]).numpy()
        assert_allclose(read @ weights.v + weights.v_bias, trace.v, atol=2e-4)
        if model.card.anatomy.positions == "added":
            assert_allclose(read @ weights.q + weights.q_bias, trace.q, atol=2e-4)
            assert_allclose(read @ weights.k + weights.k_bias, trace.k, atol=2e-4)
        total += trace.output @ weights.o
    bias = model.sites.blocks[1].output_matrix.bias
    assert_allclose(total + (0 if bias is None else bias.numpy()), written[-1].reshape(9, -1), atol=5e-4)


def test_the_weights_are_copies_and_folding_keeps_the_queries():
    _, model = small("gpt2")
    model.head_weights(1, 2).o[:] = 0
    assert model.head_weights(1, 2).o.any()
    folded, entering = model.head_weights(1, 2, folded=True), stream_of(model).entering[1].numpy()
    scaled = entering / np.sqrt(entering.var(-1, keepdims=True) + 1e-5)  # neither centred nor multiplied by the gain
    assert_allclose(scaled @ folded.q + folded.q_bias, model.run(TEXT).head(1, 2).q, atol=2e-4)
    with pytest.raises(InputError, match="32 numbers"):
        folded.qkv(np.zeros((3, 5)))


@pytest.mark.parametrize("family", [*CAUSAL, "modernbert"])
def test_the_sources_sum_to_the_lead(family):
    _, model = small(family)
    run, chance = model.run(TEXT), np.random.default_rng(0)
    for layer, head in [(0, 1), (1, 0), (1, 3)]:
        trace, query = run.head(layer, head), int(chance.integers(3, 9))
        key = int(chance.choice(np.flatnonzero(trace.allowed[query])))
        found = analysis.score_sources(model, TEXT, layer, head, query, key, "both", split_embedding=True)
        assert_allclose(found.groupby("side").effect.sum(), lead_in(trace, query, key), atol=1e-3)
        assert found.attrs["weight"] == pytest.approx(trace.weights[query, key], abs=1e-4)
        assert (found.part == "head").sum() == 2 * 4 * layer


def test_each_share_is_what_that_part_adds_with_the_norm_held():
    """Not only the sum: worked out forwards, with transformers' own rotation, on a model that shares keys."""
    network, model = small("llama")
    stream, trace = stream_of(model), model.run(TEXT).head(1, 3)
    first, second = network.model.layers
    entering, (cos, sin) = stream.entering[1], network.model.rotary_emb(stream.entering[1], torch.arange(9)[None])
    parts = {("embedding",): stream.entering[0], ("mlp", 0): stream.mlp[0]}
    for head in range(4):
        columns = slice(8 * head, 8 * head + 8)
        parts["head", 0, head] = stream.heads[0][:, columns] @ first.self_attn.o_proj.weight[:, columns].T
    found = by_name(analysis.score_sources(model, TEXT, 1, 3, 7, 2))
    for name, part in parts.items():
        normed = second.input_layernorm.weight * part * (entering.square().mean(-1, keepdim=True) + 1e-6).rsqrt()
        k = second.self_attn.k_proj(normed)[None, None, :, 8:]
        k = transformers.models.llama.modeling_llama.apply_rotary_pos_emb(k, k, cos, sin)[1][0, 0].numpy()
        scores = k[:8] @ trace.q[7] * trace.scale
        assert found[name] == pytest.approx(scores[2] - scores.mean(), abs=1e-3)


def test_a_cell_may_lie_in_an_answer():
    _, model = small("phi")
    after, whole = (
        analysis.score_sources(model, "a b c", 1, 0, 4, 1, target=" d e"),
        analysis.score_sources(model, TEXT, 1, 0, 4, 1),
    )
    assert_allclose(after.effect, whole.effect, atol=1e-4)


def test_a_head_that_is_off_is_no_source():
    _, model = small("qwen3")
    found = analysis.score_sources(model, TEXT, 1, 0, -1, 3, off=[(0, 2)])
    assert by_name(found)["head", 0, 2] == 0 != by_name(analysis.score_sources(model, TEXT, 1, 0, -1, 3))["head", 0, 2]
    assert found.effect.sum() == pytest.approx(found.attrs["lead"], abs=1e-3)


@pytest.mark.parametrize(
    ("family", "cell", "options", "reason"),
    [
        ("bert", (3, 1), {}, "normalises its whole stream"),
        ("llama", (2, 5), {}, "The mask hides"),
        ("mistral", (8, 0), {}, "The mask hides"),
        ("llama", (9, 0), {}, "no position 9"),
        ("llama", (3, 1), {"side": "value"}, "Choose from key"),
    ],
)
def test_a_score_that_cannot_be_split_says_why(family, cell, options, reason):
    with pytest.raises(InputError, match=reason):
        analysis.score_sources(small(family)[1], TEXT, 1, 0, *cell, **options)


@pytest.mark.parametrize("family", ["gpt2", "gemma2", "qwen3", "olmo2"])
def test_copying_and_composition_are_their_plain_formulas(family):
    network, model = small(family)
    sender, receiver = (model.head_weights(*head, folded=True) for head in [(0, 1), (1, 2)])
    ov, norm = sender.v @ sender.o, np.linalg.norm
    reads = {"query": receiver.q @ receiver.k.T, "key": receiver.k @ receiver.q.T, "value": receiver.v @ receiver.o}
    for site, matrix in reads.items():
        scores = analysis.composition(model, site).set_index(["sender_layer", "sender_head", "layer", "head"]).score
        assert len(scores) == 16
        assert scores[0, 1, 1, 2] == pytest.approx(norm(ov @ matrix) / norm(ov) / norm(matrix), abs=1e-5)

    gain = model.sites.unembedding.norm.gain.numpy()
    unembedding = gain[:, None] * network.get_output_embeddings().weight.T.numpy()
    circuit = network.get_input_embeddings().weight.numpy() @ ov @ (unembedding - unembedding.mean(1, keepdims=True))
    eigenvalues = np.linalg.eigvals(circuit)
    assert analysis.copying(model).score[1] == pytest.approx(
        eigenvalues.sum().real / np.abs(eigenvalues).sum(), abs=1e-3
    )


def test_composition_says_what_it_ignores():
    notes = {family: analysis.composition(small(family)[1]).attrs["notes"] for family in ("gpt2", "llama", "bert")}
    assert not notes["gpt2"] and "rotates" in notes["llama"][0] and "rescales" in notes["bert"][0]
    with pytest.raises(InputError, match="norm after each block"):
        analysis.copying(small("bert")[1])


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_in_the_first_layer_the_preferred_offsets_are_a_real_runs(family):
    """Layer 0 sees no context, so there the weights tell the whole story."""
    _, model = small(family)
    ordinary = sorted(set(range(12)) - set(model.text.tokenizer.all_special_ids))
    keys = np.mean([model.run([token] * 33).head(0, 1).k for token in ordinary[:8]], axis=0)
    trace = model.run([7] * 33).head(0, 1)
    scores = keys[16:] @ trace.q[32] * trace.scale
    found = analysis.preferred_offsets(model, 0, 1, "c")
    assert found.offset.tolist() == list(range(-16, 1))
    assert_allclose(found.effect, scores - scores.mean(), atol=1e-3)


def test_the_plane_keeps_what_was_two_dimensional():
    q, k = np.random.default_rng(0).normal(size=(2, 30, 2)) * [[[5]], [[0.1]]]
    turn = np.linalg.qr(np.random.default_rng(1).normal(size=(8, 2)))[0].T
    points, kept = in_one_plane(q @ turn, k @ turn + 40)
    assert kept == pytest.approx(1)
    assert_allclose(points[:30] @ points[30:].T, (q - q.mean(0)) @ (k - k.mean(0)).T, atol=1e-9)


def test_the_plane_holds_each_sentences_own_queries_and_keys(minilm):
    texts = ["The cat sat.", "It was a much longer day than that one."]
    found = analysis.query_key_plane(minilm, 2, 3, texts)
    traces = [minilm.run(text).head(2, 3) for text in texts]
    points, _ = in_one_plane(*(np.concatenate([getattr(each, name)[1:-1] for each in traces]) for name in "qk"))
    assert_allclose(found[["x", "y"]], points, atol=1e-3)
    assert [row.sentence[row.start : row.end] for row in found.itertuples()] == found.label.tolist()
    assert len(analysis.query_key_plane(minilm, 0, 0, analysis.sample_corpus("varied"))) < 1400


def test_gpt2s_copying_and_composition(gpt2):
    copying = analysis.copying(gpt2).set_index(["layer", "head"]).score
    assert_allclose(
        copying[[(10, 0), (5, 5), (9, 9), (10, 7), (11, 10)]], [0.971, 0.816, 0.255, -0.108, 0.994], atol=6e-4
    )
    every = analysis.composition(gpt2)
    best = every.query("layer == 5 and head == 5").nlargest(2, "score")
    assert best[["sender_layer", "sender_head"]].to_numpy().tolist() == [[4, 11], [4, 7]]
    assert_allclose(best.score, [0.0972, 0.0902], atol=6e-5)
    assert median_high(every.query("layer == 5 and head == 5").score) == pytest.approx(0.0357, abs=6e-5)
    assert len(every) == 144 * 66 and every.score.median() == pytest.approx(every.attrs["chance"], rel=0.2)


def test_gpt2s_induction_head_finds_its_key_through_the_previous_token_head(gpt2):
    by_key, by_query = (analysis.score_sources(gpt2, LAMP, 5, 5, -1, 4, side) for side in ("key", "query"))
    assert list(by_key) == ["part", "layer", "head", "effect"]
    assert_allclose(
        [by_key.attrs["weight"], by_key.effect.sum(), by_query.effect.sum()], [0.853, 6.689, 6.689], atol=6e-4
    )
    key, query = by_name(by_key), by_name(by_query)
    assert_allclose([key["head", 4, 11], key["mlp", 4], key["head", 2, 2]], [3.148, 1.021, 0.691], atol=6e-4)
    assert_allclose([query["mlp", 0], query["head", 3, 0], query["bias", 5]], [3.154, 1.475, -0.433], atol=6e-4)


def test_real_words_tell_a_name_mover_from_a_suppressor(gpt2):
    """By their eigenvalues, 11.10 copies far more than 9.9."""
    assert analysis.promoted_words(gpt2, 9, 9, "paper").label[0] == "␣paper"
    assert analysis.promoted_words(gpt2, 11, 10, " paper").attrs["rank"] > 50_200
    assert (analysis.copied_words(gpt2, 9, 9)["rank"] == 1).mean() > 0.4
    assert (analysis.copied_words(gpt2, 11, 10).effect < 0).mean() > 0.9
    assert analysis.preferred_keys(gpt2, 3, 0, "paper").label[0] == "␣paper"  # a duplicate-token head
    with pytest.raises(InputError, match="not one token"):
        analysis.promoted_words(gpt2, 9, 9, "antidisestablishment")


@pytest.mark.downloads
def test_pythias_induction_head_is_fed_by_its_previous_token_head():
    model = models.load(PYTHIA)
    found = analysis.score_sources(model, models.Prompt(LAMP, start_token=True), 3, 6, -1, 5)
    assert found.attrs["key"] == "paper" and found.attrs["weight"] > 0.9
    assert max(by_name(found).items(), key=lambda item: item[1])[0] == ("head", 2, 1)
    assert found.effect.sum() == pytest.approx(found.attrs["lead"], rel=1e-3)
    best = analysis.composition(model).query("layer == 3 and head == 6").nlargest(1, "score")
    assert best[["sender_layer", "sender_head"]].to_numpy().tolist() == [[2, 1]]
    assert analysis.preferred_offsets(model, 2, 1, "paper").set_index("offset").effect.idxmax() == -1
