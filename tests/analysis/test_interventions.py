"""Each intervention against plain transformers with a plain PyTorch hook or mask."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose, assert_array_equal

from attention_core import InputError, analysis, masks
from attention_core.analysis import Ablate, Block, Swap
from attention_core.models.catalogue import DRINK
from attention_core.models.hooks.logits import Place, read_logits

SWAPPED = DRINK.replace("John gave", "Mary gave")
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


@pytest.fixture(scope="module")
def plain(gpt2):
    return transformers.AutoModelForCausalLM.from_pretrained(gpt2.card.name, attn_implementation="eager")


def logits(network, model, text, **options):
    with torch.no_grad():
        return network(model.text.tokenizer(text, return_tensors="pt")["input_ids"], **options).logits[0]


@contextmanager
def editing_head(projection, head, edit):
    def hook(_, inputs):
        joined = inputs[0].clone()
        joined[..., 64 * head : 64 * head + 64] = edit(joined[..., 64 * head : 64 * head + 64].clone())
        return (joined,)

    with projection.register_forward_pre_hook(hook):
        yield


def additive(allowed):
    return torch.where(torch.tensor(allowed), 0.0, -1e30)[None, None]


def test_an_empty_intervention_changes_nothing(gpt2, plain):
    unchanged = analysis.predict(gpt2, DRINK).logits
    assert_allclose(unchanged, logits(plain, gpt2, DRINK)[-1], atol=1e-3)
    assert_array_equal(analysis.predict(gpt2, DRINK, [Ablate([]), Swap()]).logits, unchanged)


@pytest.mark.parametrize(("mode", "edit"), [("zero", torch.zeros_like), ("mean", lambda x: x.mean(1, keepdim=True))])
def test_ablation_equals_a_hook(gpt2, plain, mode, edit):
    with editing_head(plain.transformer.h[9].attn.c_proj, 6, edit):
        expected = logits(plain, gpt2, DRINK)[-1]
    assert_allclose(analysis.predict(gpt2, DRINK, [Ablate([(9, 6)], mode)]).logits, expected, atol=1e-3)
    after = analysis.head_effects(gpt2, DRINK, " Mary", mode=mode)["after"][9 * 12 + 6]
    assert after == pytest.approx(expected.log_softmax(0)[5335].item(), abs=1e-3)


def test_masked_models_and_classifiers_equal_a_hook(bert, load):
    text = "The cat sat on the [MASK]."
    network = transformers.AutoModelForMaskedLM.from_pretrained(bert.card.name)
    with editing_head(network.bert.encoder.layer[8].attention.output.dense, 10, torch.zeros_like):
        assert_allclose(
            analysis.predict(bert, text, [Ablate([(8, 10)])]).logits, logits(network, bert, text)[6], atol=1e-3
        )
    model, network = load(SST2), transformers.AutoModelForSequenceClassification.from_pretrained(SST2)
    with editing_head(network.distilbert.transformer.layer[4].attention.out_lin, 3, torch.zeros_like):
        negative, positive = logits(network, model, "A fine film.")
    after = analysis.head_effects(model, "A fine film.", "positive", "negative")["after"][4 * 12 + 3]
    assert after == pytest.approx((positive - negative).item(), abs=1e-3)


def test_the_lessons_effects_and_patching(gpt2, plain):
    zeroed = analysis.head_effects(gpt2, DRINK, " Mary", " John").set_index(["layer", "head"])
    assert zeroed["before"].iloc[0] == pytest.approx(2.006, abs=1e-3)
    assert_allclose(zeroed["effect"][[(0, 10), (2, 5), (10, 7)]], [-1.097, -1.023, 0.802], atol=1e-3)
    patched = analysis.head_effects(gpt2, DRINK, " Mary", " John", SWAPPED).set_index(["layer", "head"])
    heads = [(8, 10), (7, 9), (7, 3), (9, 9), (10, 7)]
    assert_allclose(patched["effect"][heads], [-1.114, -0.776, -0.757, -0.643, 0.881], atol=1e-3)

    projection, donor = plain.transformer.h[8].attn.c_proj, []
    with editing_head(projection, 10, lambda x: donor.append(x) or x):
        logits(plain, gpt2, SWAPPED)
    with editing_head(projection, 10, lambda _: donor[0]):
        expected = logits(plain, gpt2, DRINK)[-1]
    assert patched["after"][8, 10] == pytest.approx((expected[5335] - expected[1757]).item(), abs=1e-3)


@pytest.mark.parametrize("query", [13, None])
def test_blocking_equals_a_mask(gpt2, plain, query):
    allowed = np.tri(14, dtype=bool)
    allowed[slice(None) if query is None else query, 1] = False
    expected = logits(plain, gpt2, DRINK, attention_mask=additive(allowed))[-1]
    assert_allclose(analysis.predict(gpt2, DRINK, [Block(1, query)]).logits, expected, atol=1e-3)


@pytest.mark.parametrize(("swap", "factor"), [({"temperature": 2.0}, 0.5), ({"scaled": False}, 8.0)])
def test_temperature_and_no_scaling_equal_rescaled_queries(gpt2, plain, swap, factor):
    multipliers = torch.ones(3 * 768)
    multipliers[6 * 64 : 7 * 64] = factor
    with plain.transformer.h[9].attn.c_attn.register_forward_hook(lambda _, __, output: output * multipliers):
        expected = logits(plain, gpt2, DRINK)[-1]
    assert_allclose(analysis.predict(gpt2, DRINK, [Swap(heads=[(9, 6)], **swap)]).logits, expected, atol=1e-3)


def test_a_swapped_mask_gives_the_perplexity_and_continuation_of_a_plain_mask(gpt2, plain):
    window, text = masks.window(5) | masks.global_tokens(0), DRINK
    ids = torch.tensor(gpt2.text.ids_of(text))
    for step in range(4):
        found = logits(plain, gpt2, text, attention_mask=additive((window & masks.causal()).matrix(14 + step)))
        text += gpt2.text.tokenizer.decode(found[-1].argmax())
    expected = torch.nn.functional.cross_entropy(found[:13], ids[1:]).exp().item()
    assert analysis.perplexity(gpt2, DRINK, [Swap(window)]) == pytest.approx(expected, rel=1e-3)
    assert DRINK + analysis.continuation(gpt2, DRINK, [Swap(window)], 4) == text


def test_a_window_hurts_and_the_first_token_mends_it(gpt2, plain):
    text = " ".join(sentence.text for sentence in analysis.sample_corpus().sentences[:8])
    ids = torch.tensor(gpt2.text.tokenizer(text)["input_ids"])
    back = np.subtract.outer(np.arange(len(ids)), np.arange(len(ids)))
    window = (back >= 0) & (back < 16)
    with_sink = window | (np.arange(len(ids)) == 0)
    found = []
    for mask, allowed in ((masks.window(16), window), (masks.window(16) | masks.global_tokens(0), with_sink)):
        loss = torch.nn.functional.cross_entropy(
            logits(plain, gpt2, text, attention_mask=additive(allowed))[:-1], ids[1:]
        )
        found.append(analysis.perplexity(gpt2, text, [Swap(mask)]))
        assert found[-1] == pytest.approx(loss.exp().item(), rel=1e-3)
    assert found[0] > 5 * found[1]


def test_attention_sinks_on_the_treebank(gpt2, pud):
    text = " ".join(sentence.text for sentence in analysis.read_corpus(pud).sentences[:40])
    swaps = [[], [Swap(masks.window(32))], [Swap(masks.window(31) | masks.global_tokens(0))]]
    assert [analysis.perplexity(gpt2, text, swap, max_tokens=256) for swap in swaps] == pytest.approx(
        [30.9, 4196, 51.5], rel=2e-3
    )


def test_visitors_on_one_model_never_affect_each_other(gpt2):
    def predict(head):
        return analysis.predict(gpt2, DRINK, [Ablate([head])] if head else []).logits

    heads = [None, (0, 10), (10, 7), (2, 5)]
    alone = [predict(head) for head in heads]
    with ThreadPoolExecutor(5) as pool:
        sweep = pool.submit(analysis.head_effects, gpt2, "Hello there")
        together = list(pool.map(predict, heads * 4))
    assert_allclose(together, alone * 4, atol=1e-3)
    assert_allclose(sweep.result(), analysis.head_effects(gpt2, "Hello there"), atol=1e-3)


def test_a_failed_or_stopped_run_leaves_nothing_behind(gpt2):
    def fail_midway(call):
        if call.index == 5:
            raise KeyboardInterrupt
        return call.output() * 0

    before = analysis.predict(gpt2, DRINK).logits
    with pytest.raises(KeyboardInterrupt):
        read_logits(gpt2.network, gpt2.encode(DRINK).tensors, Place(3), fail_midway)
    stopped = analysis.head_effects.__wrapped__(gpt2, DRINK)
    stopped.advance(gpt2)
    assert stopped.result()["effect"].notna().sum() == 12
    assert_allclose(logits(gpt2.network, gpt2, DRINK)[-1], before, atol=1e-3)


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        ("gpt2", (DRINK, "Mary"), "as a word it is ␣Mary. Type a space first"),
        ("gpt2", (DRINK, " Mary", " Mary"), "always 0"),
        ("gpt2", (DRINK, " Mary", None, "Too short"), r"14 tokens .* has 2 \(Too \| short\)"),
        ("bert", ("No blank here",), r"has 0: \[CLS\] \| No \| blank.*Put \[MASK\]"),
        ("minilm", (DRINK,), "no trained prediction head"),
    ],
)
@pytest.mark.downloads
def test_bad_input_shows_the_tokens_and_the_remedy(request, model, arguments, message):
    with pytest.raises(InputError, match=message):
        analysis.head_effects(request.getfixturevalue(model), *arguments)
