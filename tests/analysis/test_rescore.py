"""A formula inside a model, against transformers with the same change written by hand."""

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

from attention_core import InputError, analysis, formulas, masks, models, positions
from attention_core.analysis import Block, Rescore, Swap
from attention_core.experiments.modern.own_formula import PRESETS
from attention_core.models.hooks import capture
from tests.tiny_models import tiny, tiny_tokenizer

TEXT = "a b c d e f g a b"
IDS = tiny_tokenizer()(TEXT, return_tensors="pt")["input_ids"]


def causal(family="llama", **changes):
    return tiny(family, transformers.AutoModelForCausalLM, **changes).requires_grad_(False)


@pytest.fixture(scope="module")
def model():
    return models.load(causal(), tiny_tokenizer())


@pytest.mark.parametrize("weights_at_once", [10**6, 1], ids=["all heads at once", "a head at a time"])
def test_alibi_is_a_mask_given_to_transformers_for_the_loss_and_while_writing(model, monkeypatch, weights_at_once):
    monkeypatch.setattr(capture, "_WEIGHTS_AT_ONCE", weights_at_once)
    plain, ids, alibi = causal(), IDS, [Rescore(PRESETS["ALiBi"])]

    def changed(ids):
        n = ids.shape[1]
        mask = torch.tensor(positions.alibi(n, 4) + masks.causal().additive(n), dtype=torch.float32)
        return plain(ids, attention_mask=mask[None], labels=ids)

    assert analysis.perplexity(model, TEXT, alibi) == pytest.approx(changed(ids).loss.exp().item(), rel=1e-4)
    for _ in range(5):
        ids = torch.cat([ids, changed(ids).logits[:, -1:].argmax(-1)], dim=1)
    written = tiny_tokenizer().decode(ids[0, IDS.shape[1] :], skip_special_tokens=True)
    assert analysis.continuation(model, TEXT, alibi, 5).split() == written.split() != []


@pytest.mark.filterwarnings("ignore:flex_attention called without")
def test_the_exported_score_mod_gives_the_same_logits_in_flex_attention(model):
    formula = "2 * tanh(score) * (layer + 1) - head * (query - key) / length if key != 2 else -inf"
    exec(formulas.score_mod_source(formula), exported := {})

    def flex(module, q, k, v, mask, **_):
        k, v = (each.repeat_interleave(2, dim=1) for each in (k, v))
        return exported["attention"](q, k, v, module.layer_idx).transpose(1, 2), None

    transformers.AttentionInterface.register("exported_formula", flex)
    plain = causal()
    plain.set_attn_implementation("exported_formula")
    assert_allclose(analysis.predict(model, TEXT, [Rescore(formula)]).logits, plain(IDS).logits[0, -1], atol=1e-4)


@pytest.mark.parametrize("family", ["gemma2", "gpt_oss"])
def test_the_models_own_cap_sink_and_window_stay(family):
    model = models.load(causal(family), tiny_tokenizer())
    same, own = (analysis.predict(model, TEXT, changes).logits for changes in ([Rescore("score")], []))
    assert_allclose(same, own, atol=1e-5)


@pytest.mark.parametrize(
    ("formulas", "others"),
    [
        ([Rescore("score / 2", [(1, 3)])], [Swap(temperature=2, heads=[(1, 3)])]),
        ([Rescore("score / 2 if layer == 1 and head == 3 else score")], [Swap(temperature=2, heads=[(1, 3)])]),
        ([Rescore("score / 2"), Rescore("-inf if key == 0 else score")], [Swap(temperature=2), Block(0)]),
        ([Block(0), Rescore("0")], [Rescore("0 if key else -inf")]),
    ],
)
def test_it_agrees_and_combines_with_the_other_interventions(model, formulas, others):
    found, expected, unchanged = (analysis.predict(model, TEXT, each).logits for each in (formulas, others, []))
    assert_allclose(found, expected, atol=1e-5)
    assert np.abs(found - unchanged).max() > 1e-3


@pytest.mark.parametrize("formula", ["1e38 * (key > query)", "inf if key > query else -3.4e38", "-inf"])
def test_no_formula_lets_a_token_see_a_later_one(model, formula):
    first, second = (analysis.token_losses(model, text, [Rescore(formula)]) for text in (TEXT, "a b c d g g g g g"))
    assert np.isfinite(first["loss"]).all()
    assert_allclose(first["loss"][:3], second["loss"][:3], atol=1e-6)


def test_mistakes_are_named(model):
    with pytest.raises(InputError, match="Did you mean score"):
        Rescore("scor")
    with pytest.raises(InputError, match="gives inf for query 0 and key 0"):
        analysis.predict(model, TEXT, [Rescore("1 / key")])
