from collections import defaultdict
from itertools import permutations

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

from attention_core import InputError, analysis
from attention_core.analysis.atlas.roles import RolesJob, badges
from attention_core.figures.lit_pairs import LitPair
from attention_core.io.corpus import as_corpus
from attention_core.settings import SAMPLES

SENTENCES = ["Yes.", "The quick brown fox, oddly, jumps over the lazy dog.", "Rain fell on the roof"]


def top(roles, role, count):
    return {f"{row.layer}.{row.head}" for row in roles.nlargest(count, role).itertuples()}


def test_gpt2s_published_heads_are_rediscovered(gpt2):
    roles = analysis.head_roles(gpt2)
    assert top(roles, "induction", 5) == {"5.1", "5.5", "6.9", "7.2", "7.10"}
    assert roles["induction"].nlargest(5).min() > 0.75 and roles["induction"].nlargest(6).min() < 0.6
    assert top(roles, "duplicate_token", 3) == {"3.0", "0.5", "0.1"}
    assert top(roles, "previous_token", 1) == {"4.11"}
    assert badges(roles, (4, 11)) == {"Previous token": pytest.approx(0.99, abs=0.01)}


def test_berts_syntax_heads_on_the_treebank(bert, pud):
    found = analysis.syntax_heads(bert, pud, direction="dependent_to_head").set_index("relation")
    for relation, expected in {
        "det": (2043, 7, 10, 0.953, 0.568),
        "obj": (877, 7, 9, 0.861, 0.391),
        "nmod:poss": (364, 6, 5, 0.761, 0.475),
        "amod": (1358, 3, 9, 0.906, 0.784),
        "nsubj": (1393, 7, 1, 0.553, 0.394),
    }.items():
        row = found.loc[relation, ["count", "layer", "head", "accuracy", "baseline"]]
        assert row.tolist() == pytest.approx(expected, abs=3e-3)


def test_batched_roles_equal_eager_attention_one_sentence_at_a_time(minilm):
    network = transformers.AutoModel.from_pretrained(minilm.card.name, attn_implementation="eager")
    previous, entropy = [], []
    for sentence in SENTENCES:
        with torch.no_grad():
            output = network(**minilm.text.tokenizer(sentence, return_tensors="pt"), output_attentions=True)
        weights = torch.cat(output.attentions).flatten(0, 1)
        previous.append(weights.diagonal(-1, 1, 2).mean(-1))
        entropy.append(torch.special.entr(weights).sum(-1).mean(-1))
    roles = analysis.head_roles(minilm, SENTENCES)
    assert_allclose(roles["previous_token"], np.mean(previous, axis=0), atol=1e-5)
    assert_allclose(roles["previous_token_sd"], np.std(previous, axis=0), atol=1e-5)
    assert_allclose(roles["entropy"], np.mean(entropy, axis=0), atol=1e-4)

    found = RolesJob(minilm.card, as_corpus(SENTENCES)).finish(minilm)
    weakest_first = [SENTENCES[i] for i in np.argsort([scores[0] for scores in previous])]
    assert [text for text, _ in found.examples((0, 0), "previous_token", strongest=False)] == weakest_first
    assert [text for text, _ in found.examples((0, 0), "previous_token")] == weakest_first[::-1]


TREEBANK = (SAMPLES / "model_labelled.conllu").read_text(encoding="utf-8") + "\n".join(
    [
        "",
        "1\tUnflappable\t_\t_\t_\t_\t2\tamod\t_\t_",  # words of several tokens, on both ends of an arc
        "2\tbeekeepers\t_\t_\t_\t_\t5\tnsubj\t_\t_",
        "3-4\tdon't\t_\t_\t_\t_\t_\t_\t_\t_",
        "3\tdo\t_\t_\t_\t_\t5\taux\t_\t_",
        "4\tn't\t_\t_\t_\t_\t5\tadvmod\t_\t_",
        "5\toverwater\t_\t_\t_\t_\t0\troot\t_\t_",
        "6\tchrysanthemums\t_\t_\t_\t_\t5\tobj\t_\t_",
    ]
)


def strongest_other_words(network, tokenizer, words):
    """(layers, heads, words), from transformers' own attention and its own word ids."""
    inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
    with torch.no_grad():
        weights = torch.cat(network(**inputs, output_attentions=True).attentions)
    tokens_of = [[i for i, owner in enumerate(inputs.word_ids()) if owner == word] for word in range(len(words))]
    between_words = torch.zeros(*weights.shape[:2], len(words), len(words))
    for source, target in permutations(range(len(words)), 2):
        block = weights[:, :, tokens_of[source]][..., tokens_of[target]]
        between_words[:, :, source, target] = block.sum(-1).mean(-1)
    return between_words.argmax(-1).numpy()


