"""Passages, needles and eviction: against plain transformers, a loop that really deletes entries, and known values."""

import gc
import re
from collections import defaultdict
from functools import cache

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from attention_core import InputError, analysis, models
from attention_core.analysis import Ablate, Block, Evict, Needle, Patch, Stretch
from attention_core.analysis.long.haystack import hide
from attention_core.analysis.scoring.long_texts import bytes_for_each_token
from attention_core.errors import TooLongError
from attention_core.kernels.eviction import POLICIES
from attention_core.models import Prompt
from attention_core.models.hooks.caching import context, readings
from attention_core.text.passages import spans_of
from attention_core.ui.visit import serving
from tests.tiny_models import tiny, tiny_tokenizer

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PASSAGES = [
    "The garden shed stands behind the school. Its code is 1958, and the caretaker keeps the tools there.",
    "The library opens at nine and closes at six. Visitors may borrow four books at a time.",
    "The boathouse lies at the north end of the lake. Its code is 7342, and it holds twelve canoes.",
    "Lunch is served in the main hall. On Fridays there is fish, and on Mondays there is soup.",
]
BOATHOUSE = Prompt("\n\n".join([*PASSAGES, "What is the code of the boathouse?"]), chat=True)
FAMILIES = ["llama", "gpt2", "gpt_neox", "mistral", "gemma2", "gemma3n_text", "gemma4_text", "gpt_oss", "opt", "phi3"]
LETTERS = Needle("g f e d", "g", "e d")


@cache
def writer(family="llama"):
    network = tiny(family, transformers.AutoModelForCausalLM, max_position_embeddings=4096).requires_grad_(False)
    network.generation_config.eos_token_id = None
    return network, models.load(network, tiny_tokenizer())


def letters(count, seed=0):
    return " ".join(np.random.default_rng(seed).choice(list("abcdefg"), count))


def ids_of(text):
    return tiny_tokenizer()(text)["input_ids"]


@pytest.fixture(autouse=True)
def short_stretches(request, monkeypatch):
    """So that a short text crosses every kind of edge."""
    if "load" not in request.fixturenames:
        for name, size in {"STRETCH": 16, "_SCORED_AT_ONCE": 5, "_SHORT": 4}.items():
            monkeypatch.setattr(context, name, size)
        monkeypatch.setattr(readings, "STRETCH", 16)


@pytest.fixture
def tokens_read():
    """How many tokens enter the model in each pass."""
    counts, network = [], writer()[1].network
    readings.forget(network)
    bytes_for_each_token(writer()[1])  # which takes a pass, once
    with network.get_input_embeddings().register_forward_pre_hook(lambda _, given: counts.append(given[0].numel())):
        yield counts
    readings.forget(network)  # a test may have changed their limit


def masked(network, ids, start, blocked=range(0)):
    """The answer's log-probabilities and every weight, with a plain additive mask."""
    allowed = torch.ones(len(ids), len(ids), dtype=torch.bool).tril()
    allowed[blocked.stop :, blocked.start : blocked.stop] = False
    mask = torch.where(allowed, 0.0, -1e30)[None, None]
    output = network(torch.tensor([ids]), attention_mask=mask, output_attentions=True)
    scores = output.logits[0].log_softmax(-1)[range(start - 1, len(ids) - 1), ids[start:]]
    return scores.numpy(), torch.cat(output.attentions)[:, :, start - 1 : -1].numpy()


@settings(max_examples=8)
@given(st.lists(st.integers(1, 24), min_size=1, max_size=4), st.integers(0, 3), st.integers(1, 12))
def test_blocking_a_passage_is_an_additive_mask(sizes, question, answer):
    network, model = writer()
    passages, target = [letters(size, seed) for seed, size in enumerate(sizes)], " " + letters(answer, 9)
    prompt = " ".join([*passages, letters(question)]).strip()
    ids, start, ends = ids_of(prompt + target), len(ids_of(prompt)), np.cumsum(sizes)
    clean, weights = masked(network, ids, start)
    use = analysis.passage_use(model, prompt, passages, target)
    assert_allclose(use.log_probabilities, clean, atol=1e-4)
    for index, span in enumerate(map(range, ends - sizes, ends)):
        assert_allclose(use.falls[index], clean - masked(network, ids, start, span)[0], atol=2e-4)
        assert_allclose(use.weights[:, :, index], weights[..., span].sum(-1), atol=1e-5)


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


