"""A model with attention in some layers only shows those, under their true numbers, everywhere."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from attention_core import InputError, analysis, models
from tests.tiny_models import HYBRIDS, tiny, tiny_tokenizer

TEXT, OTHER = "a b c d e f g", "a b c g e f g"
HEADS = {(layer, head) for layer in (1, 3) for head in range(4)}


@pytest.fixture(scope="module")
def model():
    return models.load(tiny("lfm2", transformers.AutoModelForCausalLM), tiny_tokenizer())


@pytest.mark.parametrize("family", HYBRIDS)
def test_a_head_is_the_one_in_the_block_of_its_number(family):
    network = tiny(family, transformers.AutoModelForCausalLM)
    ids = tiny_tokenizer()(TEXT, return_tensors="pt")["input_ids"]
    attention, seen = network.model.layers[3].self_attn, []
    attention.register_forward_hook(lambda module, inputs, output: seen.append(output[1]))
    with torch.no_grad():
        before = network(ids).logits[0, -1].log_softmax(-1)[6].item()
        (attention.out_proj if family == "lfm2" else attention.o_proj).weight.unflatten(1, (4, -1))[:, 2] = 0
        after = network(ids).logits[0, -1].log_softmax(-1)[6].item()

    model = models.load(tiny(family, transformers.AutoModelForCausalLM), tiny_tokenizer())
    np.testing.assert_allclose(model.run(TEXT).head(3, 2).weights, seen[0][0, 2], atol=1e-5)
    effects = analysis.head_effects(model, TEXT, "b").set_index(["layer", "head"])["effect"]
    assert effects[3, 2] == pytest.approx(after - before, abs=1e-4) and abs(after - before) > 1e-3
    assert analysis.predict(model, TEXT, [analysis.Ablate([(3, 2)])]).log_probabilities[6] == pytest.approx(
        after, abs=1e-4
    )
    written = tiny(family, transformers.AutoModelForCausalLM).generate(ids, max_new_tokens=3, do_sample=False)
    assert list(model.run(TEXT, generate=3).stack().keys.ids) == written[0].tolist()


TABLES = {
    "statistics": lambda model: model.run(TEXT).statistics(),
    "effects": lambda model: analysis.head_effects(model, TEXT, "b", patch_from=OTHER, site="value"),
    "estimates": lambda model: analysis.head_effects(model, TEXT, "b", estimate=True),
    "paths": lambda model: analysis.path_effects(model, TEXT, [(3, 0)], target="b", patch_from=OTHER),
    "links": lambda model: analysis.linking_heads(model.run(TEXT), "g", "b"),
    "changes": lambda model: analysis.changed_heads(model.run(TEXT), model.run(OTHER)),
    "roles": lambda model: analysis.head_roles(model, [TEXT, OTHER])[["layer", "head", "entropy"]],
    "similar": lambda model: analysis.similar_heads(model, 3, 1),
    "moved": lambda model: analysis.moved_heads(model, model),
    "map": analysis.similarity_map,
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_has_a_row_for_each_real_head_and_no_other(model, name):
    table = TABLES[name](model)
    assert sorted(zip(table["layer"], table["head"], strict=True)) == sorted(HEADS)
    assert not pd.isna(table).any(axis=None)


def test_what_has_no_meaning_is_refused(model):
    run = model.run(TEXT)
    for ask in (lambda: run.weights(2), lambda: analysis.predict(model, TEXT, [analysis.Ablate([(2, 0)])])):
        with pytest.raises(InputError, match=r"Layer 2 .* has no attention.*1, 3"):
            ask()
    with pytest.raises(InputError, match="also mixes tokens"):
        analysis.rollout(run)
    with pytest.raises(InputError, match="also mixes tokens"):
        analysis.token_effects(model, TEXT, "relevance")
    with pytest.raises(InputError, match="every layer"):
        analysis.pruning_curve(model, [TEXT, OTHER])
    with pytest.raises(InputError, match="known way"):
        analysis.logit_lens(model, TEXT)
    assert set(analysis.syntax_heads(model)["layer"]) <= {1, 3} and run.view().to_html()


def test_words_are_ranked_by_the_last_layer_that_has_attention(model):
    effects = analysis.token_effects(model, TEXT, "attention")["effect"]
    np.testing.assert_allclose(effects, model.run(TEXT).weights(3)[-1], atol=1e-6)
