"""The lens and direct effects, against transformers' own outputs and against a forward pass written by hand."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

from attention_core import InputError, analysis, models
from attention_core.analysis.stream.close_up import close_up
from attention_core.analysis.stream.journey import lens_of
from attention_core.models.hooks.logits import Place, read_logits
from attention_core.models.hooks.reading import linear_parts
from attention_core.models.hooks.reading.sites import read_out, tapping
from attention_core.models.hooks.reading.stream import read_stream
from tests.tiny_models import tiny, tiny_tokenizer

TEXT = "a b c d e f g a b"
CAUSAL = {
    "gemma": "norm_before", "gemma2": "norm_around", "gemma3_text": "norm_around", "gpt2": "norm_before",
    "gpt_bigcode": "norm_before", "gpt_neox": "side_by_side", "gpt_oss": "norm_before", "granite": "norm_before",
    "llama": "norm_before", "mistral": "norm_before", "olmo2": "norm_on_outputs", "opt": "norm_before",
    "phi": "side_by_side", "phi3": "norm_before", "qwen2": "norm_before", "qwen3": "norm_before",
}  # fmt: skip
MASKED = ["albert", "bert", "camembert", "distilbert", "electra", "modernbert", "roberta", "xlm-roberta"]
PROMPTS = pd.read_csv(Path(__file__).with_name("indirect_object.csv"))


def trained_looking(family, auto_class=transformers.AutoModelForCausalLM):
    """A new model's biases are 0 and its gains 1, which would hide a term that was left out."""
    config = tiny(family).config
    if family == "granite":
        config.residual_multiplier, config.logits_scaling, config.embedding_multiplier = 0.3, 4.0, 2.0
    if family == "gemma2":
        config.final_logit_softcapping = 3.0
    network = auto_class.from_config(config, attn_implementation="eager").eval().requires_grad_(False)
    for parameter in network.parameters():
        if parameter.ndim == 1:
            parameter += 0.3 * torch.randn_like(parameter)
    return network, models.load(network, tiny_tokenizer())


def ids_of(text):
    return tiny_tokenizer()(text, return_tensors="pt")["input_ids"]


def assert_lens_is(lens, layer, logits):
    best = logits.softmax(-1).topk(lens["rank"].max())
    assert lens[lens.layer == layer].id.tolist() == best.indices.flatten().tolist()
    assert_allclose(lens[lens.layer == layer].probability, best.values.flatten(), atol=1e-5)


@pytest.mark.parametrize("family", CAUSAL)
def test_the_parts_sum_to_the_score_and_the_last_lens_is_the_prediction(family):
    network, model = trained_looking(family)
    logits = network(ids_of(TEXT)).logits[0]

    assert model.card.anatomy.wiring == CAUSAL[family]
    assert model.card.anatomy.positions == ("added" if family in ("gpt2", "gpt_bigcode", "opt") else "rotary")
    assert model.card.anatomy.neurons == 0 if family == "gpt_oss" else model.card.anatomy.neurons >= 32
    assert analysis.direct_effects(model, TEXT, 6, 9).effect.sum() == pytest.approx(
        float(logits[-1, 6] - logits[-1, 9]), abs=1e-4
    )
    alone = analysis.direct_effects(model, TEXT, 6)
    assert alone.effect.sum() == pytest.approx(float(logits[-1, 6] - logits[-1].mean()), abs=1e-4)
    written = analysis.head_writes(model, TEXT, 1, 2)
    assert written.effect.is_monotonic_decreasing
    assert written.set_index("id").effect[6] == pytest.approx(
        alone.query("layer == 1 and head == 2").effect.item(), abs=1e-5
    )
    assert_lens_is(analysis.logit_lens(model, TEXT), 1, logits)


@pytest.mark.parametrize("family", ["bert", "gemma2", "gpt2", "gpt_oss", "granite", "olmo2", "phi"])
def test_in_bfloat16_the_stream_is_read_and_the_gap_in_its_sum_is_given(family):
    network, _ = trained_looking(family, *[transformers.AutoModelForMaskedLM] * (family == "bert"))
    half, exact = (models.load(network.bfloat16(), tiny_tokenizer(), dtype=each) for each in ("bfloat16", "float32"))
    text = "a b c <mask>" if family == "bert" else TEXT
    assert half.card.anatomy == replace(exact.card.anatomy, has_projections=False)
    assert {each.dtype for each in half.network.parameters()} == {torch.bfloat16}

    lens = analysis.logit_lens(half, text, top=16, positions=[-1]).query("layer == 1").sort_values("id")
    assert_allclose(lens.probability, np.exp(analysis.predict(half, text).log_probabilities), atol=0.01)
    sentence = analysis.Sentence(text)
    followed, expected = analysis.follow(half, sentence), analysis.follow(exact, sentence)
    for name, strip in expected.strips.items():
        assert np.linalg.norm(followed.strips[name] - strip) < 0.1 * np.linalg.norm(strip)
    assert lens_of(half, followed).ids[-1, -1] == followed.answers[0].id
    assert close_up(half, sentence, 1, 2).leaving[:8].tolist() == followed.strips["leaving"][1, 2].tolist()
    if family != "bert":
        found, expected = (analysis.direct_effects(model, text, 6, 9) for model in (half, exact))
        assert_allclose(found.effect, expected.effect, atol=0.1 * expected.effect.abs().max())
        assert found.effect.sum() + found.attrs["gap"] == pytest.approx(analysis.score(half, text, 6, 9), abs=1e-4)
        assert abs(expected.attrs["gap"]) < 1e-5 < abs(found.attrs["gap"]) < 0.05
        assert len(analysis.head_writes(half, text, 1, 2)) == 16


