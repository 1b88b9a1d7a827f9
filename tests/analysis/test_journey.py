"""What the page that follows a sentence computes, against transformers and against the public functions."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

from attention_core import InputError, analysis, models
from attention_core.analysis.sampling import Sampler
from attention_core.analysis.stream.close_up import close_up
from attention_core.analysis.stream.journey import direct_effects_of, follow, head_writes_of, lens_of
from attention_core.analysis.stream.sentence import Sentence, readable, with_answer, with_blank
from attention_core.experiments.gpt2 import gpt2_logits
from attention_core.figures.journey import logit_groups
from attention_core.models.catalogue import DRINK, GPT2
from attention_core.server.cache import size_of
from tests.tiny_models import tiny, tiny_tokenizer

SAMPLERS = [Sampler(), Sampler(0.1), Sampler(3, 0, 0.9), Sampler(0.7, 5), Sampler(1.5, 40, 0.6), Sampler(1, 0, 0.05)]


def test_gpt2_from_scratch_gives_transformers_logits(gpt2):
    reference = transformers.AutoModelForCausalLM.from_pretrained(GPT2, attn_implementation="eager")
    weights = {name: array.numpy() for name, array in gpt2.network.transformer.state_dict().items()}
    ids = gpt2.encode(DRINK).tokens.ids
    with torch.no_grad():
        assert_allclose(gpt2_logits(ids, weights), reference(torch.tensor([ids])).logits[0], atol=1e-3)


@pytest.mark.parametrize("family", ["gpt2", "llama", "gemma2", "opt", "gpt_oss"])
def test_a_window_of_a_long_text_with_a_head_off(family):
    network, tokenizer = tiny(family, transformers.AutoModelForCausalLM), tiny_tokenizer()
    model, text = models.load(network, tokenizer), "a b c d e f g " * 6
    sentence = Sentence(text, off=((1, 2),), start=3)
    journey = follow(model, sentence)
    with torch.no_grad():
        eager = network(tokenizer(text, return_tensors="pt")["input_ids"], output_attentions=True).attentions[1][0]

    assert journey.window == range(3, 35) and journey.answer_at == 41
    assert_allclose(journey.weights[1, :, :, :-1], eager[:, 3:35, 3:35], atol=1e-5)
    assert_allclose(journey.weights[1].sum(-1), eager[:, 3:35].sum(-1), atol=1e-5)
    assert_allclose(journey.logits, analysis.predict(model, text, [analysis.Ablate([(1, 2)])]).logits, atol=1e-4)
    effects = direct_effects_of(model, journey, 5, 6)
    assert effects[1 + 4 + 2] == 0 and effects.sum() == pytest.approx(journey.logits[5] - journey.logits[6], abs=1e-4)
    near = close_up(model, sentence, 1, 20)
    assert_allclose(near.layer.trace(3).weights, eager[3], atol=1e-5)
    assert_allclose(near.entering + near.attention + near.mlp, near.leaving, atol=1e-4)


def test_the_page_and_the_public_functions_agree(gpt2):
    journey = follow(gpt2, Sentence(DRINK))
    lens, best = analysis.logit_lens(gpt2, DRINK, top=1), journey.answers[0]
    assert best.label == "␣Mary"
    assert np.ravel(lens_of(gpt2, journey).labels).tolist() == lens.label.tolist()
    assert_allclose(direct_effects_of(gpt2, journey, best.id), analysis.direct_effects(gpt2, DRINK).effect, atol=1e-4)
    written, on_page = analysis.head_writes(gpt2, DRINK, 9, 6, top=5), head_writes_of(gpt2, journey, 9, 6, top=5)
    assert on_page.id.tolist() == written.id.tolist()
    assert_allclose(on_page.effect, written.effect, atol=1e-4)

    near = close_up(gpt2, Sentence(DRINK), 9, 13)
    assert_allclose(near.word + near.position, near.embedded, atol=1e-6)
    sums = [near.through_output_matrix.total, near.through_down_matrix.total, near.through_unembedding.total]
    assert_allclose(sums, [near.attention[0], near.mlp[0], journey.logits.max()], atol=1e-3)


def test_what_is_kept_does_not_grow_with_the_text():
    model = models.load(tiny("llama", transformers.AutoModelForCausalLM), tiny_tokenizer())
    short, long = (follow(model, Sentence("a b " * count)) for count in (20, 400))
    assert size_of(long) - size_of(long.tokens) < 1.05 * (size_of(short) - size_of(short.tokens))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_sampler_equals_transformers(sampler):
    logits = 3 * np.random.default_rng(0).standard_normal(500)
    scores = transformers.TemperatureLogitsWarper(float(sampler.temperature))(None, torch.tensor(logits)[None])
    scores = transformers.TopKLogitsWarper(sampler.top_k or 500)(None, scores)
    expected = transformers.TopPLogitsWarper(sampler.top_p)(None, scores).softmax(-1)[0]
    assert_allclose(sampler.probabilities(logits), expected, atol=1e-12)


def test_draws_follow_the_probabilities_and_repeat_with_the_seed():
    logits, sampler = np.log([0.5, 0.3, 0.2]), Sampler(top_k=2)
    draws = [sampler.draw(logits, 7, position) for position in range(2000)]
    assert_allclose(np.bincount(draws, minlength=3) / 2000, [0.625, 0.375, 0], atol=0.03)
    assert draws[:20] == [sampler.draw(logits, 7, position) for position in range(20)]
    with pytest.raises(InputError, match="temperature"):
        Sampler(0)


@pytest.mark.skipif(not shutil.which("node"), reason="there is no Node on PATH")
def test_the_browser_previews_the_same_bars(gpt2):
    logits = follow(gpt2, Sentence("The cat sat on the")).logits
    source = (Path(analysis.__file__).parents[1] / "views/web/journey/sampling.js").as_uri()
    script = f"""import {{ reshaped }} from "{source}";
    const groups = {json.dumps(logit_groups(logits))}, samplers = {json.dumps([vars(each) for each in SAMPLERS])};
    console.log(JSON.stringify(samplers.map((sampler) => reshaped(groups, sampler).slice(0, 10))));"""
    node = subprocess.run(["node", "--input-type=module"], input=script, capture_output=True, text=True, check=True)
    for sampler, preview in zip(SAMPLERS, json.loads(node.stdout), strict=True):
        assert_allclose(preview, np.sort(sampler.probabilities(logits))[::-1][:10], rtol=2e-3, atol=1e-12)


def test_a_character_is_written_a_part_at_a_time(gpt2):
    first, second, third = gpt2.text.ids_of("猫")
    assert readable(gpt2, first).startswith("(start of 瀀…")
    assert readable(gpt2, second) == "(the end of a character)"
    sentence = with_answer(gpt2, with_answer(gpt2, Sentence("Hi"), first), second)
    assert (sentence.text, sentence.unfinished) == ("Hi", (first, second))
    assert follow(gpt2, sentence).tokens.ids[1:] == (first, second)
    assert readable(gpt2, third, sentence.unfinished) == "猫"
    assert with_answer(gpt2, sentence, third) == Sentence("Hi猫")
    assert with_answer(gpt2, Sentence("Hi"), gpt2.text.ids_of(" ,")[0]).text == "Hi ,"


@pytest.mark.parametrize("blank", ["[MASK]", "[mask]", "<mask>", "\uff3b\uff2d\uff21\uff33\uff2b\uff3d"])
def test_a_blank_is_found_however_it_is_typed_and_filled(bert, blank):
    sentence = Sentence(f"The capital of France is {blank}.")
    best = follow(bert, sentence).answers[0]
    assert with_answer(bert, sentence, best.id).text == "The capital of France is paris."


def test_the_token_just_hidden_is_the_one_asked_about(bert):
    sentence = with_blank(bert, Sentence("The [MASK] of France is Paris."), 6)
    assert sentence.text == "The [MASK] of France is [MASK]." and follow(bert, sentence).answer_at == 6
    assert with_answer(bert, sentence, bert.text.ids_of("red")[0]) == Sentence("The [MASK] of France is red.")
    assert not follow(bert, Sentence("No blank here")).has_blank
