"""Patching, paths and circuits on tiny models, against plain transformers with plain hooks on one padded batch."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from transformers.models.llama import modeling_llama

from attention_core import InputError, analysis, models
from attention_core.analysis import Ablate, Patch
from attention_core.io.circuits import Edge
from attention_core.models.hooks.changing import quick_sweeps
from attention_core.models.hooks.changing.interventions import HEAD_SITES
from attention_core.server.cache import size_of
from tests.tiny_models import FULL, IS_OLDEST, SIZES, tiny, tiny_tokenizer

PROMPTS = pd.DataFrame(
    [
        ("a b c d e f", "a", "b", "a b g c a f"),
        ("c c a g", "d", "g", "e c b g"),
        ("g f e d c b", "c", "e", "g f a a c d"),
        ("b a d d a g e f", "f", "a", "b a d d c c e f"),
    ],
    columns=["text", "target", "versus", "patch_from"],
)
LAYERS, HEADS = 3, 4
EVERY_HEAD = list(np.ndindex(LAYERS, HEADS))


@cache
def llama():
    """Three layers, whose four heads share two keys and values."""
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model("llama", **SIZES | FULL["llama"] | {"num_hidden_layers": LAYERS})
    network = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()
    return network.requires_grad_(False), models.load(network, tiny_tokenizer())


def by_hand(column, edit=lambda layer, site, value: value):
    """Each prompt's score and every activation, from Llama's forward pass written out. `edit` may replace any."""
    network, tokenizer = llama()[0], tiny_tokenizer()
    batch = tokenizer(list(PROMPTS[column]), padding=True, return_tensors="pt")
    x, n, seen = network.model.embed_tokens(batch["input_ids"]), batch["input_ids"].shape[1], {}
    cos, sin = network.model.rotary_emb(x, torch.arange(n)[None])
    for layer, block in enumerate(network.model.layers):

        def site(name, value, layer=layer):
            seen[layer, name] = edit(layer, name, value)
            return seen[layer, name]

        normed, attention = block.input_layernorm(x), block.self_attn
        q, k, v = (
            part(normed).unflatten(-1, (-1, 8)).transpose(1, 2)
            for part in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        q, k = modeling_llama.apply_rotary_pos_emb(q, k, cos, sin)
        q, k, v = site("query", q), site("key", k[:, [0, 0, 1, 1]]), site("value", v[:, [0, 0, 1, 1]])
        scores = (q @ k.mT / 8**0.5).masked_fill(torch.ones(n, n).triu(1) > 0, -torch.inf)
        output = site("output", site("weights", scores.softmax(-1)) @ v)
        x = x + attention.o_proj(output.transpose(1, 2).flatten(2))
        x = x + block.mlp(block.post_attention_layernorm(x))
    rows = torch.arange(len(x))
    logits = network.lm_head(network.model.norm(x))[rows, batch["attention_mask"].sum(1) - 1]
    target, versus = (tokenizer.convert_tokens_to_ids(list(PROMPTS[name])) for name in ("target", "versus"))
    return logits[rows, target] - logits[rows, versus], seen


def taking(source, heads, site, position=None):
    lengths = PROMPTS["text"].str.split().str.len()

    def edit(layer, name, value):
        value = value.clone()
        for head in [head for at, head in heads if (at, name) == (layer, site)]:
            for row, length in enumerate(lengths):
                where = slice(None) if position is None else position % length
                value[row, head, where] = source[layer, name][row, head, where]
        return value

    return edit


def path_by_hand(sender, receivers, site):
    (before, clean), donor = by_hand("text"), by_hand("patch_from")[1]
    hold, send = taking(clean, EVERY_HEAD, "output"), taking(donor, [sender], "output")
    after, reached = by_hand("text", lambda layer, name, value: send(layer, name, hold(layer, name, value)))
    return (by_hand("text", taking(reached, receivers, site))[0] if receivers else after) - before


def assert_effects(table, effects):
    effects = torch.stack(effects).detach().numpy()  # (heads, prompts)
    assert np.abs(effects).max() > 0.01
    assert_allclose(table["effect"], effects.mean(axis=1), atol=1e-4)
    assert_allclose(table["spread"], effects.std(axis=1), atol=1e-4)
    assert (table["prompts"] == len(PROMPTS)).all()


@pytest.mark.parametrize("position", [None, 2, -1])
@pytest.mark.parametrize("site", HEAD_SITES)
def test_patching_its_estimate_and_the_intervention(site, position):
    model, (before, clean), donor = llama()[1], by_hand("text"), by_hand("patch_from")[1]
    exact = [by_hand("text", taking(donor, [head], site, position))[0] - before for head in EVERY_HEAD]
    assert_effects(analysis.head_effects(model, PROMPTS, site=site, position=position), exact)

    nudges = {layer: torch.zeros_like(clean[layer, site], requires_grad=True) for layer in range(LAYERS)}
    by_hand("text", lambda layer, name, value: value + nudges[layer] if name == site else value)[0].sum().backward()
    moves = [(layer, taking(donor, [(layer, head)], site, position)) for layer, head in EVERY_HEAD]
    first_order = [
        ((move(layer, site, clean[layer, site]) - clean[layer, site]) * nudges[layer].grad).sum(dim=(1, 2, 3))
        for layer, move in moves
    ]
    assert_effects(
        analysis.head_effects(model, given=PROMPTS, site=site, position=position, estimate=True), first_order
    )

    heads = [(0, 1), (1, 2), (1, 3)]
    expected = by_hand("text", taking(donor, heads, site, position))[0]
    assert_allclose(
        analysis.predict(model, PROMPTS, [Patch(heads, None, site, position)])["score"], expected, atol=1e-4
    )
    logits = analysis.predict(model, PROMPTS.text[0], [Patch(heads, PROMPTS.patch_from[0], site, position)]).logits
    assert logits[5] - logits[6] == pytest.approx(expected[0].item(), abs=1e-4)


@pytest.mark.parametrize(
    ("receivers", "site"),
    [([], "query"), ([(2, 1), (1, 2)], "query"), ([(2, 0)], "key"), ([(1, 0), (1, 3), (2, 2)], "value")],
)
def test_paths(receivers, site):
    expected = [path_by_hand(sender, receivers, site) for sender in EVERY_HEAD]
    assert_effects(analysis.path_effects(llama()[1], PROMPTS, receivers, site), expected)


def test_the_edges_of_a_circuit():
    model = llama()[1]
    edges = [Edge((1, 1)), Edge((0, 2), (2, 1), "key"), Edge((1, 0), (2, 1), "key"), Edge((0, 2), (1, 3), "value")]
    found = analysis.edge_effects(model, PROMPTS, edges)
    expected = [path_by_hand(low, [high] if high else [], site).mean() for low, high, site in edges]
    assert_allclose(found["effect"], expected, atol=1e-4)


def test_faithfulness():
    heads, donor = [(0, 0), (1, 3), (2, 1)], by_hand("patch_from")[1]

    def keeping(kept):
        return by_hand("text", taking(donor, set(EVERY_HEAD) - set(kept), "output"))[0].mean().item()

    found = analysis.faithfulness(llama()[1], PROMPTS, heads, drop_each=True)
    assert_allclose(
        [found.score, found.full, found.empty], [keeping(heads), keeping(EVERY_HEAD), keeping([])], atol=1e-4
    )
    without = found.table[found.table["kept"] == "without"]
    assert_allclose(without["score"], [keeping(set(heads) - {head}) for head in heads], atol=1e-4)
    assert len(set(found.random)) == 5
    gains = [keeping({*heads, head}) - keeping(heads) for head in EVERY_HEAD]
    assert_allclose(analysis.missing_heads(llama()[1], PROMPTS, heads)["effect"], gains, atol=1e-4)
    everything = analysis.faithfulness(llama()[1], PROMPTS, EVERY_HEAD)
    assert_allclose([everything.score, *everything.random], found.full, atol=1e-4)


def test_a_set_gives_the_prompts_behind_its_means():
    model = llama()[1]
    predicted = analysis.predict(model, PROMPTS)
    assert_allclose(predicted[["score", "contrast"]].T, [by_hand("text")[0], by_hand("patch_from")[0]], atol=1e-4)
    each = analysis.head_effects(model, PROMPTS, by_prompt=True)
    assert_allclose(
        each[each["prompt"] == 1]["effect"], analysis.head_effects(model, *PROMPTS.iloc[1])["effect"], atol=1e-4
    )
    assert analysis.direct_effects(model, PROMPTS)["effect"].sum() == pytest.approx(predicted["score"].mean(), abs=1e-4)
    parts = analysis.direct_effects(model, PROMPTS, by_prompt=True)
    assert_allclose(parts.groupby("prompt")["effect"].sum(), predicted["score"], atol=1e-4)


def assert_sweep_equals_one_head_at_a_time(model, text):
    swept = analysis.head_effects(model, text, 1, 0, mode="mean")
    alone = [analysis.predict(model, text, [Ablate([head], "mean")]).logits for head in np.ndindex(model.card.shape())]
    assert_allclose(swept["after"], [logits[1] - logits[0] for logits in alone], atol=1e-4)


@pytest.mark.parametrize("family", ["gpt2", "gemma2", "gpt_neox", "gpt_oss", "opt", "albert", "electra", "modernbert"])
def test_the_quick_sweep_equals_the_plain_one_in_other_families(family):
    is_masked = family in ("albert", "electra", "modernbert")
    network = tiny(family, transformers.AutoModelForMaskedLM if is_masked else transformers.AutoModelForCausalLM)
    model, text, other = models.load(network, tiny_tokenizer()), "a b c <mask> e f", "a b g <mask> c f"
    assert_sweep_equals_one_head_at_a_time(model, text)
    assert quick_sweeps._agrees_with_plain[model.network]

    def results():
        paths = [
            analysis.path_effects(model, text, each, target="a c", versus="b", patch_from=other)
            for each in ([], [(1, 2)])
        ]
        return pd.concat([analysis.head_effects(model, text, "a d", "b e f", other), *paths])["effect"]

    quick = results()
    quick_sweeps._agrees_with_plain[model.network] = False
    assert_allclose(quick, results(), atol=1e-4)


@pytest.mark.skipif(IS_OLDEST, reason="Gemma 4 needs a later transformers")
def test_layers_that_share_keys_and_a_classifier_with_no_pad_token():
    torch.manual_seed(0)
    sizes = SIZES | {"num_hidden_layers": 4, "num_key_value_heads": 2, "head_dim": 8, "num_kv_shared_layers": 2}
    sizes |= {"vocab_size_per_layer_input": 16, "hidden_size_per_layer_input": 4, "global_head_dim": 8}
    shared = transformers.AutoConfig.for_model(
        "gemma4_text", **sizes, layer_types=["sliding_attention", "full_attention"] * 2
    )
    unpadded = transformers.AutoConfig.for_model("gpt2", **SIZES | {"pad_token_id": None})
    for auto_class, config in [
        (transformers.AutoModelForCausalLM, shared),
        (transformers.AutoModelForSequenceClassification, unpadded),
    ]:
        model = models.load(auto_class.from_config(config).eval(), tiny_tokenizer())
        assert_sweep_equals_one_head_at_a_time(model, "a b c d")


def test_a_stopped_sweep_has_done_the_most_urgent_heads_and_holds_one_group():
    model, sizes = llama()[1], []
    for copies in (8, 80):
        job = analysis.head_effects.__wrapped__(model, pd.concat([PROMPTS] * copies), first=[(2, 1), (0, 2), (2, 2)])
        job.advance(model)
        table = job.result()
        assert table.index[table["effect"].notna()].tolist() == [8, 9, 10, 11]
        sizes.append(size_of(job._kept))
    assert sizes[0] == pytest.approx(sizes[1], rel=0.05)


def test_rows_that_cannot_be_used_are_listed_with_the_reason():
    rows = [("a b", "a z", "c", "a c"), ("a b", "a", "c", "a"), ("a b", "a", None, "a c"), (" ", "a", "b", "c")]
    prompts = pd.concat([PROMPTS, pd.DataFrame(rows, columns=PROMPTS.columns)], ignore_index=True)
    with pytest.warns(UserWarning, match="4 skipped"):
        table = analysis.head_effects(llama()[1], prompts)
    assert_allclose(table, analysis.head_effects(llama()[1], PROMPTS))
    causes = ["not in the model's vocabulary", "the other has 1", "versus is empty", "no text"]
    assert [(each.line, cause in each.reason) for each, cause in zip(table.attrs["skipped"], causes, strict=True)] == [
        (row, True) for row in (5, 6, 7, 8)
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: analysis.head_effects(model, PROMPTS, site="mlp"), "Use one of output, query"),
        (lambda model: analysis.head_effects(model, PROMPTS, position=5), "no position 5"),
        (lambda model: analysis.head_effects(model, "a", given="b"), "once"),
        (lambda model: analysis.head_effects(model, [{"text": "a", "target": "z"}]), "For example, row 1"),
        (lambda model: analysis.path_effects(model, PROMPTS, [(0, 1)]), "before layer 0"),
        (lambda model: analysis.path_effects(model, PROMPTS, (1, 2)), "not a head"),
        (lambda model: analysis.path_effects(model, PROMPTS, [(1, 2)], "output"), "A path ends in"),
        (lambda model: analysis.faithfulness(model, PROMPTS, [(3, 0)]), "no head 3.0"),
        (lambda model: analysis.predict(model, "a b", [Patch([(0, 0)])]), "Give it one as patch_from"),
        (lambda model: analysis.continuation(model, "a b", [Patch([(0, 0)], "b a")]), "only predict"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call(llama()[1])