@pytest.mark.parametrize("family", MASKED)
def test_a_masked_model_has_a_lens_and_says_why_its_parts_do_not_sum(family):
    network, model = trained_looking(family, transformers.AutoModelForMaskedLM)
    assert_lens_is(analysis.logit_lens(model, "a <mask> c"), 1, network(ids_of("a <mask> c")).logits[0])
    reason = "more than a norm and a matrix" if family == "modernbert" else "a norm after each block"
    with pytest.raises(InputError, match=reason):
        analysis.direct_effects(model, "a <mask> c")


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "llama"])
def test_a_classifier_is_read_where_it_reads(family):
    network, model = trained_looking(family, transformers.AutoModelForSequenceClassification)
    logits = network(ids_of(TEXT)).logits
    assert_lens_is(analysis.logit_lens(model, TEXT), 1, logits)
    if family == "llama":
        assert analysis.direct_effects(model, TEXT, 0, 1).effect.sum() == pytest.approx(
            float(logits[0, 0] - logits[0, 1]), abs=1e-4
        )


def test_the_docs_list_exactly_these_families():
    lines = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8").splitlines()
    assert [re.findall(r"`(.+?)`", line) for line in lines if line.startswith("| The picture")] == [
        list(CAUSAL),
        MASKED,
    ]


def test_an_early_lens_is_the_final_norm_and_unembedding_on_that_block():
    network, model = trained_looking("llama")
    after_first = network(ids_of(TEXT), output_hidden_states=True).hidden_states[1][0]
    assert_lens_is(analysis.logit_lens(model, TEXT), 0, network.lm_head(network.model.norm(after_first)))


def test_a_failed_proof_switches_off_only_what_depends_on_it(monkeypatch):
    monkeypatch.setattr(linear_parts.Norm, "share", lambda self, parts, whole: parts)
    _, model = trained_looking("llama")
    with pytest.raises(InputError, match="do not sum"):
        analysis.head_writes(model, TEXT, 0, 0)
    assert len(analysis.logit_lens(model, TEXT, top=2, positions=[-1])) == 4


def test_a_weights_only_model_says_why():
    with pytest.raises(InputError, match="hides its heads"):
        analysis.logit_lens(trained_looking("bloom")[1], TEXT)


@pytest.mark.parametrize(
    "options", [{"top": 0}, {"top": 101}, {"positions": [9]}, {"positions": []}, {"positions": [0.5]}]
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=r"top|position"):
        analysis.logit_lens(trained_looking("gpt2")[1], TEXT, **options)


def test_a_tap_changes_its_own_thread_only():
    _, model = trained_looking("opt")

    def logits():
        return read_logits(model.network, {"input_ids": ids_of(TEXT)}, Place(8))

    plain = logits()
    with tapping(lambda site, layer, value: 0 * value if (site, layer) == ("mlp", 1) else None):
        changed = logits()
        with ThreadPoolExecutor(1) as other:
            assert torch.equal(other.submit(logits).result(), plain)
    assert not torch.allclose(changed, plain, atol=1e-2)


def test_the_name_movers_write_the_indirect_object(gpt2):
    tables = [analysis.direct_effects(gpt2, row.text, row.target, row.versus) for row in PROMPTS.itertuples()]
    mean = tables[0].assign(effect=np.mean([table.effect for table in tables], axis=0))
    assert mean.effect.sum() == pytest.approx(2.651, abs=2e-3)
    heads = mean[mean.part == "head"].set_index(["layer", "head"]).effect
    expected = {(9, 9): 1.691, (10, 7): -0.921, (9, 6): 0.553, (10, 0): 0.528, (11, 10): -0.427}
    assert heads[heads.abs().nlargest(5).index].to_dict() == pytest.approx(expected, abs=2e-3)


def test_the_answer_forms_in_block_9(gpt2):
    scores = []
    for row in PROMPTS.itertuples():
        tensors = gpt2.encode(row.text).tensors
        last = tensors["input_ids"].shape[1] - 1
        logits = read_out(
            gpt2.network, read_stream(gpt2.network, gpt2.sites, tensors, [last], Place(last)).leaving[6:, 0]
        )
        [target], [versus] = gpt2.text.ids_of(row.target), gpt2.text.ids_of(row.versus)
        scores.append((logits[:, target] - logits[:, versus]).numpy())
    assert_allclose(np.mean(scores, axis=0), [-0.41, 1.36, 1.48, 7.80, 5.58, 2.65], atol=6e-3)


def test_a_name_mover_promotes_the_name_and_a_negative_one_suppresses_it(gpt2):
    text = "When Mary and John went to the store, John gave a drink to"
    assert analysis.head_writes(gpt2, text, 9, 9).label.iloc[0] == "␣Mary"
    assert "Mary" in analysis.head_writes(gpt2, text, 10, 7).label.iloc[-1]


def test_the_sum_keeps_its_digits_over_a_whole_vocabulary(gpt2):
    text = "When Mary and John went to the store, John gave a drink to"
    logits = analysis.predict(gpt2, text).logits.astype(float)
    assert analysis.direct_effects(gpt2, text).effect.sum() == pytest.approx(logits.max() - logits.mean(), abs=5e-4)
