"""The indirect-object circuit of GPT-2 (Wang et al. 2022). The values are from a forward pass written by hand."""

from pathlib import Path

import pytest

from attention_core import analysis
from attention_core.analysis.atlas.roles import RolesJob, badges
from attention_core.analysis.patching.known_circuits import INDIRECT_OBJECT
from attention_core.analysis.scoring.case_sets import cases_of
from attention_core.ui.shell.lessons.built_in import FIRST_CIRCUIT

PROMPTS = analysis.read_prompts(Path(__file__).with_name("indirect_object.csv"))


def by_name(table):
    heads = table.dropna(subset="head")
    return heads["effect"].set_axis(
        [f"{layer}.{head}" for layer, head in zip(heads["layer"], heads["head"], strict=True)]
    )


def assert_largest_are(effects, expected):
    assert effects[effects.abs().nlargest(len(expected)).index].to_dict() == pytest.approx(expected, abs=1e-3)


def test_the_score_and_the_direct_effects(gpt2):
    predicted = analysis.predict(gpt2, PROMPTS)
    assert predicted[["score", "contrast"]].mean().tolist() == pytest.approx([2.651, 0], abs=1e-3)
    expected = {"9.9": 1.691, "10.7": -0.921, "9.6": 0.553, "10.0": 0.528, "11.10": -0.427}
    assert_largest_are(by_name(analysis.direct_effects(gpt2, PROMPTS)), expected)


def test_the_first_circuit_lesson_tells_its_proofs_as_they_come_out(gpt2):
    def proof(stop):
        heads = [tuple(map(int, name.split("."))) for name in FIRST_CIRCUIT.stops[stop].values["circuit"].split(",")]
        return analysis.faithfulness(gpt2, analysis.sample_prompts("indirect_object", 8), heads, random_sets=2)

    ten, fourteen, eighteen, paper = map(proof, ("proof", "deeper", "holds", "paper"))
    assert ten.score < max(ten.random)
    assert fourteen.score > max(fourteen.random) + 0.5 and fourteen.share < 0.5
    assert eighteen.score > max(eighteen.random) + 1 and eighteen.share == pytest.approx(2 / 3, abs=0.03)
    assert paper.share > 0.5


def test_paths_to_the_logits(gpt2):
    expected = {"9.9": -1.754, "10.7": 0.945, "9.6": -0.534, "10.0": -0.477, "11.10": 0.446}
    assert_largest_are(by_name(analysis.path_effects(gpt2, PROMPTS)), expected)


def test_paths_to_the_queries_of_the_name_movers(gpt2):
    table = analysis.path_effects(gpt2, PROMPTS, [(9, 9), (9, 6), (10, 0)], "query")
    effects = by_name(table[table["layer"].between(5, 8)])
    assert_largest_are(effects, {"8.10": -0.196, "7.9": -0.180, "8.6": -0.094, "7.3": -0.064})
    assert (effects.abs() > 0.02).sum() == 4


def test_paths_to_the_values_of_the_s_inhibition_heads(gpt2):
    effects = by_name(analysis.path_effects(gpt2, PROMPTS, [(7, 3), (7, 9), (8, 6), (8, 10)], "value"))
    expected = {"5.5": -0.540, "3.0": -0.187, "6.9": -0.141, "5.9": -0.059}
    assert effects[list(expected)].to_dict() == pytest.approx(expected, abs=1e-3)
    assert effects.abs().nlargest(4).index.tolist() == ["5.5", "3.0", "6.9", "0.1"]


def test_the_papers_heads_keep_most_of_the_score(gpt2):
    found = analysis.faithfulness(gpt2, PROMPTS, INDIRECT_OBJECT.heads)
    assert len(INDIRECT_OBJECT.heads) == 26
    assert (found.score, found.full) == pytest.approx((1.685, 2.651), abs=1e-3)
    assert max(found.random) < found.score / 2


@pytest.mark.parametrize("name", ["indirect_object", "induction", "agreement"])
def test_gpt2_does_each_built_in_task_and_every_row_can_be_used(gpt2, bert, name):
    predicted = analysis.predict(gpt2, analysis.sample_prompts(name, 8))
    assert (predicted["score"] > 0).mean() >= 0.75 and predicted["score"].mean() > predicted["contrast"].mean() + 1
    assert not cases_of(gpt2, analysis.sample_prompts(name, 100)).skipped
    assert not cases_of(bert, analysis.sample_prompts(name, 100, mask="[MASK]")).skipped


def test_the_head_that_resolves_pronouns_is_not_just_a_separator_head(bert):
    found = RolesJob(bert.card, analysis.sample_corpus()).finish(bert)
    assert next(iter(badges(found.table, (8, 10)))) == "Links particular words"


def test_examples_are_the_strongest_pairs_of_each_sentence_alone(minilm):
    sentences = ["The cat sat on the mat because it was tired.", "Snow fell.", "We ran out of petrol, again."]
    found = analysis.head_examples(minilm, 2, 3, sentences)
    assert sorted(found["sentence"]) == sorted(sentences) and found["weight"].is_monotonic_decreasing
    for row in found.itertuples():
        run = minilm.run(row.sentence)
        weights = run.weights(2, 3)
        assert row.weight == pytest.approx(weights[1:-1, 1:-1].max(), abs=1e-5)
        assert row.weight == pytest.approx(weights[row.query_position, row.key_position], abs=1e-5)
        assert (row.query, row.key) == (run.labels[row.query_position], run.labels[row.key_position])
