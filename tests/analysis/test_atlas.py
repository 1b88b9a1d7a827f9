import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

from attention_core import InputError, analysis
from attention_core.analysis.roles import RolesJob, badges
from attention_core.io.corpus import as_corpus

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


def test_syntax_heads_are_found_in_either_direction(minilm):
    either, forward, backward = (
        analysis.syntax_heads(minilm, direction=way) for way in ("either", "dependent_to_head", "head_to_dependent")
    )
    assert_allclose(either["accuracy"], np.maximum(forward["accuracy"], backward["accuracy"]))
    assert either["direction"].nunique() == 2


def test_sentences_that_are_too_long_are_listed(minilm):
    with pytest.warns(UserWarning, match="1 skipped.*line 2: it has 602 tokens"):
        roles = analysis.head_roles(minilm, [SENTENCES[1], "a " * 600])
    assert [each.line for each in roles.attrs["skipped"]] == [2]
    with pytest.raises(InputError, match="No sentence could be measured"):
        analysis.head_roles(minilm, ["a " * 600])


def test_a_job_gives_partial_results_and_continues(minilm):
    corpus = as_corpus(SENTENCES * 60)
    job = RolesJob(minilm.card, corpus)
    job.advance(minilm)
    assert 0 < job.done < job.total and len(job.result().table) == 72
    assert_allclose(job.finish(minilm).table["self"], analysis.head_roles(minilm, SENTENCES)["self"], atol=1e-5)


def test_a_model_that_reads_no_text_says_why(load):
    with pytest.raises(InputError, match="is for image: open it in Inspect heads"):
        analysis.head_roles(load("facebook/dinov2-small"))
