import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import jensenshannon

from attention_core import InputError, analysis
from attention_core.figures.head import HeadFigure
from attention_core.figures.scale import UNIT
from attention_core.models.catalogue import CAT
from attention_core.settings import SAMPLES
from attention_core.text.axes import Axis
from attention_core.text.maps import HeadMap
from attention_core.text.tokens import Tokens

DIRTY = CAT.replace("tired", "dirty")


def test_head_8_10_links_it_to_cat_and_turns_to_mat(bert):
    tired, dirty = bert.run(CAT), bert.run(DIRTY)
    assert analysis.linking_heads(tired, "it", "cat").iloc[0].tolist() == pytest.approx([8, 10, 0.835], abs=1e-3)
    changed = analysis.changed_heads(tired, dirty, "it").iloc[0]
    assert changed[["layer", "head", "before", "after"]].tolist() == [8, 10, "cat", "mat"]
    comparison = analysis.compare_heads((tired, 8, 10), (dirty, 8, 10))
    assert comparison.difference().values[8, [2, 6]] == pytest.approx([0.318 - 0.835, 0.483 - 0.008], abs=2e-3)
    assert comparison.difference().rows.labels[10] == "tired / dirty"
    expected = jensenshannon(tired.weights(8, 10), dirty.weights(8, 10), axis=1) ** 2
    assert_allclose(comparison.divergence(), expected, atol=1e-6)


def test_different_tokenizers_and_sentences_line_up_by_word(bert, gpt2):
    first, second = analysis.compare_heads(
        (bert.run("Unbelievably, cats nap"), 0, 0), (gpt2.run("Unbelievably, old cats nap"), 0, 0)
    ).maps
    assert first.rows.labels == ("[CLS]", "Unbelievably", ",", "∅", "cats", "nap", "[SEP]")
    assert second.rows.labels == ("∅", "Unbelievably", ",", "old", "cats", "nap", "∅")
    assert_allclose(first.values.sum(axis=1), [1, 1, 1, 0, 1, 1, 1], atol=1e-5)


def test_a_repeated_or_missing_word_is_named(bert):
    for word, message in (("the", "occurs 2 times"), ("dog", "not a word of the text"), (40, "numbered 0 to 12")):
        with pytest.raises(InputError, match=message):
            analysis.linking_heads(bert.run(CAT), "it", word)


def test_the_senses_of_bank_part(bert):
    sentences = [
        "He put his money in the bank.",
        "She opened an account at the bank.",
        "We sat on the grassy river bank.",
    ]
    cosines = analysis.word_in_context(bert, "bank", sentences).pivot(index="depth", columns="number", values="cosine")
    assert_allclose(cosines.loc[[0, 12]], [[1, 1], [0.85, 0.48]], atol=5e-3)


def test_a_link_is_checked_on_marked_sentences(bert):
    marked = [
        "The [cat] sat on the mat because {it} was tired.",
        "",
        "The [cat] sat on the mat because {it} was dirty.",
    ]
    marked += ["Alex gave [Sam] the notebook because he trusted {him}."]
    found = analysis.check_link(bert, marked).query("layer == 8 and head == 10")
    assert found["weight"].tolist() == pytest.approx([0.835, 0.318, 0.784], abs=1e-3)
    assert found[["line", "looks_at", "hit"]].values.tolist() == [[1, "cat", True], [3, "mat", False], [4, "Sam", True]]
    assert analysis.check_link(bert, (SAMPLES / "pronouns.txt").read_text(encoding="utf-8"))["line"].nunique() == 20
    for bad, message in (
        ("{it} and {it} [a]", "Line 2 needs one"),
        ("{it} [a] " + "a " * 600, "Line 2: .* at most 512"),
    ):
        with pytest.raises(InputError, match=message):
            analysis.check_link(bert, [marked[0], bad])


def test_previous_token_heads_find_each_other_across_models(gpt2, load):
    distilled = load("distilbert/distilgpt2")
    layer, head, _ = analysis.similar_heads(gpt2, 4, 11, distilled).iloc[0]
    assert analysis.head_roles(distilled).set_index(["layer", "head"])["previous_token"].idxmax() == (layer, head)
    points = analysis.similarity_map(gpt2, distilled)
    assert len(points) == 144 + 72 and points["x"].std() >= points["y"].std() > 0


def test_fine_tuning_moves_the_last_layers_most(load):
    base, tuned = (load(f"distilbert/distilbert-base-uncased{end}") for end in ("", "-finetuned-sst-2-english"))
    by_layer = analysis.moved_heads(base, tuned).groupby("layer")["moved"].mean()
    assert by_layer[5] > 5 * by_layer[0] > 0
    assert not analysis.moved_heads(base, base)["moved"].any()


def test_weighting_by_norm_shrinks_the_separator(bert):
    run, layers = bert.run(CAT), range(5, 10)
    assert np.mean([run.weights(layer)[:, -1] for layer in layers]) == pytest.approx(0.549, abs=1e-3)
    assert np.mean([analysis.norm_weighted(run, layer)[:, -1] for layer in layers]) == pytest.approx(0.142, abs=1e-3)


def test_rollout_multiplies_the_layers_in_order(minilm):
    run = minilm.run(CAT)
    steps = [(run.weights(layer) + np.eye(13)) / 2 for layer in range(3)]
    assert_allclose(analysis.rollout(run, 2), steps[2] @ steps[1] @ steps[0], atol=1e-6)


def test_a_comparison_travels_without_the_words_that_a_text_lacks():
    weights = np.array([[1.0, 0.0], [0.25, 0.75]])
    first, second = (
        HeadMap(values, axis := Axis.of(Tokens.plain(words)), axis, np.tri(len(words), dtype=bool))
        for values, words in ((weights, ["cats", "nap"]), (np.eye(4), ["cats", "now", "rarely", "nap"]))
    )
    data = HeadFigure("a", "A", analysis.compare_heads(first, second).maps[0], UNIT).data()
    assert data["places"] == {"rows": [0, 3], "columns": [0, 3]}
    np.testing.assert_array_equal(data["weights"], [[1, np.nan], [0.25, 0.75]])