@pytest.fixture(scope="module")
def arcs(minilm):
    """For each relation, each arc's offset and which heads find it. No code is shared with `syntax_heads`."""
    network = transformers.AutoModel.from_pretrained(minilm.card.name, attn_implementation="eager")
    tokenizer = transformers.AutoTokenizer.from_pretrained(minilm.card.name)
    found = defaultdict(list)
    for block in TREEBANK.strip().split("\n\n"):
        rows = [line.split("\t") for line in block.splitlines() if line.split("\t")[0].isdigit()]
        looks_at = strongest_other_words(network, tokenizer, [row[1] for row in rows])
        for dependent, row in enumerate(rows):
            if (governor := int(row[6]) - 1) >= 0:
                arc = {
                    "offset": governor - dependent,
                    "dependent_to_head": looks_at[..., dependent] == governor,
                    "head_to_dependent": looks_at[..., governor] == dependent,
                }
                found[row[7]].append(arc)
    return found


@pytest.mark.parametrize("direction", ["dependent_to_head", "head_to_dependent", "either"])
def test_syntax_heads_equal_eager_attention_one_sentence_at_a_time(minilm, arcs, direction):
    table = analysis.syntax_heads(minilm, analysis.read_corpus("a.conllu", TREEBANK.encode()), direction=direction)
    ways = ["dependent_to_head", "head_to_dependent"] if direction == "either" else [direction]
    assert sorted(table["relation"]) == sorted(arcs) and set(table["direction"]) == set(ways)
    for row in table.to_dict("records"):
        accuracy = {way: np.mean([arc[way] for arc in arcs[row["relation"]]], axis=0) for way in ways}
        offsets = [arc["offset"] for arc in arcs[row["relation"]]]
        assert row["count"] == len(offsets)
        assert row["accuracy"] == pytest.approx(max(each.max() for each in accuracy.values()))
        assert row["accuracy"] == pytest.approx(accuracy[row["direction"]][row["layer"], row["head"]])
        assert offsets.count(row["offset"]) == max(map(offsets.count, offsets))
        assert row["baseline"] == pytest.approx(offsets.count(row["offset"]) / len(offsets))


def test_sentences_that_are_too_long_are_listed(minilm):
    with pytest.warns(UserWarning, match="1 skipped.*Row 2: it has 602 tokens"):
        roles = analysis.head_roles(minilm, [SENTENCES[1], "a " * 600])
    assert [each.line for each in roles.attrs["skipped"]] == [2]
    with pytest.raises(InputError, match="No sentence could be measured"):
        analysis.head_roles(minilm, ["a " * 600])


def test_a_job_gives_partial_results_and_continues(minilm):
    corpus = as_corpus(SENTENCES * 60)
    job = RolesJob(minilm.card, corpus)
    job.advance(minilm)
    assert 0 < job.done < job.total and job.result().table["self"].between(0, 1).sum() == 72
    assert_allclose(job.finish(minilm).table["self"], analysis.head_roles(minilm, SENTENCES)["self"], atol=1e-5)


def test_a_model_that_reads_no_text_says_why(load):
    with pytest.raises(InputError, match="is for image: open it in Inspect heads"):
        analysis.head_roles(load("facebook/dinov2-small"))


def test_a_stopped_job_has_measured_a_fair_sample_and_counts_it(minilm):
    """Short sentences come first in the file, and a batch holds sentences of one length."""
    texts = ["Go."] * 300 + ["The cat sat on the mat because it was tired of the long day."] * 300
    short, long = (analysis.head_roles(minilm, [text])["distance"].mean() for text in (texts[0], texts[-1]))
    job = RolesJob(minilm.card, as_corpus(texts))
    for _ in range(3):
        job.advance(minilm)
        table = job.result().table
        assert (table["distance"].mean() - short) / (long - short) == pytest.approx(0.5, abs=0.1)
        assert table.attrs["sentences"] + table.attrs["unread"] == 600 > job.done >= table.attrs["sentences"]


def test_a_sentence_is_shown_as_it_was_written(gpt2):
    for text in ("It’s the cat’s own mat.", "猫は疲れていたので、マットの上に座った。"):
        [pair] = RolesJob(gpt2.card, as_corpus([text])).finish(gpt2).pairs.examples((4, 11))
        pieces = LitPair(pair.tokens, pair.query, pair.key, pair.weight, text, pair.spans).pieces
        assert "".join(part for part, _ in pieces).strip(" …") in text
        assert sorted({name for _, role in pieces for name in role.split()}) == ["key", "query"]
