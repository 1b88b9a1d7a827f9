"""The cache's policies: against a loop that really deletes entries, and known values."""

from collections import defaultdict

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from attention_core import analysis
from attention_core.analysis import Ablate, Block, Evict, Stretch
from attention_core.kernels.eviction import POLICIES
from attention_core.models import Prompt
from attention_core.models.catalogue import SMOL
from tests.analysis.long.writers import ids_of, letters, writer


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


def test_a_few_sinks_save_a_window(load, pud):
    text = Prompt(" ".join(each.text for each in analysis.read_corpus(pud).sentences[:60]), max_tokens=512)
    for changes, expected in [([], 34.10), ([Evict("window", 128)], 71.53), ([Evict("streaming", 128)], 34.35)]:
        losses = analysis.token_losses(load(SMOL), text, changes)["loss"]
        assert np.exp(losses[128:].mean()) == pytest.approx(expected, abs=0.01)