def test_a_part_of_the_answer_and_the_models_own():
    model, passages = writer()[1], [letters(9, 1), letters(20, 2)]
    prompt = " ".join([*passages, "a"])
    use = analysis.passage_use(model, prompt, passages, count=5)
    assert use.answer == analysis.continuation(model, prompt, count=5)
    part = analysis.passage_effects(model, prompt, passages, Stretch(use.ids, 2, 4), heads=[(1, 3)])
    assert_allclose(part[["effect", "attention"]], use.effects(2, 4, [(1, 3)])[["effect", "attention"]], atol=1e-4)
    best = use.heads(1).iloc[0]
    assert best["weight"] == pytest.approx(use.weights[:, :, 1].mean(-1).max())


def test_equal_passages_are_taken_in_order():
    use = analysis.passage_use(writer()[1], "a b c a b d", ["a b", "a b", "c"], " e")
    assert use.positions == (range(2), range(3, 5), range(2, 3))


class Deleting:
    """A Llama written out by hand, one token and one head at a time, whose cache is a list that loses entries."""

    def __init__(self, network, evict, start):
        self.network, self.evict, self.start = network, evict, start
        self.caches = [[[], []] for _ in network.model.layers]  # for each key/value head: dicts
        self.received = defaultdict(dict)  # (layer, key/value head, key) -> {query: weight}
        self.chances = [np.random.default_rng([evict.seed, layer]) for layer in range(2)]

    def step(self, token, position):
        x = self.network.model.embed_tokens(torch.tensor(token))
        angles = (position * self.network.model.rotary_emb.inv_freq).repeat(2)

        def turned(each):
            return each * angles.cos() + torch.cat([-each[:, 4:], each[:, :4]], 1) * angles.sin()

        for layer, block in enumerate(self.network.model.layers):
            own, normed = block.self_attn, block.input_layernorm(x)
            q, k, v = (each(normed).view(-1, 8) for each in (own.q_proj, own.k_proj, own.v_proj))
            is_full = position >= max(self.start, self.evict.budget)
            draws, outputs = self.chances[layer].random((2, position + 1)) if is_full else None, []
            for head, entries in enumerate(self.caches[layer]):
                entries.append({"at": position, "k": turned(k)[head], "v": v[head]})
                if is_full:
                    entries[:] = self.kept(entries, position, draws[head], layer, head)
                    assert len(entries) == self.evict.budget
                keys, values = (torch.stack([each[name] for each in entries]) for name in "kv")
                weights = (turned(q)[2 * head : 2 * head + 2] @ keys.T / 8**0.5).softmax(-1)
                for entry, weight in zip(entries, weights.mean(0).tolist(), strict=True):
                    self.received[layer, head, entry["at"]][position] = weight
                outputs.append((weights @ values).flatten())
            x = x + own.o_proj(torch.cat(outputs))
            x = x + block.mlp(block.post_attention_layernorm(x))
        return self.network.lm_head(self.network.model.norm(x)).log_softmax(-1)

    def kept(self, entries, now, draws, layer, head):
        budget, policy = self.evict.budget, self.evict.policy
        if policy in ("window", "streaming"):
            sinks = min(self.evict.sinks, budget - 1) if policy == "streaming" else 0
            return entries[:sinks] + entries[len(entries) - budget + sinks :]

        def weight(key, since=0):
            return sum(each for query, each in self.received[layer, head, key].items() if query >= since)

        safe, worth = {
            "h2o": (-(-budget // 2), lambda each: weight(each["at"])),
            "snapkv": (min(32, budget), lambda each: sum(weight(each["at"] + by, now - 32) for by in range(-2, 3))),
            "random": (1, lambda each: draws[each["at"]]),
        }[policy]
        best = sorted(entries[:-safe], key=worth, reverse=True)[: budget - safe]
        return sorted(best, key=lambda each: each["at"]) + entries[-safe:]


def by_deleting(evict, ids, start, count=0):
    """The log-probability of each token but the first, and the ids with `count` more written."""
    loop, ids, scores, given = Deleting(writer()[0], evict, start), list(ids), [], len(ids)
    for position in range(given + count - 1):
        row = loop.step(ids[position], position)
        ids += [int(row.argmax())] if position >= given - 1 else []
        scores.append(float(row[ids[position + 1]]))
    return np.array(scores), ids, loop


@pytest.mark.parametrize("budget", [1, 7, 41])
@pytest.mark.parametrize("policy", POLICIES)
def test_a_policy_is_a_cache_that_really_deletes(policy, budget):
    model, evict, prompt, answer = writer()[1], Evict(policy, budget, seed=3), letters(56), " " + letters(12, 1)
    scores = by_deleting(evict, ids_of(prompt + answer), start=56)[0]
    assert analysis.score(model, prompt, answer, None, [evict]) == pytest.approx(scores[55:].sum(), abs=1e-3)
    part = analysis.score(model, prompt, Stretch(answer, 3, 9), None, [evict])
    assert part == pytest.approx(scores[58:64].sum(), abs=1e-3)

    streamed = by_deleting(evict, ids_of(prompt), start=0)[0]
    assert_allclose(analysis.token_losses(model, prompt, [evict])["loss"], -streamed, atol=1e-3)
    assert analysis.perplexity(model, prompt, [evict]) == pytest.approx(np.exp(-streamed.mean()), rel=1e-3)

    _, ids, loop = by_deleting(evict, ids_of(prompt), start=56, count=8)
    assert analysis.continuation(model, prompt, [evict], 8) == model.text.vocabulary.written(ids[56:])
    held = [entry["at"] for layer in loop.caches for entries in layer for entry in entries]
    assert_allclose(analysis.cache_history(model, prompt, evict, 8).kept[-1], np.bincount(held, minlength=64) / 4)


def test_eviction_joins_other_interventions():
    model, prompt, answer = writer()[1], letters(40), " a b c"
    for change in (Ablate([(0, 1), (1, 2)]), Block([3, 20], heads=[(1, 0)])):
        alone = analysis.score(model, prompt, answer, None, [change])
        assert analysis.score(model, prompt, answer, None, [change, Evict("h2o", 99)]) == pytest.approx(alone, abs=1e-3)
    halves = (analysis.score(model, prompt, answer, " d e", [Evict(*each)]) for each in [("H2O", 0.5), ("h2o", 20)])
    assert len(set(halves)) == 1
    assert Evict("StreamingLLM", 8) == Evict("streaming", 8)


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


def test_retrieval_scores_and_recall_are_read_from_plain_weights():
    (network, model), options = writer(), {"needle": LETTERS, "haystack": letters(30).replace("g", "a")}
    trials = hide(model, [40], [0, 0.5, 1], LETTERS, options["haystack"], 0)
    assert [trial.sources for trial in trials] == [range(2, 4), range(22, 24), range(42, 44)]
    hits, chances = [], []
    for trial in trials:
        ids = [*trial.prompt, *trial.opening, *trial.wanted]
        assert [ids[at] for at in trial.sources] == ids[-2:] == ids_of("e d")
        scores, weights = masked(network, ids, len(ids) - 2)
        hits.append((weights.argmax(-1) == list(trial.sources)).mean(-1))
        chances.append(np.exp(scores.sum()))
    found = analysis.retrieval_heads(model, length=40, depths=[0, 0.5, 1], **options)
    assert_allclose(found["score"], np.mean(hits, axis=0).ravel())
    assert_allclose(analysis.needle_recall(model, [40], [0, 0.5, 1], **options)["probability"], chances, rtol=1e-3)
    test = analysis.retrieval_test(model, [(1, 1)], length=40, depths=[0.5], **options).set_index("off")["probability"]
    ablated = analysis.score(model, [*trials[1].prompt, *trials[1].opening], trials[1].wanted, None, [Ablate([(1, 1)])])
    assert [test["none"], test["chosen"]] == pytest.approx([chances[1], np.exp(ablated)], rel=1e-3)
    assert test.nunique() == 3


def test_the_budget_curve_is_made_of_the_public_calls():
    model, text = writer()[1], letters(40)
    curve = analysis.budget_curve(model, [8], ["h2o"], length=40, needles=2, needle=LETTERS, haystack=text)
    assert curve["policy"].tolist() == ["full", "h2o"]
    expected = [analysis.perplexity(model, text, each) for each in ([], [Evict("h2o", 8)])]
    assert_allclose(curve["perplexity"], expected, rtol=1e-3)
    found = analysis.needle_recall(model, [40], [0.25, 0.75], [Evict("h2o", 8)], needle=LETTERS, haystack=text)
    assert curve["recall"][1] == found["recalled"].mean()
    assert curve["megabytes"][1] == pytest.approx(8 * 2 * 2 * 2 * 8 * 4 / 1e6)  # layers, K and V, shared heads, width
    assert curve["saved"].tolist() == pytest.approx([0, 1 - 8 / 45])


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


@pytest.mark.parametrize(
    ("text", "unit", "parts"),
    [
        (" a\nb\r\n \r\n\n\nc ", "passages", ["a\nb", "c"]),
        ('Dr. Li paid 3.50. "Why?" she asked.', "sentences", ["Dr. Li paid 3.50.", '"Why?" she asked.']),
        ("No!\n1. Go", "sentences", ["No!", "1. Go"]),
        ("猫が座った。「来た！」と言う。犬も", "sentences", ["猫が座った。", "「来た！」と言う。", "犬も"]),
        ("a\n\nb --- c\n-----\nd---", "marks", ["a\n\nb", "c", "d"]),
    ],
)
def test_a_text_is_cut(text, unit, parts):
    assert [text[start:end] for start, end in spans_of(text, unit)] == parts


def test_a_run_is_merged_into_passages_or_sentences(gpt2):
    run = gpt2.run("Dr. Li sat down. It rained.\n\nThe end came at last, after a long day.")
    weights = run.weights(4, 11)
    passages = analysis.head_map(run.merged("passages"), 4, 11, merge_words=True)
    assert passages.rows.labels == ("Dr. Li sat down. It rai…", "The end came at last, a…")
    assert passages.rows.positions == (range(12), range(12, 23))
    assert_allclose(passages.values[1], [weights[12:, :12].sum(1).mean(), weights[12:, 12:].sum(1).mean()], atol=1e-6)
    sentences = analysis.head_map(run.merged("sentences"), 4, 11, merge_words=True)
    assert sentences.rows.labels[:2] == ("Dr. Li sat down.", "It rained.")


def test_the_mean_of_all_heads_names_the_wrong_passage(load):
    use = analysis.passage_use(load(SMOL), BOATHOUSE, PASSAGES, "The code of the boathouse is 7342.")
    table = use.effects()
    assert (use.length, len(use.ids)) == (145, 14)
    assert table.attrs["score"] == pytest.approx(-2.171, abs=2e-3)
    assert_allclose(table["effect"], [-0.349, 0.043, 14.146, -0.176], atol=2e-3)
    assert_allclose(table["attention"], [0.116, 0.023, 0.111, 0.059], atol=1e-3)
    assert_allclose(use.effects(heads=[(18, 6)])["attention"], [0.085, 0.004, 0.334, 0.001], atol=1e-3)


def test_a_few_heads_fetch_the_needle(load):
    model, options = load(SMOL), {"length": 100, "depths": [0.25, 0.7]}
    scores = analysis.retrieval_heads(model, **options)
    assert scores.attrs["recall"] == 1
    assert scores.set_index(["layer", "head"])["score"][18, 6] == 1
    assert 5 <= len(analysis.best_heads(scores)) <= 27
    test = analysis.retrieval_test(model, analysis.best_heads(scores, 5), **options)
    assert test.groupby("off")["recalled"].mean().to_dict() == {"none": 1, "chosen": 0, "random": 1}


def test_the_pages_grid_of_needles_opens_without_a_click(load):
    model = load(SMOL)
    operations = 2 * analysis.needle_recall.__wrapped__(model).tokens * model.card.layer_weights
    assert operations / serving._OPERATIONS_A_SECOND < serving._SECONDS_UNASKED


def test_a_few_sinks_save_a_window(load, pud):
    text = Prompt(" ".join(each.text for each in analysis.read_corpus(pud).sentences[:60]), max_tokens=512)
    for changes, expected in [([], 34.10), ([Evict("window", 128)], 71.53), ([Evict("streaming", 128)], 34.35)]:
        losses = analysis.token_losses(load(SMOL), text, changes)["loss"]
        assert np.exp(losses[128:].mean()) == pytest.approx(expected, abs=0.01)
