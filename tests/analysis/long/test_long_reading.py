"""Reading a long text in stretches: every family, what is kept, the limits, and bad input."""

import gc
import re

import numpy as np
import pytest

from attention_core import InputError, analysis, models
from attention_core.analysis import Block, Evict, Needle, Patch
from attention_core.analysis.scoring.long_texts import bytes_for_each_token
from attention_core.errors import TooLongError
from attention_core.kernels.eviction import POLICIES
from attention_core.models import Prompt
from attention_core.models.hooks.caching import readings
from tests.analysis.long.writers import letters, writer
from tests.tiny_models import tiny_tokenizer

FAMILIES = ["llama", "gpt2", "gpt_neox", "mistral", "gemma2", "gemma3n_text", "gemma4_text", "gpt_oss", "opt", "phi3"]


@pytest.fixture
def tokens_read():
    """How many tokens enter the model in each pass."""
    counts, network = [], writer()[1].network
    readings.forget(network)
    bytes_for_each_token(writer()[1])  # which takes a pass, once
    with network.get_input_embeddings().register_forward_pre_hook(lambda _, given: counts.append(given[0].numel())):
        yield counts
    readings.forget(network)  # a test may have changed their limit


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_reads_in_stretches_as_in_one_pass(family):
    model, passages = writer(family)[1], [letters(9, 1), letters(20, 2), letters(3, 3)]
    prompt, answer = " ".join([*passages, "a"]), " b c d e f g a"
    table, whole = analysis.passage_effects(model, prompt, passages, answer), analysis.score(model, prompt, answer)
    assert table.attrs["score"] == pytest.approx(whole, abs=1e-3)
    first = analysis.passage_effects(model, prompt, passages, " b")["effect"][2]
    assert first == pytest.approx(
        analysis.score(model, prompt, " b") - analysis.score(model, prompt, " b", None, [Block(range(29, 32), 32)]),
        abs=1e-3,
    )
    for policy in POLICIES:
        assert analysis.score(model, prompt, answer, None, [Evict(policy, 99)]) == pytest.approx(whole, abs=1e-3)
        assert np.isfinite(analysis.perplexity(model, prompt, [Evict(policy, 3)]))
    assert analysis.continuation(model, prompt, [Evict("h2o", 99)], 6) == analysis.continuation(model, prompt, count=6)


def test_nothing_that_a_change_cannot_reach_is_read_twice(tokens_read, monkeypatch):
    monkeypatch.setattr(readings, "KEPT_BYTES", 1)  # the latest prompt stays all the same
    model, passages = writer()[1], [letters(20, seed) for seed in range(4)]
    prompt = " ".join([*passages, "a"])
    analysis.passage_effects(model, prompt, passages, " b")
    assert sum(tokens_read) == 81 + (61 + 41 + 21 + 1)
    analysis.cache_history(model, prompt, Evict("window", 9), 4)
    tokens_read.clear()
    for policy in POLICIES:
        analysis.continuation(model, prompt, [Evict(policy, 30)], 4)
    assert tokens_read == [1] * 4 * len(POLICIES)
    tokens_read.clear()
    analysis.score(model, " ".join([*passages[:3], "a"]), " b", None, [Evict("window", 30)])
    assert tokens_read == [1]


def test_readings_are_bounded_and_go_with_their_model(monkeypatch):
    monkeypatch.setattr(readings, "KEPT_BYTES", 30_000)
    model = writer.__wrapped__()[1]  # a model of its own, which nothing else holds
    for seed in range(6):
        analysis.continuation(model, letters(50, seed), [Evict("window", 9)], 1)
    assert 0 < sum(each.nbytes for each in readings._kept[model.network].values()) <= 30_000
    before = len(readings._kept)
    del model
    gc.collect()
    assert len(readings._kept) < before


def test_a_long_text_has_its_own_limit(configure):
    configure(max_tokens=32, max_context=64)
    model = models.load(writer()[0], tiny_tokenizer())
    assert len(analysis.passage_effects(model, letters(60), ["a"], " b")) == 1
    assert len(analysis.token_losses(model, letters(64), [Evict("window", 8)])) == 63
    for too_long in (lambda: model.run(letters(33)), lambda: analysis.passage_effects(model, letters(65), ["a"])):
        with pytest.raises(TooLongError):
            too_long()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: Evict("lru", 8), "Use one of window"),
        (lambda model: Evict("h2o", 0), "whole number, 1 or more"),
        (lambda model: Evict("h2o", 2.5), "whole number, 1 or more"),
        (lambda model: analysis.predict(model, "a b", [Evict("h2o", 8)]), "works with score"),
        (lambda model: analysis.perplexity(model, "a b", [Evict("h2o", 8)] * 2), "one policy"),
        (lambda model: analysis.score(model, "a b", " c", None, [Evict("h2o", 8), Patch([(0, 0)], "a c")]), "A patch"),
        (lambda model: analysis.passage_effects(model, "a b", ["a", "g"]), "Passage 2, “g”, is not in the prompt"),
        (lambda model: analysis.passage_effects(model, "a b", [" "]), "Passage 1"),
        (lambda model: analysis.passage_effects(model, "a b", "a"), "list of texts"),
        (lambda model: analysis.passage_effects(model, [5, 6], ["a"]), "prompt of text"),
        (lambda model: analysis.passage_effects(model, Prompt("a b", image="a.png"), ["a"]), "text alone"),
        (lambda model: Needle("a b", "c", "d"), "not in the needle's sentence"),
        (lambda model: analysis.needle_recall(model, [10], [1.5]), "A depth runs from 0"),
        (lambda model: analysis.needle_recall(model, 10), "as lists"),
        (lambda model: analysis.needle_recall(model, [10**9]), "takes at most"),
        (lambda model: analysis.retrieval_test(model, []), "at least one head"),
        (lambda model: analysis.retrieval_heads(writer("lfm2")[1]), "mixes tokens in other ways"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=re.escape(message)):
        call(writer()[1])
